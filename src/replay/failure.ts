import type { RunCall } from "../baseline/run-call.js";
import { isAnswerFault } from "../data/errors.js";

/** Why there is no answer: the model answered badly (`fault`), or something that says nothing about it (`error`). */
export interface Failure {
  outcome: "fault" | "error";
  code: string;
  message: string;
}

/** Why a live call has no answer that can be scored, if it has none. */
export function failureOf({ error, modelFallback }: Pick<RunCall, "error" | "modelFallback">): Failure | undefined {
  if (modelFallback !== undefined) {
    const message = `Another model answered in place of ${modelFallback}. Name one that the backend has.`;
    return { outcome: "error", code: "MODEL_FALLBACK", message };
  }
  return error && { outcome: isAnswerFault(error.code) ? "fault" : "error", code: error.code, message: error.message };
}
