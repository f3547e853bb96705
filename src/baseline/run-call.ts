import { errorMessage, WorkflowError } from "../data/errors.js";
import { toLocal, toPortable } from "../data/folder.js";
import type { Json } from "../data/json.js";
import type { CallAttempt } from "../model/calls/observe-call.js";
import { changedFiles, toolUses } from "../model/calls/tool-use.js";
import { stepNames } from "../model/label.js";
import { addUsage, NO_USAGE } from "../model/money/usage.js";
import { wholeUsage } from "../model/money/whole-usage.js";
import type { Request } from "../model/request.js";
import type { CallPart } from "../model/runner.js";
import { commitsOf, editsOf } from "../workspace/change.js";
import type { BaselineCall } from "./baseline.js";
import type { CheckpointOptions } from "./run-settings.js";

/** A call of a run that is under way or has just ended, with what a baseline does not keep. */
export interface RunCall extends BaselineCall {
  /** The spec that was asked for, if the backend answered with another model. */
  modelFallback?: string;
  /** Whether its workspace shows that it changed files. */
  leftChanges?: boolean;
  /** The ids of the commits that it made in its workspace. */
  commits?: string[];
  /** The settings that the model could not take. */
  leftOut?: string[];
  /** The model calls behind it, over all attempts, if any attempt had several. */
  parts?: CallPart[];
  logprobs?: CallAttempt["logprobs"];
}

const UNFINISHED = { code: "WORKFLOW_ABORTED", message: "The run ended before this call did.", recoverable: true };

/** An agent call that has had no attempt yet. */
export function startCall(index: number, { prompt, options }: Request, occurrence: number): RunCall {
  const { label = "agent" } = options;
  const identity = { index, kind: "agent" as const, label, step: stepNames(label).stem, prompt, options, occurrence };
  return { ...identity, outcome: "error", error: UNFINISHED, settled: Number.MAX_SAFE_INTEGER };
}

/** Takes an attempt, made in `folder`, into its call. Usage and time add up; all else is the last attempt's. */
export function addAttempt(call: RunCall, attempt: CallAttempt, folder: string): void {
  const error = "error" in attempt ? attempt.error : undefined;
  const tools = attempt.history && toolUses(attempt.history);
  const edits = editsOf(attempt.diff);
  const usage = attempt.usage && wholeUsage(attempt.usage, attempt);
  const partsOf = ({ parts, modelResolved, usage }: RunCall | CallAttempt): CallPart[] =>
    parts ?? (usage ? [{ model: call.options.model, modelResolved, usage }] : []);
  if (call.parts || attempt.parts) call.parts = [call, attempt].flatMap(partsOf);
  const last: Partial<RunCall> = {
    outcome: error ? (error.recoverable ? "null" : "error") : "result",
    result: "result" in attempt ? attempt.result : undefined,
    error: error && { code: error.code, message: errorMessage(error), recoverable: error.recoverable },
    attempts: (call.attempts ?? 0) + 1,
    usage: usage ? addUsage(call.usage ?? NO_USAGE, usage) : call.usage,
    durationMs: (call.durationMs ?? 0) + attempt.durationMs,
    backend: attempt.backend,
    modelResolved: attempt.modelResolved,
    modelFallback: attempt.modelFallback,
    leftChanges: call.leftChanges || Boolean(edits) || undefined,
    commits: attempt.diff ? [...(call.commits ?? []), ...commitsOf(attempt.diff)] : call.commits,
    leftOut: attempt.leftOut,
    reply: attempt.reply,
    tools,
    wrote: call.wrote || changedFiles(tools, edits) || undefined,
  };
  Object.assign(call, toPortable(last, folder));
}

/** A checkpoint with its answer. Its text must be portable already. */
export function checkpointCall(index: number, text: string, options: CheckpointOptions, result: Json): RunCall {
  const { kind, choices } = options;
  const call = { index, kind: "checkpoint" as const, label: "checkpoint", step: "checkpoint", prompt: text };
  return { ...call, options: {}, question: { kind, choices }, occurrence: 0, outcome: "result", result, settled: 0 };
}

/** What a recorded call gave, for a script that runs in `folder`: its answer, or its failure, thrown. */
export async function recordedAnswer(call: Pick<RunCall, "result" | "error">, folder: string): Promise<unknown> {
  const { result, error } = toLocal({ result: call.result, error: call.error }, folder);
  if (result !== undefined) return result;
  const { message, code, recoverable } = error ?? UNFINISHED;
  throw new WorkflowError(message, code, { recoverable });
}
