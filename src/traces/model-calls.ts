import { groupBy } from "../data/group-by.js";
import { aiSdk } from "./dialects/ai-sdk.js";
import { genAi } from "./dialects/gen-ai.js";
import { openInference } from "./dialects/openinference.js";
import type { Trace, TraceSpan } from "./spool.js";
import type { TracedCall } from "./traced-call.js";

/** A model call with its place in a trace. `ancestors` starts with the span's parent. */
export interface FoundCall {
  call: TracedCall;
  span: TraceSpan;
  ancestors: TraceSpan[];
}

// The AI SDK's spans have some attributes of the other two as well, and a processor may add more.
const DIALECTS = [aiSdk, openInference, genAi];

/** The successful model calls of a trace, each once and in order of their start, and how many failed. */
export function modelCalls(trace: Trace): { calls: FoundCall[]; failed: number } {
  const found = [...trace.spans.values()].flatMap((span) => {
    const ancestors = ancestorsOf(span, trace);
    for (const dialect of DIALECTS) {
      const call = dialect(span, ancestors);
      if (call) return [{ call, span, ancestors }];
    }
    return [];
  });
  const ids = new Set(found.map(({ span }) => span.id));
  const children = groupBy(found, ({ span }) => span.parent);
  // Two instrumentations of one call nest their spans. A span around several calls is not a call of its own.
  const merged = (outer: FoundCall): FoundCall[] => {
    const inner = (children.get(outer.span.id) ?? []).flatMap(merged);
    if (inner.length > 1) return inner;
    if (hasFailed(outer)) return [];
    return [inner[0] ? fullest(outer, inner[0]) : outer];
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

function ancestorsOf(span: TraceSpan, { spans }: Trace): TraceSpan[] {
  const ancestors = new Set<TraceSpan>();
  for (let one = spans.get(span.parent ?? ""); one && !ancestors.has(one); one = spans.get(one.parent ?? ""))
    ancestors.add(one);
  return [...ancestors];
}

function hasFailed({ span: { status, attributes, events }, call }: FoundCall): boolean {
  return (
    status === "error" ||
    Boolean(attributes["error.type"]) ||
    ["error", "failed", "cancelled"].includes(call.finish ?? "") ||
    (call.answer.length === 0 && events.some(({ name }) => name === "exception"))
  );
}

/** Where two instrumentations do not nest their spans, the provider's id for the response shows one call. */
function withoutTwins(calls: FoundCall[]): FoundCall[] {
  return [...groupBy(calls, ({ call, span }) => call.responseId ?? span).values()].flatMap((same) =>
    new Set(same.map(({ span }) => span.scope)).size === same.length ? [same.reduce(fullest)] : same,
  );
}

/** The record of a call that lost least, in the place of the first. */
function fullest(first: FoundCall, second: FoundCall): FoundCall {
  const gaps = ({ messages, answer, lost, unrecorded }: TracedCall): number =>
    10 * (Number(messages.length === 0) + Number(answer.length === 0) + lost.length) + unrecorded.length;
  const [best, other] = gaps(second.call) < gaps(first.call) ? [second.call, first.call] : [first.call, second.call];
  const hasCache = ({ usage }: TracedCall): boolean => Boolean(usage && usage.cacheRead + usage.cacheWrite > 0);
  const usage = hasCache(other) && !hasCache(best) ? other.usage : (best.usage ?? other.usage);
  return { ...first, call: { ...best, usage, finish: best.finish ?? other.finish } };
}
