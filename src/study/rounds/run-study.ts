import { sideOf } from "../../verdict/comparison.js";
import type { Standing } from "../../verdict/next-round.js";
import { standingsOf } from "../../verdict/standings.js";
import { Trials } from "../../verdict/study.js";
import type { Entry, Log } from "../log/log.js";
import type { NeededRound } from "../money/round-budget.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";
import { openCalibration } from "./calibration.js";
import { roundRunner, type SuiteRun } from "./run-rounds.js";

/** Runs a study round by round, until each of its candidates has a verdict. */
export async function runStudy(setup: Setup, planned: PlannedStudy, run: SuiteRun): Promise<Standing[]> {
  const { study } = planned;
  const trials = new Trials();
  const open = (one: PlannedStudy, own: Trials, log: Log) => {
    const calibration = openCalibration(one, own, { ...run, log });
    const runRounds = roundRunner(setup, one, { run: { ...run, log }, trials: own, calibration });
    return { study: one.study, calibration, runRounds };
  };
  const parts = [
    open(planned, trials, run.log),
    ...(planned.steps ?? []).map((step) => {
      const where = { study: study.id, step: step.study.id };
      return open(step, trials.within(where.step), (entry) => run.log({ ...entry, ...where } as Entry));
    }),
  ];
  for (;;) {
    const standings = standingsOf(study, trials);
    const comparisons = standings.flatMap(({ comparison }) => [comparison, ...comparison.steps]);
    const needed = neededBy(standings);
    let isCalibrated = true;
    for (const { study, calibration, runRounds } of parts) {
      const own = comparisons.filter((one) => one.study === study);
      isCalibrated &&= !(await calibration.advance(own, runRounds));
    }
    if (!isCalibrated) continue;
    if (needed.length === 0) return standings;
    const kept = await run.keptBack?.(standings);
    for (const { study, runRounds } of parts)
      await runRounds(
        needed.filter((one) => one.comparison.study === study),
        kept,
      );
  }
}

/** The rounds that candidates need. Those that share a control ask it for each trial once. */
function neededBy(standings: Standing[]): NeededRound[] {
  const asked = new Set<string>();
  return standings.flatMap(({ comparison, ...standing }) => {
    if (!("round" in standing)) return [];
    const { round } = standing;
    const side = sideOf(round.candidate, round.role, round.self);
    const slots = round.slots.filter((slot) => {
      const key = JSON.stringify([side, slot.case.id, slot.trial]);
      const isNew = !asked.has(key);
      asked.add(key);
      return isNew;
    });
    const step = comparison.steps.find(({ candidate }) => candidate === round.candidate);
    return slots.length > 0 ? [{ round: { ...round, slots }, comparison: step ?? comparison }] : [];
  });
}
