import type { CallRecord } from "../agentprism/engine.js";
import type { BaselineCall } from "../baseline/baseline.js";
import { toolCallsIn } from "../baseline/conversations.js";
import { groupBy } from "../data/group-by.js";
import { isRecord, type Json } from "../data/json.js";
import type { ToolUse } from "../model/calls/tool-use.js";
import { stepNames } from "../model/label.js";
import { type Prices, priceList } from "../model/money/prices.js";
import type { Usage } from "../model/runner.js";
import type { ReplayCall } from "./replay-report.js";

/** One agent call, whatever it was read from. What the source does not hold is absent. */
export interface TrajectoryCall {
  index: number;
  label: string;
  step: string;
  phase?: string;
  model?: string;
  /** The model that the reply named. */
  modelResolved?: string;
  failed: boolean;
  attempts?: number;
  result?: Json;
  usage?: Usage;
  tools?: ToolUse[];
}

/** Picks calls. A string is a step; in `label`, `*` stands for any text. */
export type CallFilter = string | { step?: string; label?: string; phase?: string };

/** Questions about what a run did. Each is over all its agent calls, or those that `filter` picks. */
export interface Trajectory {
  /** In the order in which they were made. */
  calls(filter?: CallFilter): TrajectoryCall[];
  count(filter?: CallFilter): number;
  /** The steps, in order of first call. */
  steps(): string[];
  /** Whether each filter picks a call, and all calls of each come before those of the next. */
  inOrder(...filters: CallFilter[]): boolean;
  /** How many rounds of a loop made these calls: a new round starts where a label comes again or its counter moves. */
  rounds(filter: CallFilter): number;
  /** The names of the tools used, once for each use. Throws if the source holds no tool history. */
  tools(filter?: CallFilter): string[];
  failures(filter?: CallFilter): TrajectoryCall[];
  /** Attempts after each call's first. */
  retries(filter?: CallFilter): number;
  /** USD; `null` if any call's is unknown. */
  cost(filter?: CallFilter): number | null;
}

type CallRow = BaselineCall | CallRecord | ReplayCall;

/** A baseline, a run of the engine or of a harness, a `ReplayReport`, or the result that holds one. */
type TrajectorySource =
  { calls: readonly CallRow[] } | { report: { calls: readonly CallRow[] } } | { artifacts?: object };

/** Answers questions about the calls of a run, without calling a model. */
export function trajectory(source: TrajectorySource, options: { prices?: Prices } = {}): Trajectory {
  const all = rowsOf(source)
    .filter(({ kind }) => kind === "agent")
    .map(callOf)
    .sort((a, b) => a.index - b.index);
  const prices = priceList(options.prices);
  const calls = (filter?: CallFilter): TrajectoryCall[] => all.filter(matcher(filter));
  return {
    calls,
    count: (filter) => calls(filter).length,
    steps: () => [...groupBy(all, ({ step }) => step).keys()],
    inOrder: (...filters) =>
      filters
        .map(calls)
        .every((own, at, groups) => own[0] !== undefined && own[0].index > (groups[at - 1]?.at(-1)?.index ?? -1)),
    rounds: (filter) => roundsOf(calls(filter)),
    tools(filter) {
      if (all.length > 0 && all.every(({ tools }) => !tools)) {
        throw new Error("This run holds no tool history. Ask a baseline or a harness's run whose runner reports it.");
      }
      return calls(filter).flatMap(({ tools = [] }) => tools.map(({ name }) => name));
    },
    failures: (filter) => calls(filter).filter(({ failed }) => failed),
    retries: (filter) => calls(filter).reduce((sum, { attempts = 1 }) => sum + attempts - 1, 0),
    cost: (filter) =>
      calls(filter)
        .map(({ model, modelResolved, usage, failed }) =>
          failed && !usage ? 0 : prices.cost(prices.billedAs(model, modelResolved), usage),
        )
        .reduce<number | null>((sum, cost) => (sum === null || cost === null ? null : sum + cost), 0),
  };
}

function rowsOf(source: unknown): CallRow[] {
  const holder = isRecord(source)
    ? [source, source.artifacts, source.report].find((one) => isRecord(one) && Array.isArray(one.calls))
    : undefined;
  if (isRecord(holder)) return holder.calls as CallRow[];
  throw new Error("trajectory() found no calls. Give it a baseline, a run or a ReplayReport.");
}

function callOf(row: CallRow): TrajectoryCall {
  const { label = "", phase, attempts } = row;
  const named = { label, step: ("step" in row && row.step) || stepNames(label).stem, phase, attempts };
  if ("liveIndex" in row) {
    const served = row.mode === "served";
    const failed = served ? row.recordedFailure === true : row.liveResult === undefined;
    const model = row.overrideModel ?? row.modelRequested;
    return {
      ...named,
      index: row.liveIndex,
      model,
      modelResolved: row.resolvedModel,
      failed,
      result: row.liveResult,
      usage: served ? row.recordedUsage : row.liveUsage,
    };
  }
  const { index, outcome, usage, modelResolved } = row;
  const call = { ...named, index, failed: outcome !== "result", usage, modelResolved };
  if (!("options" in row)) return { ...call, model: row.modelRequested };
  // An app runs the tools that its model asks for.
  const asked = toolCallsIn(row).map(({ name, arguments: args }) => ({ name, args }));
  return { ...call, model: row.options.model, result: row.result, tools: asked.length > 0 ? asked : row.tools };
}

function matcher(filter: CallFilter = {}): (call: TrajectoryCall) => boolean {
  const { step, label = "*", phase, ...others } = typeof filter === "string" ? { step: filter } : filter;
  const [stray] = Object.keys(others);
  if (stray) throw new Error(`A trajectory's filter has no "${stray}". Use step, label or phase.`);
  const literals = label.split("*").map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`^${literals.join(".*")}$`, "s");
  return (call) =>
    (step ?? call.step) === call.step && (phase ?? call.phase) === call.phase && pattern.test(call.label);
}

function roundsOf(calls: TrajectoryCall[]): number {
  const byTask = groupBy(calls, ({ label }) => label.replace(/[\s#_:-]+\d+(?=:|$)/, ""));
  return [...byTask.values()].reduce((most, repeats) => Math.max(most, repeats.length), 0);
}
