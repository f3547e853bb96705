import { restoredAcross } from "./across-calls.js";
import { modelCalls } from "./model-calls.js";
import type { Trace } from "./spool.js";
import { derivedName, type GivenName, gistOf, givenName } from "./step-names.js";
import { type Exchange, toExchange } from "./to-request.js";
import type { TracedCall } from "./traced-call.js";

/** A successful model call, with what it shows of its step. */
export interface ReadCall {
  traced: TracedCall;
  exchange: Exchange;
  start: number;
  end: number;
  given?: GivenName;
  derived: string;
  /** Differs between two calls that plainly do different jobs. */
  gist: string;
  callsTools: boolean;
  followsTool: boolean;
  showsTools: boolean;
}

export interface ReadTrace {
  id: string;
  /** The service that made its first model call. */
  workflow: string;
  calls: ReadCall[];
  failed: number;
}

/** The model calls of a trace. `redact` is applied to a system prompt before a name is made from it. */
export function readTrace(trace: Trace, redact: (text?: string) => string | undefined): ReadTrace {
  const { calls, failed } = modelCalls(trace);
  const restored = restoredAcross(calls.map(({ call }) => call));
  const service = calls[0]?.span.service;
  return {
    id: trace.id,
    workflow: service && !service.startsWith("unknown_service") ? service : "traces",
    failed,
    calls: calls.map(({ call: found, span, ancestors }, at) => {
      const call = restored[at] ?? found;
      const exchange = toExchange(call);
      const { messages = [], tools = [], instructions } = exchange.options;
      const named = { ...exchange.options, instructions: redact(instructions) };
      const callsTools = call.answer.some(({ type }) => type === "toolCall");
      const followsTool = messages.at(-1)?.role === "tool";
      return {
        traced: call,
        exchange,
        start: span.start,
        end: span.end,
        given: givenName([span, ...ancestors]),
        derived: derivedName(named),
        gist: [gistOf(named), ...tools.map(({ name }) => name).sort()].join(" "),
        callsTools,
        followsTool,
        showsTools:
          callsTools || tools.length > 0 || Boolean(call.hadTools) || messages.some(({ role }) => role === "tool"),
      };
    }),
  };
}
