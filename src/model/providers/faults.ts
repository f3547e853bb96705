import { WorkflowError } from "../../data/errors.js";
import { redactor } from "../../secrets/secrets.js";
import type { Reach } from "../calls/stop-on-refusal.js";
import { complaintOf } from "./complaint.js";
import { type Concession, namedIn } from "./concessions.js";
import type { Exchanged } from "./exchange.js";
import type { Call } from "./provider.js";

/** What follows from a request that brought no answer. */
type Fault =
  | { next: "concede"; concession: Concession }
  | { next: "fail"; error: WorkflowError }
  | { next: "retry"; error: WorkflowError; mayBeBilled: boolean; retryAfterMs: number };

const SPENT_CODE = /insufficient_quota|spend_limit_reached|billing_hard_limit_reached|billing_error/;
const SPENT_TEXT = /credit balance|usage limits/i;
const BAD_KEY = /invalid_api_key|authentication_error|API key not valid|pass a valid API key/;
/** How Anthropic says, within a stream, what it says with 429 or 5xx outside one. */
const PASSING_CODE = /\b(overloaded|rate_limit|api)_error/;
/** A gateway stopped waiting, but the model may have gone on. */
const GATEWAY_TIMEOUTS = [504, 524];
const LONGEST_QUOTE = 400;

/** Refusals that say that this model cannot answer this request. Many servers have no code for them, only words. */
const MODEL_FAILURES = [
  {
    code: "SCHEMA_NONCOMPLIANCE",
    meaning: "The server rejected what the model wrote",
    sign: /json_validate_failed|tool_use_failed|output_parse_failed|failed_generation/,
  },
  {
    code: "AGENT_TRUNCATED",
    meaning: "The request does not fit the model's context window or output cap",
    sign: /context_length_exceeded|exceed_context_size|(prompt|input) is too long|maximum (context|prompt|model) length|(exceeds?|exceeded|than) .{0,30}(context (window|size|length)|model token limit)|input token count.*exceeds|reduce the length of the messages|output limit was reached/i,
  },
  {
    code: "AGENT_REFUSED",
    meaning: "The provider's filter refused the request",
    sign: /content[_ ](filter|policy|management policy|exists risk)|data_inspection_failed|requires moderation|(input|prompt) was flagged/i,
  },
  {
    code: "AGENT_REFUSED",
    meaning: "The model cannot take this kind of request",
    sign: /(not|n't|found that) support (tools\b|tool (use|calling)|function calling|images?\b|vision|multimodal|assistant message prefill)|(image(s|_url| input)?|tools|(tool|function) calling)\W* (is|are) (not|only) supported|not a multimodal model/i,
  },
];

/** Reads a failed request. The original error is not kept as `cause`, since it may quote the key. */
export function readFault(outcome: Exchanged, { model, endpoint, options }: Call, negotiable: string[]): Fault {
  const { status, codes, message, param, raw } = complaintOf(outcome);
  const secrets = [endpoint.key ?? "", ...Object.values(options.headers ?? {})].flatMap((one) => one.split(/\s+/));
  const redact = redactor(secrets.filter((word) => word.length > 3));
  const said = redact(`${status || ""} ${message}`)
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, LONGEST_QUOTE);
  const { host } = endpoint.url;
  const stop = (reach: Reach, text: string, code = "AGENT_EXECUTION_ERROR"): Fault => ({
    next: "fail",
    error: new WorkflowError(text, code, { recoverable: reach === "call", details: { reach } }),
  });
  const mayBeBilled = leavesUnknownBill(outcome);
  const passing = (text: string): WorkflowError =>
    new WorkflowError(text, "AGENT_EXECUTION_ERROR", {
      recoverable: true,
      details: mayBeBilled ? { mayBeBilled } : undefined,
    });

  if (outcome.kind === "lost") {
    const error = passing(`The connection to ${host} failed (${said}). Check that the server is up.`);
    return { next: "retry", error, mayBeBilled, retryAfterMs: 0 };
  }
  if (status === 402 || SPENT_CODE.test(codes) || (status === 400 && SPENT_TEXT.test(message))) {
    const text = `The quota at ${host} is spent (${said}). Add credit or raise the limit, and run again.`;
    return stop("provider", text, "PROVIDER_USAGE_LIMIT");
  }
  if (status === 401 || BAD_KEY.test(`${codes} ${message}`)) {
    const text = endpoint.key
      ? `${host} refused the key (${said}). Check ${endpoint.keyVariable ?? "the runner's apiKey"}.`
      : `${host} wants a key (${said}). Pass apiKey to the runner: the environment's key is not sent to this server.`;
    return stop("provider", text, "AUTH_REQUIRED");
  }
  const isPassing = [408, 409, 429].includes(status) || status >= 500;
  const failure = isPassing ? undefined : MODEL_FAILURES.find(({ sign }) => sign.test(`${codes} ${message}`));
  // The output cap takes its share of the context window, so the request may fit without it.
  const objection = failure
    ? failure.code === "AGENT_TRUNCATED" && "max_tokens"
    : `${param} ${withoutName(message, model)}`;
  const refused = outcome.kind === "status" && [400, 404, 422].includes(status);
  const named = refused && objection ? namedIn(objection, negotiable) : undefined;
  // Servers refuse log-probabilities in any words, and OpenAI with a 403.
  const isOptional =
    !failure && negotiable.includes("logprobs") && (refused || status === 403 || /logprob/i.test(message));
  const concession = named ?? (isOptional ? "logprobs" : undefined);
  if (concession) return { next: "concede", concession };
  if (failure) {
    const { code, meaning } = failure;
    const details = { raw: redact(raw) };
    const recoverable = code !== "SCHEMA_NONCOMPLIANCE";
    return { next: "fail", error: new WorkflowError(`${meaning} (${said}).`, code, { recoverable, details }) };
  }
  if (status === 404 || codes.includes("model_not_found")) {
    return stop("model", `${host} does not serve "${model}" (${said}). Check the model id and the base URL.`);
  }
  if (status === 403) {
    const text = `${host} denies access to "${model}" (${said}). Check what the key is allowed to use.`;
    return stop("model", text, "AUTH_REQUIRED");
  }
  if (status >= 300 && status < 400) {
    const text = `${host} answered with a redirect (${status}), which is never followed. Use the final address as the base URL.`;
    return stop("provider", text);
  }
  const text = `${host} gave no answer for "${model}" (${said}).`;
  const error = passing(text);
  if (outcome.kind === "status") {
    return isPassing
      ? { next: "retry", error, mayBeBilled, retryAfterMs: retryAfterMs(outcome.headers) }
      : stop("call", text);
  }
  // An error inside HTTP 200 may have been billed, so it is bought again only if it is known to pass.
  return mayBeBilled && PASSING_CODE.test(codes)
    ? { next: "retry", error, mayBeBilled, retryAfterMs: 0 }
    : { next: "fail", error };
}

function leavesUnknownBill(outcome: Exchanged): boolean {
  if (outcome.kind === "status") return GATEWAY_TIMEOUTS.includes(outcome.status);
  return outcome.kind === "lost" ? outcome.connected : !outcome.reply.usage;
}

/** A model's name, such as `kimi-k2-thinking`, must not pass for that of a setting. */
function withoutName(message: string, model: string): string {
  return message
    .split(" ")
    .filter((word) => word.replace(/^\W+|\W+$/g, "") !== model)
    .join(" ");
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
