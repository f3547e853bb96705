import type { RecordedError } from "../data/errors.js";
import type { Json } from "../data/json.js";
import type { Usage } from "../model/runner.js";

/** One call of a replay, in AgentPrism's fields. Those from `modelRequested` on are a live call's. */
export interface ReplayCall {
  liveIndex: number;
  /** Absent for a request that the recording does not have. */
  recordedIndex?: number;
  kind: "agent" | "checkpoint";
  /** `live` is a call that propagation had to make although it is no target. */
  mode: "served" | "live-target" | "live";
  /** Whether the request is the recorded one. */
  hashMatched: boolean;
  label?: string;
  /** Absent in a report that AgentPrism wrote, as is `phase`. */
  step?: string;
  phase?: string;
  recordedUsage?: Usage;
  /** Set when the recorded call gave no answer. */
  recordedFailure?: boolean;
  recordedError?: RecordedError;
  /** The recorded model spec. */
  modelRequested?: string;
  /** The spec that was asked to answer. */
  overrideModel?: string;
  attempts?: number;
  liveResult?: Json;
  liveUsage?: Usage;
  resolvedModel?: string;
  modelFallbacks?: string[];
  backendId?: string;
  /** `verified` means only that the runner reported a model id. */
  candidateEvidence?: "verified" | "unverified";
  error?: string;
  errorCode?: string;
}

/** A recorded call that was chosen to run live. */
export interface ReplayTarget {
  recordedIndex: number;
  model?: string;
}

/** Where a run left its recording. */
export interface Divergence {
  kind: string;
  detail?: string;
  liveIndex?: number;
  recordedIndex?: number;
}

/** What a replay served and what it ran live, in AgentPrism's fields. */
export interface ReplayReport {
  baselineRunId: string;
  isolationRunId: string;
  targets: ReplayTarget[];
  calls: ReplayCall[];
  divergence?: Divergence;
  unvisitedRecordedIndexes?: number[];
  unreachedTargets?: number[];
  /** Targets whose runner reported no model id. */
  unverifiedTargets?: number[];
  notes?: string[];
  finalized?: boolean;
}
