import { assess } from "./assess.js";
import { searchCascades, type TriedCascade } from "./cascades/search.js";
import { isSaving } from "./cost.js";
import { barFor, evidenceUnder } from "./evidence.js";
import { nextRound, type Standing } from "./next-round.js";
import type { Study, Trials } from "./study.js";

/** Where all candidates of a study stand, each with the cascades in which it was tried first, and then the best cascade. */
export function standingsOf(study: Study, trials: Trials): (Standing & { cascades?: TriedCascade[] })[] {
  if (!study.cascades) return plainStandings(study, trials);
  const haveEnded = (some: Standing[]): boolean => some.every((standing) => "verdict" in standing);
  const plain = trials.conclude("plain", () => plainStandings(study, trials), haveEnded);
  if (!haveEnded(plain)) return plain;
  const next = searchCascades(study, trials, plain);
  const all = plain.map((standing) => {
    const { comparison } = standing;
    const { name } = comparison.candidate;
    if (!next.done) return next.value.candidate.name === name ? { comparison, round: next.value } : standing;
    return { ...standing, cascades: next.value.tried.filter(({ models }) => models[0] === name) };
  });
  return next.done && next.value.best ? [...all, next.value.best] : all;
}

/**
 * The best of several candidates is partly the luckiest, so once each has its verdict, the cheapest that is
 * `comparable` must reach a higher bar. If it does not, the next is tried.
 */
function plainStandings(study: Study, trials: Trials): Standing[] {
  const { options = 1, candidates, subject, rules } = study;
  if (subject.kind === "workflow") return candidates.map((one) => nextRound(study, one, trials, options));
  const standings = candidates.map((one) => nextRound(study, one, trials));
  if (options === 1 || standings.some((standing) => "round" in standing)) return standings;

  const held = standings.flatMap((standing, at) =>
    "verdict" in standing && standing.verdict === "comparable" ? [{ standing, at, cost: assess(standing).cost }] : [],
  );
  let isSettled = false;
  for (const { standing, at, cost } of held.sort((a, b) => (a.cost.delta ?? 0) - (b.cost.delta ?? 0))) {
    if (isSettled || !isSaving(cost)) {
      const proven = evidenceUnder(standing.comparison.inputGaps("against"), rules.margin) >= barFor(options);
      standings[at] = { ...standing, choice: { options, proven } };
      continue;
    }
    const picked = nextRound(study, standing.comparison.candidate, trials, options);
    standings[at] = picked;
    isSettled = "round" in picked || picked.choice?.proven === true;
  }
  return standings;
}
