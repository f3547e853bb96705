import { withoutUnset } from "../agentprism/embedded/run-state.js";
import type { BaselineCall } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import type { ReplayCall } from "./replay-report.js";

/** A call that was answered from the baseline, as a row of a `ReplayReport`. */
export function servedRow(recorded: BaselineCall, liveIndex: number): ReplayCall {
  const { index: recordedIndex, kind, label, step, phase, error: recordedError } = recorded;
  const recordedUsage = recorded.partialUsage ?? recorded.usage;
  const failure = recorded.outcome === "result" ? {} : { recordedFailure: true, recordedError };
  const row = {
    liveIndex,
    recordedIndex,
    kind,
    mode: "served" as const,
    hashMatched: true,
    step,
    phase,
    recordedUsage,
  };
  return withoutUnset({ ...row, label: kind === "agent" ? label : undefined, ...failure });
}

/** Rows that are kept for the length of a study, which has no use for their answers. */
export function withoutAnswers(rows: ReplayCall[]): ReplayCall[] {
  return rows.map(({ liveResult: _answer, ...row }) => row);
}

/** A call that a model answered, as a row of a `ReplayReport`. */
export function liveRow(live: RunCall, recorded: BaselineCall | undefined, isTarget = true): ReplayCall {
  const evidence: ReplayCall["candidateEvidence"] = live.modelResolved === undefined ? "unverified" : "verified";
  return withoutUnset({
    ...(recorded ? servedRow(recorded, live.index) : { liveIndex: live.index, kind: live.kind, hashMatched: false }),
    mode: isTarget ? "live-target" : "live",
    label: live.label,
    step: live.step,
    phase: live.phase,
    modelRequested: recorded?.options.model,
    overrideModel: live.options.model,
    attempts: live.attempts,
    liveUsage: live.usage,
    resolvedModel: live.modelResolved,
    modelFallbacks: live.modelFallback === undefined ? undefined : [live.modelFallback],
    backendId: live.backend,
    liveResult: live.result,
    candidateEvidence: live.error || live.modelFallback ? undefined : evidence,
    error: live.error?.message,
    errorCode: live.error?.code,
  });
}
