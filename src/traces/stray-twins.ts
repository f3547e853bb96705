import { groupBy } from "../data/group-by.js";
import { modelCalls } from "./model-calls.js";
import type { Trace } from "./spool.js";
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
 * The lone calls that repeat a call of another trace, by trace. A framework's span is not always made the current one,
 * and then the SDK's span of the same call lands in a trace of its own.
 */
export async function strayTwins(lone: Lone[], all: AsyncIterable<Trace[]>): Promise<Map<string, Lone[]>> {
  const slotOf = ({ end }: Likeness): number => Math.floor(end / NEAR_MS);
  const slots = groupBy(lone, ({ likeness }) => slotOf(likeness));
  const strays = new Map<string, Lone>();
  for await (const traces of all) {
    for (const trace of traces) {
      for (const found of modelCalls(trace).calls) {
        if (strays.has(`${trace.id} ${found.span.id}`)) continue;
        const outer = likenessOf(found);
        const near = [-1, 0, 1].flatMap((step) => slots.get(slotOf(outer) + step) ?? []);
        const isInner = ({ likeness: { start, end } }: Lone): boolean => end - start <= outer.end - outer.start;
        const others = near.filter(
          (one) => isInner(one) && one.trace !== trace.id && !strays.has(`${one.trace} ${one.span}`),
        );
        for (const twin of twinsOf(outer, others)) strays.set(`${twin.trace} ${twin.span}`, twin);
      }
    }
  }
  return groupBy(strays.values(), ({ trace }) => trace);
}
