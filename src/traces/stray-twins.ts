import { groupBy } from "../data/group-by.js";
import { modelCalls } from "./model-calls.js";
import type { Trace } from "./spool.js";
import { type Likeness, likenessOf, twinsOf } from "./twins.js";

/** A trace that is nothing but one model call. */
export interface Lone {
  id: string;
  likeness: Likeness;
}

const MINUTE_MS = 60_000;

/**
 * The ids of the lone traces that repeat a call of another trace. A framework's span is not always made the current
 * one, and then the SDK's span of the same call starts a trace of its own.
 */
export async function strayTwins(lone: Lone[], all: AsyncIterable<Trace[]>): Promise<Set<string>> {
  const minuteOf = (time: number): number => Math.floor(time / MINUTE_MS);
  const byMinute = groupBy(lone, ({ likeness }) => minuteOf(likeness.end));
  const strays = new Set<string>();
  for await (const traces of all) {
    for (const trace of traces) {
      if (strays.has(trace.id)) continue;
      for (const outer of modelCalls(trace).calls.map(likenessOf)) {
        const near = [-1, 0, 1].flatMap((step) => byMinute.get(minuteOf(outer.end) + step) ?? []);
        const within = near.filter(
          ({ id, likeness }) =>
            likeness.end - likeness.start <= outer.end - outer.start && id !== trace.id && !strays.has(id),
        );
        for (const { id } of twinsOf(outer, within)) strays.add(id);
      }
    }
  }
  return strays;
}
