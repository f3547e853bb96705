// One call is often recorded twice: by a framework's instrumentation, and by that of the provider's SDK.
import { canonicalJson, sha256 } from "../data/json.js";
import { costFor, fuller } from "./dialects/usage.js";
import type { TraceSpan } from "./spool.js";
import { isLibrarysCall } from "./step-names.js";
import { textOf } from "./to-messages.js";
import { type FoundCall, isLost, type TracedCall, type TracedPart } from "./traced-call.js";
import { defined } from "./values.js";

/** What two records of one call have in common, and the instrumentation that made this one. */
export interface Likeness {
  source: string;
  start: number;
  end: number;
  models: string[];
  responseId?: string;
  /** Digests of the user's last text, and of the answer. */
  prompt?: string;
  answer?: string;
  outputTokens?: number;
}

/** Two instrumentations read the clock at slightly different moments. */
const SLACK_MS = 50;

/** Tells apart the instrumentations that make spans. Some exports do not keep the scope. */
export function sourceOf({ scope, name, attributes }: TraceSpan): string {
  const dialect = attributes["openinference.span.kind"] ? "openinference" : "";
  return `${scope} ${dialect} ${isLibrarysCall(name) ? name.replace(/ .*|\d/g, "") : ""}`;
}

export function likenessOf({ span, call }: FoundCall): Likeness {
  const { messages, answer, model, modelResolved, responseId, usage } = call;
  const asked = messages.flatMap(({ role, content }) => (role === "user" ? content : []));
  const calls = answer.filter(({ type }) => type === "toolCall");
  return {
    source: sourceOf(span),
    start: span.start,
    end: span.end,
    models: [model, modelResolved].flatMap((one) => one?.replace(/^.*\/|-[\d-]{4,}$/g, "") ?? []),
    responseId,
    prompt: digestOf(asked.filter(({ type }) => type === "text").slice(-1)),
    answer: answer.some(isLost) ? undefined : digestOf(calls.length > 0 ? calls : answer),
    outputTokens: usage?.output,
  };
}

function digestOf(parts: TracedPart[]): string | undefined {
  const said = parts.map((part) =>
    part.type === "toolCall" ? part.name + canonicalJson(part.arguments) : textOf([part], ""),
  );
  return parts.length > 0 ? sha256(said.join("").trim()).slice(0, 12) : undefined;
}

/** Whether `inner` records the call that `outer` does. With no shared id, it is within it and no different. */
function isTwin(outer: Likeness, inner: Likeness): boolean {
  if (outer.source === inner.source) return false;
  if (outer.responseId && inner.responseId) return outer.responseId === inner.responseId;
  const isWithin = outer.start > 0 && inner.start >= outer.start - SLACK_MS && inner.end <= outer.end + SLACK_MS;
  if (!isWithin || !outer.models.some((model) => inner.models.includes(model))) return false;
  const agree = (key: keyof Likeness): boolean => !outer[key] || !inner[key] || outer[key] === inner[key];
  return agree("prompt") && agree(outer.answer && inner.answer ? "answer" : "outputTokens");
}

/** The twins of `outer` among some records, at most one from each instrumentation. */
export function twinsOf<T extends { likeness: Likeness }>(outer: Likeness, others: Iterable<T>): T[] {
  const distance = ({ likeness }: T): number => Math.abs(outer.end - likeness.end);
  const twins = [...others].filter(({ likeness }) => isTwin(outer, likeness)).sort((a, b) => distance(b) - distance(a));
  return [...new Map(twins.map((twin) => [twin.likeness.source, twin])).values()];
}

/** Some calls of a trace, with the records of each made one. */
export function withoutTwins(calls: FoundCall[]): FoundCall[] {
  if (new Set(calls.map(({ span }) => sourceOf(span))).size < 2) return calls;
  const outerFirst = calls.toSorted((a, b) => a.span.start - b.span.start || b.span.end - a.span.end);
  const left = new Set(outerFirst.map((found) => ({ found, likeness: likenessOf(found) })));
  const once: FoundCall[] = [];
  for (const one of left) {
    left.delete(one);
    const twins = twinsOf(one.likeness, left);
    for (const twin of twins) left.delete(twin);
    once.push({ ...one.found, call: twins.map(({ found }) => found.call).reduce(fullest, one.found.call) });
  }
  return once;
}

/** Of two records of a call, the one that lost least, with what only the other holds. */
export function fullest(first: TracedCall, second: TracedCall): TracedCall {
  const [best, other] = gapsOf(second) < gapsOf(first) ? [second, first] : [first, second];
  const { provider, model, modelResolved, responseId, toolChoice, schema, finish, tier, hadTools } = other;
  const usage = fuller(best.usage, other.usage);
  return {
    ...{ provider, model, modelResolved, responseId, toolChoice, schema, finish, tier },
    ...defined(best),
    tools: best.tools.length > 0 ? best.tools : other.tools,
    answer: best.answer.length > 0 ? best.answer : other.answer,
    hadTools: best.hadTools || hadTools,
    hadSchema: best.hadSchema || other.hadSchema,
    // A cap that only the SDK saw is the framework's default for that one model.
    settings: { ...other.settings, maxTokens: undefined, ...defined(best.settings) },
    otherSettings: [best, other].flatMap(({ otherSettings = [] }) => otherSettings),
    usage,
    cost: costFor(usage, best) ?? costFor(usage, other),
    unrecorded: best.unrecorded.filter((part) => other.unrecorded.includes(part)),
  };
}

/** All else being equal, a record that names the provider was made nearer to it. */
function gapsOf({ messages, answer, lost, unrecorded, provider }: TracedCall): number {
  const parts = [...messages.flatMap(({ content }) => content), ...answer];
  const holes = Number(answer.length === 0) + lost.length + Number(parts.some(isLost));
  return 100 * Number(messages.length === 0) + 10 * holes + unrecorded.length + (provider ? 0 : 0.5);
}
