import { groupBy } from "../data/group-by.js";
import { sha256 } from "../data/json.js";
import type { BaselineCall } from "./baseline.js";
import { conversationsIn, type Turns } from "./conversations.js";
import type { Source } from "./source.js";

/** A recorded call, with the baseline that it is in. */
export interface SourceCall {
  source: Source;
  call: BaselineCall;
  /** Set if it stands for a conversation, whose first turn it is. */
  turns?: Turns;
}

/** The agent calls of some baselines, by step, in order of first appearance. An older run has only those that it lends. */
export function callsByStep(sources: Source[]): Map<string, SourceCall[]> {
  const all = sources.flatMap((source) => source.baseline.calls.map((call) => ({ source, call })));
  return groupBy(
    all.filter(({ source, call }) => call.kind === "agent" && (source.older?.lent.has(call.index) ?? true)),
    ({ call }) => call.step,
  );
}

/** The cases among some calls. The first turn of a conversation stands for all of it. */
export function casesAmong(calls: SourceCall[]): SourceCall[] {
  const sources = [...new Set(calls.map(({ source }) => source))];
  const conversations = sources.flatMap(({ baseline }) => conversationsIn(baseline.calls));
  const byFirst = new Map(conversations.map((turns) => [turns[0].call, turns]));
  return calls.flatMap((one) => {
    const turns = byFirst.get(one.call);
    if (!turns) return [];
    return turns.length > 1 ? { ...one, turns } : one;
  });
}

/** The recorded calls of a case: one, or the turns of a conversation. */
export function callsIn({ call, turns }: Pick<SourceCall, "call" | "turns">): BaselineCall[] {
  return turns?.map((turn) => turn.call) ?? [call];
}

/**
 * The order in which calls or whole runs are tried: by lot, and spread over the runs, today's first. It is the
 * same every time, so that stored answers are found.
 */
export function inStableOrder<T extends { source: Source; call?: BaselineCall }>(items: T[]): T[] {
  const drawn = items.map((item) => ({ item, lot: sha256(`${item.source.name} ${item.call?.index}`) }));
  drawn.sort((a, b) => (a.lot < b.lot ? -1 : 1));
  return [...groupBy(drawn, ({ item }) => item.source).values()]
    .flatMap((own) => own.map(({ item }, round) => ({ item, round })))
    .sort((a, b) => a.round - b.round || Number(!!a.item.source.older) - Number(!!b.item.source.older))
    .map(({ item }) => item);
}
