import type { Json } from "../../data/json.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { ReplayCall } from "../../replay/replay-report.js";
import { withoutAnswers } from "../../replay/replay-row.js";
import type { Fields } from "../../scoring/fields/field.js";
import { canLoosen } from "../../scoring/loosening/loosen.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import type { Slot } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { SuiteContext } from "../context.js";
import { type Room, trialExcerpt } from "../log/excerpts.js";
import type { Log } from "../log/log.js";
import type { ExpectedCost } from "../money/expected-cost.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import { type JudgeResult, judgedTrial, receiptsIn } from "./combine-scores.js";
import type { Reference, Work } from "./work.js";

/** A harness's run, as far as a study reads it. */
export interface TrialRun {
  output?: Json;
  artifacts: { substitution: { trial: Trial; receipts: Receipt[] }; report: { calls: ReplayCall[] } };
}

/** How the answers of a study are scored under one judge. `step` holds the first cases, on which that judge is checked. */
export interface Scoring {
  judge: string | null;
  fields?: Fields;
  step: Reference[];
}

/** How a study's trials are answered and scored. */
export interface Means<Run extends TrialRun = TrialRun> {
  harness(work: Work, options: Pick<SuiteContext, "limit" | "onWaited"> & { signal: AbortSignal }): Promise<Run>;
  judges(run: Run, scoring: Scoring, signal: AbortSignal): Promise<JudgeResult[]>;
  /** Runs one trial within the run's concurrency and time-out. */
  schedule<T>(trial: (signal: AbortSignal, onWaited: SuiteContext["onWaited"]) => Promise<T>): Promise<T>;
  log: Log;
  room: Room;
  /** Buy nothing, and run no code of the user's. */
  dryRun?: boolean;
  /** What is kept back for the first rounds of later studies. */
  reserved?: Omit<ExpectedCost, "ceiling">;
}

/** One trial that has run, with what it used. */
export interface Played {
  slot: Slot;
  trial: Trial;
  receipts: Receipt[];
  /** In a rerun of the workflow, its calls. */
  calls: ReplayCall[];
  /** The whole answer beside its reference, if it failed on nothing but what could be loosened. */
  loosenable?: Sample;
}

/** The errors of a judge that was out of reach from the start. */
const UNASKED = ["ANSWER_NOT_STORED", "AUTH_REQUIRED"];

/** Has the harness answer one case, and the judges score that answer. */
export function playTrial<Run extends TrialRun>(
  planned: PlannedStudy,
  means: Means<Run>,
  { work, slot, scoring, limit }: { work: Work; slot: Slot; scoring: Scoring; limit: SuiteContext["limit"] },
): Promise<Played> {
  return means.schedule(async (signal, onWaited) => {
    const run = await means.harness(work, { limit, signal, onWaited });
    const { output: answer, artifacts } = run;
    const { trial: unjudged, receipts } = artifacts.substitution;
    const results = unjudged.outcome === "error" ? [] : await means.judges(run, scoring, signal);
    const trial: Trial = { ...judgedTrial(unjudged, results), answer };
    trial.outcomes = planned.outcomesOf(slot.case, trial);
    // A step without free text is not refused for want of a judge, so the odd answer that needs one is no error either.
    if (answer !== undefined && !planned.hasText && UNASKED.includes(trial.code ?? "")) {
      Object.assign(trial, { outcome: "unscored", cause: "judge-unasked" });
    }
    const sample = answer !== undefined && trial.outcome !== "pass" && { ...planned.referenceOf(slot.case), answer };
    return {
      slot,
      trial: trialExcerpt(trial, means.room.trial),
      receipts: [...receipts, ...receiptsIn(results)],
      calls: trial.liveSteps ? withoutAnswers(artifacts.report.calls) : [],
      loosenable: sample && canLoosen(sample, scoring.fields) ? sample : undefined,
    };
  });
}
