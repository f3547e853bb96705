import { WorkflowError } from "./errors.js";

/** A copy of a call's answer that the script may change freely. Throws if JSON cannot hold the answer. */
export function jsonCopy(answer: unknown, source: string): unknown {
  try {
    return JSON.parse(JSON.stringify(answer, refuseLoss));
  } catch (cause) {
    const message = `${source} gave a value that JSON cannot hold. Return text or plain data.`;
    throw new WorkflowError(message, "AGENT_EXECUTION_ERROR", { cause });
  }
}

function refuseLoss(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const plain =
    typeof value === "object"
      ? value === null || Array.isArray(value) || !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value)
      : typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (!plain || value !== this[key]) throw new TypeError(`The value at "${key}" is not JSON.`);
  return value;
}
