import { errorMessage, WorkflowError } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import { redactor } from "../../secrets/secrets.js";
import type { Reach } from "../stop-on-refusal.js";
import type { Endpoint, ProviderOptions } from "./provider.js";

/** A failed request, and what follows from it. */
interface Fault {
  error: WorkflowError;
  /** Try again, or else whom the failure concerns. */
  next: "retry" | Reach;
  /** The wait that the server asked for. */
  retryAfterMs: number;
}

const SPENT_CODE = /insufficient_quota|spend_limit_reached|billing_hard_limit_reached|billing_error/;
const SPENT_TEXT = /credit balance|usage limits/i;
const BAD_KEY_CODE = /invalid_api_key|authentication_error/;
const LONGEST_QUOTE = 400;

/**
 * Reads an error of either SDK, or the error inside an HTTP 200. The original is not kept as `cause`, since it may
 * quote the key.
 */
export function readFault(thrown: unknown, model: string, endpoint: Endpoint, options: ProviderOptions): Fault {
  const fields = isRecord(thrown) ? thrown : {};
  const status = [fields.status, fields.code].find((value) => typeof value === "number") ?? 0;
  const codes = [fields.code, fields.errorCode, fields.type].join(" ");
  const headers = fields.headers instanceof Headers ? fields.headers : new Headers();
  const said = quote(thrown, [endpoint.key ?? "", ...Object.values(options.headers ?? {})]);
  const { host } = endpoint.url;
  const fault = (next: Fault["next"], message: string, code = "AGENT_EXECUTION_ERROR"): Fault => ({
    error: new WorkflowError(message, code, {
      recoverable: next === "retry" || next === "call",
      details: next === "retry" ? undefined : { reach: next },
    }),
    next,
    retryAfterMs: retryAfterMs(headers),
  });

  if (status === 402 || SPENT_CODE.test(codes) || (status === 400 && SPENT_TEXT.test(said))) {
    const message = `The quota at ${host} is spent (${said}). Add credit or raise the limit, and run again.`;
    return fault("provider", message, "PROVIDER_USAGE_LIMIT");
  }
  if (status === 401 || BAD_KEY_CODE.test(codes)) {
    const message = endpoint.key
      ? `${host} refused the key (${said}). Check ${endpoint.keyVariable ?? "the runner's apiKey"}.`
      : `${host} wants a key (${said}). Pass apiKey to the runner: the environment's key is not sent to this server.`;
    return fault("provider", message, "AUTH_REQUIRED");
  }
  if (status === 404 || codes.includes("model_not_found")) {
    return fault("model", `${host} does not serve "${model}" (${said}). Check the model id and the base URL.`);
  }
  // A router's moderation also answers 403, but for one prompt only.
  if (status === 403 && !/moderation|flagged/i.test(said)) {
    const message = `${host} denies access to "${model}" (${said}). Check what the key is allowed to use.`;
    return fault("model", message, "AUTH_REQUIRED");
  }
  if (status >= 300 && status < 400) {
    const message = `${host} answered with a redirect (${status}), which is never followed. Use the final address as the base URL.`;
    return fault("provider", message);
  }
  if (status === 0 && fields.cause !== undefined) {
    return fault("retry", `The connection to ${host} failed (${said}). Check that the server is up.`);
  }
  const passing = [408, 409, 429].includes(status) || status >= 500 || codes.includes("overloaded_error");
  return fault(passing ? "retry" : "call", `${host} gave no answer for "${model}" (${said}).`);
}

/** The innermost message, since that of a connection error says only "Connection error". */
function quote(thrown: unknown, secrets: string[]): string {
  if (isRecord(thrown) && isRecord(thrown.cause) && thrown.cause.message) return quote(thrown.cause, secrets);
  const text = isRecord(thrown) && thrown.message === undefined ? JSON.stringify(thrown) : errorMessage(thrown);
  const words = secrets.flatMap((secret) => secret.split(/\s+/)).filter((word) => word.length > 3);
  return redactor(words)(text).replace(/\s+/g, " ").slice(0, LONGEST_QUOTE);
}

function retryAfterMs(headers: Headers): number {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    Number(headers.get("retry-after-ms") ?? Number.NaN),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find(Number.isFinite) ?? 0;
}
