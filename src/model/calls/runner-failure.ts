import type { RecordedError } from "../../data/errors.js";
import { errorMessage, WorkflowError } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";

/** The codes that pause a run if no `catch` takes them, each with the `reason` that the run then gives. */
export const PAUSE_REASONS: ReadonlyMap<string, string> = new Map([
  ["PROVIDER_USAGE_LIMIT", "usage_limit"],
  ["AUTH_REQUIRED", "auth_required"],
  ["CHECKPOINT_REQUIRED", "checkpoint_required"],
]);

/** Whether a thrown value is a workflow error. It is known by shape, so it may come from any package or realm. */
export function isWorkflowError(error: unknown): error is WorkflowError {
  return isRecord(error) && typeof error.code === "string" && typeof error.recoverable === "boolean";
}

/** What a runner threw, as a workflow error. An error that does not say otherwise is worth another attempt. */
export function runnerFailure(error: unknown): WorkflowError {
  if (isWorkflowError(error)) return error;
  const message = errorMessage(error);
  const timedOut = /\btimeout\b/i.test(message) || (isRecord(error) && error.name === "TimeoutError");
  const code = timedOut ? "AGENT_TIMEOUT" : "AGENT_EXECUTION_ERROR";
  return new WorkflowError(message, code, { recoverable: true, cause: error });
}

/** What a script threw, as a workflow error. */
export function scriptFailure(error: unknown): WorkflowError {
  return isWorkflowError(error) ? error : new WorkflowError(errorMessage(error), "SCRIPT_ERROR", { cause: error });
}

/** An error as a row of the call manifest holds it. */
export function recordedError(error: WorkflowError): RecordedError {
  return { form: "workflow-error", code: error.code, message: errorMessage(error), recoverable: error.recoverable };
}
