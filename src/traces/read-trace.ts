import type { Baseline } from "../baseline/baseline.js";
import { restoredAcross } from "./across-calls.js";
import { attributesOf } from "./attributes.js";
import { modelCalls } from "./model-calls.js";
import type { Trace } from "./spool.js";
import { derivedName, type GivenName, gistOf, givenName } from "./step-names.js";
import type { Lone } from "./stray-twins.js";
import { type Exchange, toExchange } from "./to-request.js";
import type { TracedCall } from "./traced-call.js";
import { likenessOf, sourceOf } from "./twins.js";

/** A successful model call, with what it shows of its step. */
export interface ReadCall {
  traced: TracedCall;
  exchange: Exchange;
  source: string;
  start: number;
  end: number;
  given?: GivenName;
  derived: string;
  /** The first words of its system prompt, and the names of its tools. */
  gist: string;
  tools: string;
  callsTools: boolean;
  followsTool: boolean;
  showsTools: boolean;
}

export interface ReadTrace {
  id: string;
  /** The service that made its first model call. */
  workflow: string;
  /** When its first span began, or 0. */
  start: number;
  attributes?: Baseline["attributes"];
  lone: Lone[];
  calls: ReadCall[];
  failed: number;
}

/** The model calls of a trace. `redact` is applied to a system prompt before a name is made from it. */
export function readTrace(trace: Trace, redact: (text?: string) => string | undefined): ReadTrace {
  const { calls, failed } = modelCalls(trace);
  const restored = restoredAcross(calls.map(({ call }) => call));
  const [first] = calls;
  const service = first?.span.service;
  const starts = [...trace.spans.values()].flatMap(({ start }) => start || []);
  return {
    id: trace.id,
    workflow: service && !service.startsWith("unknown_service") ? service : "traces",
    start: starts.reduce((a, b) => Math.min(a, b), starts[0] ?? 0),
    attributes: first && attributesOf([first.span, ...first.ancestors].reverse()),
    lone: calls
      .filter(({ span, ancestors }) => ancestors.length === 0 && !span.logged)
      .map((found) => ({ trace: trace.id, span: found.span.id, likeness: likenessOf(found) })),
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
        source: sourceOf(span),
        start: span.start,
        end: span.end,
        given: givenName([span, ...ancestors]),
        derived: derivedName(named),
        gist: gistOf(named),
        tools: tools
          .map(({ name }) => name)
          .sort()
          .join(" "),
        callsTools,
        followsTool,
        showsTools:
          callsTools || tools.length > 0 || Boolean(call.hadTools) || messages.some(({ role }) => role === "tool"),
      };
    }),
  };
}
