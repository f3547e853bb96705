import { groupBy } from "../data/group-by.js";
import { aiSdk } from "./dialects/ai-sdk.js";
import { genAi } from "./dialects/gen-ai.js";
import { logged } from "./dialects/logged.js";
import { openInference } from "./dialects/openinference.js";
import type { Trace, TraceSpan } from "./spool.js";
import type { FoundCall, TracedCall } from "./traced-call.js";
import { fullest, withoutTwins } from "./twins.js";

// The AI SDK's spans have some attributes of the other two as well, and a processor may add more.
const DIALECTS = [aiSdk, openInference, genAi];

/** The successful model calls of a trace, each once and in order of their start, and how many failed. */
export function modelCalls(trace: Trace): { calls: FoundCall[]; failed: number } {
  const found = [...trace.spans.values()].flatMap((span) => {
    const ancestors = ancestorsOf(span, trace);
    const call = callOf(span, ancestors);
    return call ? [{ call, span, ancestors }] : [];
  });
  const ids = new Set(found.map(({ span }) => span.id));
  const children = groupBy(found, ({ span }) => span.parent);
  // Two instrumentations of one call nest their spans. A span around several calls is not a call of its own.
  const merged = (outer: FoundCall): FoundCall[] => {
    const inner = withoutTwins((children.get(outer.span.id) ?? []).flatMap(merged));
    if (inner.length > 1) return inner;
    if (hasFailed(outer)) return [];
    return [inner[0] ? { ...outer, call: fullest(outer.call, inner[0].call) } : outer];
  };
  const outermost = found.filter(({ span }) => !ids.has(span.parent ?? ""));
  const calls = withoutTwins(outermost.flatMap(merged));
  return {
    calls: calls.sort(
      (a, b) => a.span.start - b.span.start || a.span.end - b.span.end || (a.span.id < b.span.id ? -1 : 1),
    ),
    failed: outermost.filter(hasFailed).length,
  };
}

/** A vendor may keep the attributes of OpenTelemetry beside its own record, having moved the messages out of them. */
function callOf(span: TraceSpan, ancestors: TraceSpan[]): TracedCall | undefined {
  const traced = DIALECTS.reduce<TracedCall | undefined>(
    (call, dialect) => call ?? dialect(span, ancestors),
    undefined,
  );
  const kept = logged(span, ancestors);
  return traced && kept ? fullest(traced, kept) : (traced ?? kept);
}

function ancestorsOf(span: TraceSpan, { spans }: Trace): TraceSpan[] {
  const ancestors = new Set<TraceSpan>();
  for (let one = spans.get(span.parent ?? ""); one && !ancestors.has(one); one = spans.get(one.parent ?? ""))
    ancestors.add(one);
  return [...ancestors];
}

function hasFailed({ span: { status, attributes, events = [] }, call }: FoundCall): boolean {
  return (
    status === "error" ||
    Boolean(attributes["error.type"]) ||
    ["error", "failed", "cancelled"].includes(call.finish ?? "") ||
    (call.answer.length === 0 && events.some(({ name }) => name === "exception"))
  );
}
