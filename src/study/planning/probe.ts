import type { Baseline, BaselineCall } from "../../baseline/baseline.js";
import { type RunCall, recordedAnswer } from "../../baseline/run-call.js";
import { groupBy } from "../../data/group-by.js";
import { canonicalJson } from "../../data/json.js";
import { callId } from "../../model/request.js";
import type { AgentRunner } from "../../model/runner.js";
import type { ReplayCall } from "../../replay/replay-report.js";
import { withoutAnswers } from "../../replay/replay-row.js";
import { NO_MODEL, type PropagationOptions, type PropagationResult, propagate } from "../../replay/run-propagation.js";
import { scratchPath } from "../../workspace/scratch.js";

/** What a change does to one baseline by itself, that is, for as long as every model answers as recorded. */
export interface Probe extends Pick<PropagationResult, "status" | "result"> {
  baseline: Baseline;
  /** Whether it alters a call or the result. */
  touches: boolean;
  /** They end early at a call that nothing in the baseline is like. */
  rows: ReplayCall[];
  /** What it asks in place of the recorded requests. */
  requests: RunCall[];
  /** The recorded calls that it no longer makes as they were. */
  replaced: BaselineCall[];
  /** Today's request for each of those, if it completes, and adds and drops none. */
  successors?: Map<BaselineCall, RunCall>;
  /** Whether it makes a call under a label that the baseline lacks. */
  hasNewLabel: boolean;
  /** The steps whose requests it alters, adds or drops. */
  changedSteps: string[];
  /** The models that it asks for and the baseline did not. */
  newModels: string[];
}

/** Reruns a baseline for free: a call that would run live gets the one of `answers` with its label, or else in its place. */
export async function probe(rerun: Omit<PropagationOptions, "runner">, answers = rerun.baseline.calls): Promise<Probe> {
  const { baseline } = rerun;
  const cwd = scratchPath();
  const byLabel = groupBy(answers, ({ label }) => label);
  const lent = new Map<string, BaselineCall | undefined>();
  const runner: AgentRunner = {
    conversations: true,
    run(prompt, options) {
      const inPlace = answers === baseline.calls ? answers[options.callIndex ?? -1] : undefined;
      const alike = inPlace?.label === options.label ? undefined : byLabel.get(options.label ?? "");
      const call = lent.get(callId(options)) ?? (alike ? alike.shift() : inPlace);
      lent.set(callId(options), call);
      return call ? recordedAnswer(call, cwd) : NO_MODEL.run(prompt, options);
    },
  };
  const { status, result, report, calls } = await propagate({ ...rerun, runner, cwd });
  const { calls: rows, unvisitedRecordedIndexes: unvisited = [] } = report;
  const isNew = ({ mode, hashMatched }: ReplayCall): boolean => !hashMatched || mode === "live-target";
  const live = calls.filter((_, at) => rows[at]?.mode !== "served");
  const lenders = [...lent.values()];
  const successors = new Map(
    live.flatMap((call, at) => {
      const [row, lender] = [rows[call.index] as ReplayCall, lenders[at]];
      return lender && isNew(row) ? [[baseline.calls[row.recordedIndex ?? lender.index] ?? lender, call] as const] : [];
    }),
  );
  const dropped = status === "completed" ? unvisited.flatMap((index) => baseline.calls[index] ?? []) : [];
  const kept = new Set(rows.flatMap((row) => (isNew(row) ? [] : row.recordedIndex)));
  const replaced = [...new Set([...successors.keys(), ...dropped])].filter(
    ({ kind, index }) => kind === "agent" && !kept.has(index),
  );
  const isPaired = [successors.size, replaced.length].every((count) => count === rows.filter(isNew).length);
  const changed = [...rows.filter(({ hashMatched }) => !hashMatched), ...dropped];
  const isServed = status === "completed" && unvisited.length === 0 && live.length === 0;
  const recorded = new Set(baseline.calls.map(({ options }) => options.model));
  const modelOf = new Map([...successors].map(([call, today]) => [today, call.options.model]));
  return {
    baseline,
    touches: !isServed || canonicalJson(result) !== canonicalJson(baseline.result),
    status,
    result,
    rows: withoutAnswers(rows),
    requests: calls.filter((_, at) => rows[at]?.recordedIndex === undefined),
    replaced,
    successors:
      status === "completed" && isPaired && replaced.every((one) => successors.has(one)) ? successors : undefined,
    hasNewLabel: live.some(({ label }) => !byLabel.has(label)),
    changedSteps: changed.flatMap(({ kind, step }) => (kind === "agent" && step ? [step] : [])),
    newModels: live.flatMap((call) => {
      const { model = "default" } = call.options;
      const isMoved = isPaired && modelOf.has(call) && modelOf.get(call) !== call.options.model;
      return isMoved || !recorded.has(call.options.model) ? [model] : [];
    }),
  };
}
