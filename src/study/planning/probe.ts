import type { Baseline } from "../../baseline/baseline.js";
import { type RunCall, recordedAnswer } from "../../baseline/run-call.js";
import { groupBy } from "../../data/group-by.js";
import { canonicalJson } from "../../data/json.js";
import type { AgentRunner } from "../../model/runner.js";
import type { ReplayCall } from "../../replay/replay-report.js";
import { withoutAnswers } from "../../replay/replay-row.js";
import { NO_MODEL, type PropagationOptions, type PropagationResult, propagate } from "../../replay/run-propagation.js";
import type { Target } from "../../replay/targets.js";
import { compareCase } from "../../scoring/fields/compare-fields.js";
import type { Fields } from "../../scoring/fields/field.js";
import { scratchPath } from "../../workspace/scratch.js";

/** What a change does to one baseline by itself, that is, for as long as every model answers as recorded. */
export interface Probe extends Pick<PropagationResult, "status" | "result"> {
  baseline: Baseline;
  /** Whether it alters a call or the result. */
  touches: boolean;
  /** They end early at a call whose label the baseline lacks. */
  rows: ReplayCall[];
  /** What it asks in place of the recorded requests. */
  requests: RunCall[];
  /** The steps whose requests it alters, adds or drops. */
  changedSteps: string[];
  /** The models that it asks for and the baseline did not. */
  newModels: string[];
}

/** Reruns a baseline for free: a call that would run live gets the recorded answer of its label. */
export async function probe(rerun: Omit<PropagationOptions, "runner">): Promise<Probe> {
  const { baseline } = rerun;
  const cwd = scratchPath();
  const byLabel = groupBy(baseline.calls, ({ label }) => label);
  const runner: AgentRunner = {
    run(prompt, options) {
      const inPlace = baseline.calls[options.callIndex ?? -1];
      const call = inPlace?.label === options.label ? inPlace : byLabel.get(options.label ?? "")?.shift();
      return call ? recordedAnswer(call, cwd) : NO_MODEL.run(prompt, options);
    },
  };
  const { status, result, report, calls } = await propagate({ ...rerun, runner, cwd });
  const { calls: rows, unvisitedRecordedIndexes: unvisited = [] } = report;
  const dropped = status === "completed" ? unvisited.flatMap((index) => baseline.calls[index] ?? []) : [];
  const changed = [...rows.filter(({ hashMatched }) => !hashMatched), ...dropped];
  const isServed = status === "completed" && unvisited.length === 0 && rows.every(({ mode }) => mode === "served");
  const recorded = new Set(baseline.calls.map(({ options }) => options.model));
  return {
    baseline,
    touches: !isServed || canonicalJson(result) !== canonicalJson(baseline.result),
    status,
    result,
    rows: withoutAnswers(rows),
    requests: calls.filter((_, at) => rows[at]?.recordedIndex === undefined),
    changedSteps: changed.flatMap(({ kind, step }) => (kind === "agent" && step ? [step] : [])),
    newModels: calls.flatMap(({ options: { model } }) => (model && !recorded.has(model) ? [model] : [])),
  };
}

/** Whether the script crashes on the recorded answers, or makes of them a result whose fields are not the recorded ones. */
export function breaks({ baseline, status, result }: Probe, fields: Fields | undefined): boolean {
  if (status !== "completed") return status === "failed";
  return compareCase(baseline.result, result, { fields }).outcome === "fail";
}

/**
 * The recorded calls that the control of a changed script answers again: those that the script itself replaced in
 * `trial`. A call that ran live only because an earlier answer differed is left out, or a regression would make its own
 * control noisier and hide behind it.
 */
export function replacedCalls({ baseline, rows }: Probe, trial: ReplayCall[]): Target[] {
  const served = new Set([...rows, ...trial].flatMap((row) => (row.mode === "served" ? [row.recordedIndex] : [])));
  const live = new Set(
    trial.flatMap(({ kind, mode, label }) => (kind === "agent" && mode !== "served" ? [label] : [])),
  );
  const hasNewLabel = [...live].some((label) => baseline.calls.every((call) => call.label !== label));
  return baseline.calls
    .filter(({ kind, index, label }) => kind === "agent" && !served.has(index) && (hasNewLabel || live.has(label)))
    .map(({ index }) => ({ callIndex: index }));
}
