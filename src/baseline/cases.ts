import { groupBy } from "../data/group-by.js";
import { sha256 } from "../data/json.js";
import type { BaselineCall } from "./baseline.js";
import type { Source } from "./source.js";

/** A recorded call, with the baseline that it is in. */
export interface SourceCall {
  source: Source;
  call: BaselineCall;
}

/** The agent calls of some baselines, by step, in order of first appearance. */
export function callsByStep(sources: Source[]): Map<string, SourceCall[]> {
  const all = sources.flatMap((source) => source.baseline.calls.map((call) => ({ source, call })));
  return groupBy(
    all.filter(({ call }) => call.kind === "agent"),
    ({ call }) => call.step,
  );
}

/**
 * The order in which calls or whole runs are tried: by lot, and spread over the runs. It is the same every time, so
 * that stored answers are found.
 */
export function inStableOrder<T extends { source: Source; call?: BaselineCall }>(items: T[]): T[] {
  const drawn = items.map((item) => ({ item, lot: sha256(`${item.source.name} ${item.call?.index}`) }));
  drawn.sort((a, b) => (a.lot < b.lot ? -1 : 1));
  return [...groupBy(drawn, ({ item }) => item.source).values()]
    .flatMap((own) => own.map(({ item }, round) => ({ item, round })))
    .sort((a, b) => a.round - b.round)
    .map(({ item }) => item);
}
