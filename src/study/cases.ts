import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { WorkspaceOption } from "../baseline/workspace-option.js";
import { groupBy } from "../data/group-by.js";
import { sha256 } from "../data/json.js";
import { shorten } from "../data/shorten.js";
import { requestKey } from "../model/request.js";
import { combine, mean, type PerRun } from "../verdict/cost.js";
import type { Case } from "../verdict/trial.js";
import { providesState } from "../workspace/workspace-source.js";
import type { Work } from "./attempt.js";
import type { Lab } from "./lab.js";
import { priceOf } from "./pricing.js";
import { referenceOf } from "./score-attempt.js";
import type { Source } from "./source.js";

/** A recorded call, with the baseline that it is in. */
export interface SourceCall {
  source: Source;
  call: BaselineCall;
}

const LONGEST_TASK = 4000;
const firstWriters = new WeakMap<Baseline, BaselineCall | undefined>();

/** The agent calls of some baselines, by step, in order of first appearance. */
export function callsByStep(sources: Source[]): Map<string, SourceCall[]> {
  const all = sources.flatMap((source) => source.baseline.calls.map((call) => ({ source, call })));
  return groupBy(
    all.filter(({ call }) => call.kind === "agent"),
    ({ call }) => call.step,
  );
}

/** Why a call cannot be tried on its own, and what to do about it. */
export function whyUntestable(
  { source: { baseline }, call }: SourceCall,
  workspace?: WorkspaceOption,
): string | undefined {
  if (call.outcome !== "result") return "it failed in the recording, so it has no reference answer.";
  if (call.untestable) return call.untestable;
  if (!firstWriters.has(baseline))
    firstWriters.set(
      baseline,
      baseline.calls.find(({ wrote }) => wrote),
    );
  const writer = firstWriters.get(baseline);
  if (!writer || writer.index >= call.index || providesState(workspace)) return undefined;
  return `it follows ${writer.step}, whose edits a replay does not redo. Set workspace to a function that supplies those files, or test it in a plan.`;
}

/**
 * At most `size` items, spread over the baselines, of which those that are `urgent` are taken first. The sample is the
 * same on every run, and keeps their order.
 */
export function stableSample<T extends { source: Source; call?: BaselineCall }>(
  items: T[],
  size: number,
  urgent: (item: T) => boolean = () => false,
): T[] {
  if (items.length <= size) return items;
  const drawn = items.map((item) => ({ item, lot: sha256(`${item.source.name} ${item.call?.index}`) }));
  drawn.sort((a, b) => (a.lot < b.lot ? -1 : 1));
  const dealt = [...groupBy(drawn, ({ item }) => item.source).values()].flatMap((own) =>
    own.map(({ item }, round) => ({ item, round })),
  );
  const chosen = new Set(
    dealt
      .sort((a, b) => Number(urgent(b.item)) - Number(urgent(a.item)) || a.round - b.round)
      .slice(0, size)
      .map(({ item }) => item),
  );
  return items.filter((item) => chosen.has(item));
}

/** The case that some work is a trial of. */
export function caseOf(lab: Lab, work: Work): Case {
  const { name, baseline, sample } = work.source;
  const { task, reference } = referenceOf(work);
  const call = "call" in work ? work.call : undefined;
  return {
    id: call ? `${name}#${call.index}` : name,
    baseline: name,
    label: call?.label ?? baseline.workflow,
    input: (call ? requestKey(call) : sample).slice(0, 16),
    task: shorten(task, LONGEST_TASK),
    reference,
    recorded: priceOf(lab, call ? [call] : baseline.calls),
  };
}

/** What a step, or without one the whole workflow, takes in an average run of some baselines. */
export function perRunOf(lab: Pick<Lab, "prices" | "models">, baselines: Baseline[], step?: string): PerRun {
  const own = baselines.map(({ calls }) =>
    calls.filter((call) => call.kind === "agent" && (step ?? call.step) === call.step),
  );
  const calls = step === undefined ? 1 : own.flat().length / baselines.length;
  return {
    ...combine(
      own.map((ofRun) => priceOf(lab, ofRun)),
      mean,
    ),
    calls,
  };
}
