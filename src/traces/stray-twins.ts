import { groupBy } from "../data/group-by.js";
import { modelCalls } from "./model-calls.js";
import type { Spool } from "./spool.js";
import { type Likeness, likenessOf, twinsOf } from "./twins.js";

/** A model call whose span has no parent in its trace. */
export interface Lone {
  trace: string;
  span: string;
  likeness: Likeness;
}

/** The two records of a call end within this time of each other. */
const NEAR_MS = 2000;

/**
 * Copies each lone call that repeats a call of another trace under that call, and returns those that it copied. A
 * framework's span is not always made the current one, and then the SDK's span of the call lands in a trace of its own.
 */
export async function reuniteTwins(lone: Lone[], spool: Spool): Promise<Lone[]> {
  const slotOf = ({ end }: Likeness): number => Math.floor(end / NEAR_MS);
  const slots = groupBy(lone, ({ likeness }) => slotOf(likeness));
  const strays = new Map<string, Lone & { home: { trace: string; parent: string } }>();
  for await (const traces of spool.traces()) {
    for (const trace of traces) {
      for (const found of modelCalls(trace).calls) {
        if (strays.has(`${trace.id} ${found.span.id}`)) continue;
        const outer = likenessOf(found);
        const near = [-1, 0, 1].flatMap((step) => slots.get(slotOf(outer) + step) ?? []);
        const isInner = ({ likeness: { start, end } }: Lone): boolean => end - start <= outer.end - outer.start;
        const others = near.filter(
          (one) => isInner(one) && one.trace !== trace.id && !strays.has(`${one.trace} ${one.span}`),
        );
        const home = { trace: trace.id, parent: found.span.id };
        for (const twin of twinsOf(outer, others)) strays.set(`${twin.trace} ${twin.span}`, { ...twin, home });
      }
    }
  }
  const copied = [...strays.values()];
  for await (const traces of spool.traces(new Set(copied.map(({ trace }) => trace)))) {
    for (const { id, spans } of traces) {
      for (const span of spans.values()) {
        const { trace, parent } = strays.get(`${id} ${span.id}`)?.home ?? {};
        if (trace) await spool.put({ trace, scope: span.scope, span: { ...span, id: `${id} ${span.id}`, parent } });
      }
    }
  }
  return copied;
}
