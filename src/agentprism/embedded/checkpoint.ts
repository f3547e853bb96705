import type { CheckpointOptions } from "../../baseline/run-settings.js";
import { WorkflowError } from "../../data/errors.js";
import { jsonCopy } from "../../data/json-copy.js";
import { recordedError, scriptFailure } from "../../model/calls/runner-failure.js";
import { checkpointHash, checkpointInputsHash } from "../call-hash.js";
import { openCall, type Scope } from "./run-state.js";

/** The script's `checkpoint()`: the host's answer or, without a host, what the script asked for in that case. */
export async function callCheckpoint(scope: Scope, text: string, given: CheckpointOptions = {}): Promise<unknown> {
  if (typeof text !== "string") throw new TypeError("checkpoint() takes the question as a string.");
  const options: CheckpointOptions = JSON.parse(JSON.stringify(given));
  const { exec } = scope.run.options;
  const origin = exec?.confirm ? "confirm" : "headless";
  const hash = checkpointHash(text, options);
  const call = openCall(scope, { kind: "checkpoint", hash, inputsHash: checkpointInputsHash(options) });
  try {
    const reply = exec?.confirm ? await exec.confirm(text, options) : headlessReply(text, options);
    const result = jsonCopy(reply, `Checkpoint "${text}"`);
    call.settle({ outcome: "result", origin });
    return result;
  } catch (error) {
    call.settle({ outcome: "error", origin, error: recordedError(scriptFailure(error)) });
    throw error;
  }
}

/** What a checkpoint gives when nobody is there to answer it. */
export function headlessReply(text: string, options: CheckpointOptions): unknown {
  const message = `Checkpoint "${text}" needs an answer. Give one through exec.confirm.`;
  if (options.headless === "abort") throw new WorkflowError(message, "WORKFLOW_ABORTED");
  if (options.headless === "pause") throw new WorkflowError(message, "CHECKPOINT_REQUIRED");
  return options.default ?? true;
}
