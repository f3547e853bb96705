import { sideOf } from "../../verdict/comparison.js";
import type { Standing } from "../../verdict/next-round.js";
import { standingsOf } from "../../verdict/standings.js";
import { Trials } from "../../verdict/study.js";
import type { NeededRound } from "../money/round-budget.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";
import { openCalibration } from "./calibration.js";
import { roundRunner, type SuiteRun } from "./run-rounds.js";

/** Runs a study round by round, until each of its candidates has a verdict. */
export async function runStudy(setup: Setup, planned: PlannedStudy, run: SuiteRun): Promise<Standing[]> {
  const { study } = planned;
  const trials = new Trials();
  const calibration = openCalibration(planned, trials, run);
  const runRounds = roundRunner(setup, planned, { run, trials, calibration });
  for (;;) {
    const standings = standingsOf(study, trials);
    if (await calibration.advance(standings, runRounds)) continue;
    const needed = neededBy(standings);
    if (needed.length === 0) return standings;
    await runRounds(needed);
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
    return slots.length > 0 ? [{ round: { ...round, slots }, comparison }] : [];
  });
}
