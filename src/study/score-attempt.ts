import { errorCode, errorMessage } from "../data/errors.js";
import type { Json, JsonSchema } from "../data/json.js";
import type { Receipt } from "../model/receipt.js";
import { type DriftOptions, driftNote } from "../scoring/drift.js";
import type { Fields } from "../scoring/fields/field.js";
import type { Score } from "../scoring/score.js";
import { scoreAnswer } from "../scoring/score-answer.js";
import { credentialsIn } from "../secrets/credentials.js";
import { redactedLike, redactor } from "../secrets/secrets.js";
import type { Observation } from "../verdict/study.js";
import { type Attempt, liveCalls, type Work } from "./attempt.js";
import { askJudge, type JudgeModel } from "./judges.js";
import type { Lab } from "./lab.js";
import { cacheUseOf, priceOf } from "./pricing.js";

/** How answers are scored. */
interface Marking {
  fields?: Fields;
  /** In place of the recorded call's. */
  schema?: JsonSchema;
  judge?: JudgeModel;
  rubric?: string;
  drift?: DriftOptions;
}

/** A score, with an error's code and what the judge cost. */
export type Marked = Score & { code?: string; receipts: Receipt[] };

/** Why a rerun of a workflow that returns nothing proves nothing. */
export const NO_OUTCOME =
  "the workflow returns nothing to compare. Have its script return its outcome, and record it again.";

/** What an answer to some work is held against. */
export function referenceOf(work: Work): { task: string; reference: Json; schema?: JsonSchema } {
  if ("call" in work) {
    const { prompt, options, result = null } = work.call;
    return {
      task: [options.instructions, prompt].filter(Boolean).join("\n\n"),
      reference: result,
      schema: options.schema,
    };
  }
  const { workflow, args, result } = work.source.baseline;
  return {
    task: `Give the result of the workflow "${workflow}" for this input: ${JSON.stringify(redactor(credentialsIn(args))(args ?? {}))}`,
    reference: result,
  };
}

/** Scores an attempt by its files, schema, fields and judge, in that order. It never rejects. */
export async function scoreAttempt(
  lab: Lab,
  attempt: Attempt,
  marking: Marking,
  signal?: AbortSignal,
): Promise<Marked> {
  const receipts: Receipt[] = [];
  const score = await scoreWith(lab, attempt, marking, {
    signal,
    onReceipt: (receipt) => receipts.push(receipt),
  }).catch((error) => ({ ...bare("error", errorMessage(error)), code: errorCode(error) }));
  const unanswered = attempt.report.notes ?? [];
  // The person who was not asked might have answered otherwise.
  const open = unanswered.length > 0 && (score.outcome === "fail" || stoppedToAsk(attempt));
  const doubted = open ? { ...score, outcome: "unscored" as const, reason: unanswered[0] } : score;
  return { ...doubted, notes: [...score.notes, ...unanswered], receipts };
}

/** What the fold needs to know of an attempt, apart from its score. */
export function measure(
  lab: Lab,
  attempt: Attempt,
): Pick<Observation, "trial" | "answer" | "diff" | "price" | "cache" | "liveSteps"> {
  const { assignment, answer, failure, files, calls } = attempt;
  const live = liveCalls(attempt);
  // A run that crashed is cheap only because it stopped.
  const priced = "call" in assignment ? failure?.outcome !== "error" : !failure;
  return {
    trial: assignment.trial,
    answer,
    diff: files?.diff,
    price: priced
      ? priceOf(
          lab,
          calls.map((call) => ("call" in assignment ? { ...call, outcome: "result" } : call)),
        )
      : undefined,
    cache: priced ? cacheUseOf(lab, live) : undefined,
    liveSteps: "live" in assignment ? [...new Set(live.map(({ step }) => step))] : undefined,
  };
}

async function scoreWith(
  lab: Lab,
  attempt: Attempt,
  { fields, schema, judge, rubric, drift }: Marking,
  hearing: { signal?: AbortSignal; onReceipt(receipt: Receipt): void },
): Promise<Score & { code?: string }> {
  const { assignment, answer, failure, files } = attempt;
  if (failure) return { ...bare(failure.outcome === "fault" ? "fail" : "error", failure.message), code: failure.code };
  if (files?.outcome === "fail" || files?.outcome === "error") return bare(files.outcome, files.reason);
  const { source, trial } = assignment;
  const recorded = referenceOf(assignment);
  const held = { ...recorded, reference: redactedLike(recorded.reference, answer), ...(schema && { schema }) };
  const call = "call" in assignment ? assignment.call : undefined;
  if (!call && !files && held.reference === null && answer === null && liveCalls(attempt).length > 0)
    return bare("unscored", NO_OUTCOME);
  const scope = { sample: call ? source.sampleOf(call.prompt) : source.sample, trial };
  // No verdict on the summary could make unchecked files pass, so none is bought.
  const asked = files?.outcome === "unscored" ? undefined : judge;
  const ask = asked && askJudge(lab, asked, { ...hearing, occurrence: call?.occurrence, scope });
  const score = await scoreAnswer({
    ...held,
    answer: redactedLike(answer, held.reference),
    fields,
    judge: ask && { model: asked.model, rubric, ask },
  });
  const note = drift && !lab.quoting ? await driftNote(drift, held.reference, answer) : undefined;
  const unchecked = files?.outcome === "unscored" &&
    score.outcome !== "fail" && { outcome: files.outcome, reason: files.reason };
  return { ...score, ...unchecked, notes: [...score.notes, ...(note ? [note] : [])] };
}

function stoppedToAsk({ failure }: Attempt): boolean {
  return failure?.code === "CHECKPOINT_REQUIRED";
}

function bare(outcome: Score["outcome"], reason: string | undefined): Score {
  return { outcome, reason, differences: [], notes: [] };
}
