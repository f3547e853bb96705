import { isRecord } from "./json.js";

/** A failure with an AgentPrism error code. A recoverable one is retried, and then resolves the call to `null`. */
export class WorkflowError extends Error {
  override readonly name = "WorkflowError";
  readonly code: string;
  readonly recoverable: boolean;
  readonly details: Record<string, unknown> | undefined;

  constructor(
    message: string,
    code: string,
    options: { recoverable?: boolean; details?: Record<string, unknown>; cause?: unknown } = {},
  ) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    this.recoverable = options.recoverable ?? false;
    this.details = options.details;
  }
}

const ANSWER_FAULTS = new Set(["SCHEMA_NONCOMPLIANCE", "AGENT_EMPTY_OUTPUT", "AGENT_REFUSED", "AGENT_TRUNCATED"]);

/** The `code` of a thrown value, from whichever package or realm it came. */
export function errorCode(error: unknown): string | undefined {
  return isRecord(error) && typeof error.code === "string" ? error.code : undefined;
}

/** The message of a thrown value, from whichever package or realm it came. */
export function errorMessage(error: unknown): string {
  return isRecord(error) && typeof error.message === "string" ? error.message : String(error);
}

/** Whether a code means that the model answered, and badly. Any other failure says nothing about the model. */
export function isAnswerFault(code: string | undefined): boolean {
  return code !== undefined && ANSWER_FAULTS.has(code);
}

/** A failure as a run's call manifest holds it. */
export interface RecordedError {
  form?: string;
  code: string;
  message: string;
  recoverable: boolean;
  lossy?: boolean;
}

/** The code of the error for a runner that changed the user's checkout. No trial can be trusted after it. */
export const CHECKOUT_CHANGED = "CHECKOUT_CHANGED";
