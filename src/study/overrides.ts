import { toFields } from "../scoring/loosening/loosening.js";
import { safeOverrides } from "../scoring/loosening/safe-overrides.js";
import { meanOf, sideOf } from "../verdict/comparison.js";
import { isPositive } from "../verdict/decision.js";
import type { Standing } from "../verdict/next-round.js";
import type { PlannedStudy, Setup } from "./planning/planned-study.js";
import { runStudy } from "./rounds/run-study.js";
import type { Means, TrialRun } from "./trials/run-trial.js";

const MOST_TRIED = 3;

/** Runs a study, and then finds out from its stored answers whether one safe override would change a verdict. */
export async function runAndAdvise<Run extends TrialRun>(
  setup: Setup,
  planned: PlannedStudy,
  means: Means<Run>,
): Promise<Standing[]> {
  const { standings, fields, loosenable } = await runStudy(setup, planned, means);
  // The user's own judges and check may cost something, and are not run again just to see.
  if (means.dryRun || setup.options.judges?.length || setup.context.check) return standings;
  for (const standing of standings) {
    const { candidate, sample } = standing.comparison;
    if ("round" in standing || isPositive(standing.verdict)) continue;
    const failures = loosenable.get(JSON.stringify(sideOf(candidate, "candidate"))) ?? [];
    for (const { loosening } of safeOverrides(failures, fields).slice(0, MOST_TRIED)) {
      const study = { ...planned.study, candidates: [candidate] };
      const tried = { ...planned, study, fields: toFields([loosening], fields) };
      const [then] = (await runStudy(setup, tried, { ...means, dryRun: true, log() {} })).standings;
      if (!then || "round" in then) continue;
      const isCleared =
        standing.verdict === "not-comparable" &&
        then.cause?.kind === "not-stored" &&
        then.comparison.sample.length >= sample.length &&
        meanOf(then.comparison.inputGaps("against")) <= study.rules.margin;
      if (!isPositive(then.verdict) && !isCleared) continue;
      means.log({
        kind: "override",
        study: study.id,
        candidate: candidate.name,
        loosening,
        verdict: isCleared ? undefined : then.verdict,
      });
      break;
    }
  }
  return standings;
}
