import { NOT_BOUGHT } from "../../model/answers/stored-answers.js";
import { sideOf } from "../../verdict/comparison.js";
import type { Standing } from "../../verdict/next-round.js";
import type { Slot, Trials } from "../../verdict/study.js";
import { isSelf } from "../../verdict/study.js";
import type { Obstacle } from "../../verdict/trial.js";
import type { Room } from "../log/excerpts.js";
import type { Log } from "../log/log.js";
import { trialLog } from "../log/trial-log.js";
import type { ExpectedCost } from "../money/expected-cost.js";
import { type NeededRound, openRoundBudget } from "../money/round-budget.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";
import { bareScore } from "../trials/combine-scores.js";
import type { ScoredTrial } from "../trials/trial-scorer.js";
import type { Schedule } from "../trials/work.js";
import type { Calibration } from "./calibration.js";

/** What the studies of one run of a suite share. */
export interface SuiteRun {
  schedule: Schedule;
  log: Log;
  room: Room;
  /** What is kept back for the first rounds of later studies. */
  reserved?: Omit<ExpectedCost, "ceiling">;
  /** What is kept back to confirm the best plan, once a study's candidates stand so. */
  keptBack?(standings: Standing[]): Promise<ExpectedCost> | undefined;
}

/** Makes the function that runs some rounds of a study together, and adds what comes of them to `trials`. */
export function roundRunner(
  setup: Setup,
  planned: PlannedStudy,
  {
    run,
    trials,
    calibration,
  }: { run: SuiteRun; trials: Trials; calibration: Pick<Calibration, "fields" | "scorer" | "see"> },
): (needed: NeededRound[], kept?: ExpectedCost) => Promise<void> {
  const budget = openRoundBudget(setup, planned, run.reserved);
  const logTrial = trialLog(planned, run.log, run.room);

  /** With an obstacle, a trial that is not stored is skipped. */
  async function runTrial(needed: NeededRound, slot: Slot, obstacle?: Obstacle): Promise<ScoredTrial> {
    const { candidate, role, self } = needed.round;
    const limit = obstacle && (setup.dryRun ? "quote" : "stored");
    const score = calibration.scorer(candidate.judge);
    const fields = calibration.fields();
    const scored = await run.schedule(async (terms) =>
      score(await planned.answer(sideOf(candidate, role, self), slot, { ...terms, limit, fields }), {
        ...terms,
        limit,
      }),
    );
    const { code, case: id, trial } = scored.trial;
    const why = code === NOT_BOUGHT ? obstacle : code === "BUDGET_EXCEEDED" ? budget.shortfall(needed) : undefined;
    return why ? { ...scored, trial: { case: id, trial, ...bareScore("skipped"), obstacle: why } } : scored;
  }

  return async (all, kept) => {
    const obstacles = await budget.admit(all, kept);
    const running = all.flatMap((needed) =>
      needed.round.slots.map(async (slot) => ({
        side: sideOf(needed.round.candidate, needed.round.role, needed.round.self),
        slot,
        scored: await runTrial(needed, slot, obstacles.get(needed)),
      })),
    );
    for (const { side, slot, scored } of await Promise.all(running)) {
      trials.add(side, logTrial(side, slot, scored));
      if (scored.trial.outcome === "skipped" || isSelf(side)) continue;
      budget.note(side, scored.receipts);
      if (!slot.case.challenge) calibration.see(side, slot, scored.trial);
    }
  };
}
