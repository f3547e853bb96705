import { groupBy } from "../data/group-by.js";
import { sha256 } from "../data/json.js";
import { providesState } from "../workspace/workspace-source.js";
import type { BaselineCall } from "./baseline.js";
import type { Source } from "./source.js";
import type { WorkspaceOption } from "./workspace-option.js";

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

/** Why a call cannot be tried on its own, and what to do about it. */
export function whyUntestable({ source, call }: SourceCall, workspace?: WorkspaceOption): string | undefined {
  if (call.outcome !== "result") return "it failed in the recording, so it has no reference answer.";
  if (call.untestable) return call.untestable;
  const writer = source.baseline.calls.find(({ wrote }) => wrote);
  if (!writer || writer.index >= call.index || providesState(workspace)) return undefined;
  return `it follows ${writer.step}, whose edits a replay does not redo. Set workspace to a function that supplies those files, or test it in a plan.`;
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
