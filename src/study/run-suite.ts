import { errorMessage } from "../data/errors.js";
import { targetFor } from "../replay/targets.js";
import { assess } from "../verdict/assess.js";
import { fewestInputs } from "../verdict/evidence.js";
import { mostTrials, type Standing } from "../verdict/next-round.js";
import { cheapestPlan, holdsAndPays, type Swap } from "../verdict/plan.js";
import { estimateSuite } from "./estimate.js";
import { roomFor } from "./excerpts.js";
import { outlayOf } from "./outlay.js";
import { runAndAdvise } from "./overrides.js";
import { moveOf, type PlannedSuite } from "./plan-suite.js";
import type { PlannedStudy, Setup } from "./planned-study.js";
import type { Means, TrialRun } from "./play-trial.js";
import { callsOf, firstRounds, refusals } from "./preflight.js";
import { candidatesByName } from "./step-study.js";
import { type Change, workflowStudy } from "./workflow-study.js";

/** A study that has ended, with where each of its candidates stands. */
export interface Ended {
  planned: PlannedStudy;
  standings: Standing[];
}

/**
 * Runs a suite: its studies in turn, the one that could save most first, and then the cheapest plan. It rejects, before
 * anything is bought, if the suite cannot start. `onEnd` is told of each study that has ended.
 */
export async function runSuite<Run extends TrialRun>(
  { header, setup, studies, confirms }: PlannedSuite,
  given: Omit<Means<Run>, "room">,
  onEnd: (id: string) => void = () => {},
): Promise<void> {
  const mostOf = (what: "candidates" | "cases"): number =>
    studies.reduce(
      (sum, { study }) => sum + mostTrials(study, "candidate") * (what === "cases" ? 1 : study.candidates.length),
      0,
    );
  const means = { ...given, dryRun: header.dryRun, room: roomFor(mostOf("candidates"), mostOf("cases")) };
  const problems = await refusals(setup, studies, means);
  if (problems.length > 0 && !header.dryRun) throw new Error(`Nothing was bought. ${problems.join(" ")}`);
  for (const text of problems) means.log({ kind: "note", text });

  const firstCalls = (planned: PlannedStudy) => firstRounds(planned).flatMap((round) => callsOf(setup, planned, round));
  const waiting = studies.map((planned) => ({ planned, first: firstCalls(planned), saving: mostSaving(planned) }));
  waiting.sort((a, b) => b.saving - a.saving);
  const ended: Ended[] = [];
  for (const [at, { planned }] of waiting.entries()) {
    const reserved = outlayOf(waiting.slice(at + 1).flatMap(({ first }) => first));
    ended.push({ planned, standings: await runAndAdvise(setup, planned, { ...means, reserved }) });
    onEnd(planned.study.id);
  }
  if (confirms) await confirm(setup, ended, means);
  if (header.dryRun) means.log(estimateSuite(setup, ended, confirms));
}

/** A step can save no more than it costs. A change that the user named comes before any step. */
function mostSaving({ study }: PlannedStudy): number {
  return study.subject.kind === "workflow" ? Number.MAX_VALUE : (study.perRun.cost ?? 0);
}

/** Tries the cheapest plan on the whole workflow. If it fails, leaves out one swap at a time, the least saving first. */
async function confirm<Run extends TrialRun>(setup: Setup, ended: Ended[], means: Means<Run>): Promise<void> {
  const steps = ended.map(({ planned: { study }, standings }) => ({
    step: study.subject.kind === "step" ? study.subject.name : "",
    candidates: standings.map((standing) => ({ model: standing.comparison.candidate.name, ...assess(standing) })),
  }));
  const order = [...new Set(setup.sources.flatMap(({ baseline }) => baseline.calls.map(({ step }) => step)))];
  const place = ({ step }: Swap): number => order.indexOf(moveOf(setup, step, "").target.step);
  const plan = cheapestPlan(steps).sort((a, b) => place(a) - place(b));
  if (plan.length === 0) return;
  const tried = steps.flatMap(({ candidates }) => candidates.filter(({ inputs }) => inputs > 0)).length;

  const tryPlan = async (swaps: Swap[]): Promise<ReturnType<typeof assess>> => {
    const candidates = candidatesByName(setup);
    const moves = swaps.map(({ step, model }) => ({
      ...moveOf(setup, step, candidates.get(model) ?? model),
      candidate: model,
    }));
    const planned = await confirmation(
      setup,
      { moves, chosen: swaps.length < tried ? choiceOf(setup, ended) : undefined },
      means,
    );
    means.log({ kind: "study", study: planned.study, optional: true });
    const standings = await runAndAdvise(setup, planned, means);
    ended.push({ planned, standings });
    return assess(standings[0] as Standing);
  };
  const whole = await tryPlan(plan);
  if (plan.length === 1 || whole.verdict === "inconclusive" || holdsAndPays(whole)) return;
  for (const suspect of plan.toSorted((a, b) => a.saving - b.saving)) {
    const without = await tryPlan(plan.filter((swap) => swap !== suspect));
    if (without.inputs === 0 || holdsAndPays(without)) return;
  }
  means.log({
    kind: "note",
    text: "No single swap is to blame: the plan does not hold without any one of them. Name a smaller one in plan.",
  });
}

/** A plan that the suite chose itself is no fault of the user's options, so what stands in its way only blocks it. */
async function confirmation(setup: Setup, change: Change, { log }: Pick<Means, "log">): Promise<PlannedStudy> {
  const targets = change.moves.map(({ target }) => target);
  const writes = setup.sources.some(({ baseline: { calls, files } }) => {
    // Recorded edits that come before every swap are served, if the baseline has them.
    const first = files ? calls.findIndex((call) => targetFor(targets, call)) : 0;
    return first >= 0 && calls.slice(first).some(({ wrote }) => wrote);
  });
  let reason = writes && !setup.context.check ? "it writes files. Set check, to score them." : undefined;
  const planned = await workflowStudy(setup, change, log).catch((error) => {
    reason = errorMessage(error);
    return workflowStudy({ ...setup, judges: [] }, change, log);
  });
  for (const candidate of planned.study.candidates) if (reason) candidate.blocked ??= { kind: "untestable", reason };
  return { ...planned, optional: true };
}

/** The best of many candidates is partly the luckiest, so the runs on which it was chosen cannot prove it. */
function choiceOf({ sources, rules }: Setup, ended: Ended[]): Change["chosen"] {
  const used = ended.map(({ planned: { study }, standings }) => {
    const ids = new Set(
      standings.flatMap(({ comparison }) => comparison.trials("candidate").map((trial) => trial.case)),
    );
    return new Set(study.cases.filter(({ id }) => ids.has(id)).map(({ baseline }) => baseline));
  });
  // Each study draws its own runs, and with more of them would go on to about the fewest that prove anything.
  const wanted = fewestInputs(rules.margin) + 1;
  const draws = used.flatMap(({ size }) => (size === 0 ? [] : size === sources.length ? Math.max(size, wanted) : size));
  const unseenOf = (runs: number): number => draws.reduce((left, drawn) => left * Math.max(0, 1 - drawn / runs), runs);
  let runs = sources.length + 1;
  while (unseenOf(runs) < wanted * 1.5) runs++;
  return { seen: new Set(used.flatMap((own) => [...own])), moreRuns: runs - sources.length };
}
