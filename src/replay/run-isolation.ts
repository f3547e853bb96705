import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type { Engine } from "../agentprism/engine.js";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import type { Candidate } from "./candidate.js";
import { type Failure, failureOf } from "./failure.js";
import { inFolder, type ReplayOptions } from "./in-folder.js";
import { isolateCall, isolatedCall } from "./isolate-call.js";
import { isolateNatively } from "./isolate-natively.js";
import type { ReplayReport } from "./replay-report.js";
import { liveRow, servedRow } from "./replay-row.js";
import { invalidTarget, resolveTargets, type Target } from "./targets.js";

/** Options of `runIsolation`. */
export interface IsolationOptions extends ReplayOptions {
  live: Target[];
  /** With `isolation: "native"`, AgentPrism's own isolation reaches the targets. */
  engine?: Engine;
  /** Whether the report has a row for every recorded call, or for the targets alone. Default `"all"`. */
  rows?: "all" | "live";
}

/** How an isolation ended. `diverged` means that a backend answered with another model than the one asked for. */
export interface IsolationResult {
  status: "completed" | "target-failed" | "diverged";
  error?: Failure;
  report: ReplayReport;
  /** The calls that ran live. */
  calls: RunCall[];
}

/** Sends each target's recorded request to its candidate. All else stays as recorded, so the script is not run. */
export async function runIsolation(options: IsolationOptions): Promise<IsolationResult> {
  const { baseline, engine, rows } = options;
  const targets = isolationTargets(options);
  const answer = ([call, candidate]: [BaselineCall, Candidate]): Promise<RunCall> =>
    inFolder({ ...options, call }, (setting) =>
      engine?.nativeIsolation
        ? isolateNatively(engine.nativeIsolation, { baseline, call }, candidate, setting)
        : isolateCall(call, candidate, setting),
    );
  const atOnce = baseline.limits?.concurrency || 8;
  const answered = await (targets.size > atOnce
    ? pLimit(atOnce).map(targets, answer)
    : Promise.all([...targets].map(answer)));
  return isolationResult(baseline, answered, rows === "live" ? [...targets.keys()] : undefined);
}

/** The targets of an isolation, all checked before any is sent. */
export function isolationTargets(options: IsolationOptions): Map<BaselineCall, Candidate> {
  if (!options.live?.length) throw invalidTarget("no-targets", "Name a call in live: [{ label, model }].");
  const targets = resolveTargets(options.baseline, options.live);
  for (const [call, candidate] of targets) isolatedCall(call, candidate, options);
  return targets;
}

/** The result of an isolation in which these calls ran live. Its rows are those of `rows`: by default, every call. */
export function isolationResult(baseline: Baseline, answered: RunCall[], rows = baseline.calls): IsolationResult {
  const live = new Map(answered.map((call) => [call.index, call]));
  const calls = rows.map((recorded) => {
    const call = live.get(recorded.index);
    return call ? liveRow(call, recorded) : servedRow(recorded, recorded.index);
  });
  const report: ReplayReport = {
    baselineRunId: baseline.id,
    isolationRunId: randomUUID(),
    targets: answered.map(({ index, options }) => ({ recordedIndex: index, model: options.model })),
    calls,
    unverifiedTargets: calls.flatMap((row) => (row.candidateEvidence === "unverified" ? [row.liveIndex] : [])),
    unvisitedRecordedIndexes: [],
    unreachedTargets: [],
    finalized: true,
  };
  const fellBack = answered.find((call) => call.modelFallback !== undefined);
  if (fellBack) {
    const divergence = { kind: "candidate-fallback", recordedIndex: fellBack.index };
    return { status: "diverged", error: failureOf(fellBack), report: { ...report, divergence }, calls: answered };
  }
  const error = answered.map(failureOf).find(Boolean);
  return { status: error ? "target-failed" : "completed", ...(error && { error }), report, calls: answered };
}
