import type { CheckpointOptions, Routing } from "../baseline/run-settings.js";
import type { RecordedError } from "../data/errors.js";
import type { AgentRunner, RunOptions, Usage } from "../model/runner.js";

/** Limits and hooks of one run. */
export interface ExecOptions {
  /** Default 8, at most 16. */
  concurrency?: number;
  /** Default 0, at most 3. */
  agentRetries?: number;
  agentTimeoutMs?: number | null;
  /** Default 1000, checkpoints included. */
  maxAgents?: number;
  /** How long a script may compute without finishing a call. Default 5000. Embedded engine only. */
  scriptTimeoutMs?: number;
  signal?: AbortSignal;
  /** Answers checkpoints. */
  confirm?(text: string, options: CheckpointOptions): unknown;
}

/** Options of `runDynamicWorkflow`. */
export interface WorkflowOptions extends Routing {
  runner: AgentRunner;
  args?: unknown;
  cwd?: string;
  /** Scripts that `workflow(name)` can run, by name. */
  workflows?: Record<string, string>;
  exec?: ExecOptions;
  /** Gets the options of an `agent()` call that no engine knows or sends. Embedded engine only. */
  onUnknownOptions?(names: string[], call: RunOptions): void;
}

/** One row of a run's call manifest. */
export interface CallRecord {
  index: number;
  kind: "agent" | "checkpoint";
  hash: string;
  inputsHash?: string;
  path?: string;
  label?: string;
  phase?: string;
  scope?: string;
  outcome: "result" | "null" | "error";
  origin: string;
  error?: RecordedError;
  attempts?: number;
  usage?: Usage;
  modelRequested?: string;
  modelResolved?: string;
  modelFallback?: boolean;
  backendId?: string;
  isolation?: string;
  budgetDebit?: number;
  settlementOrdinal?: number;
}

/** How a run ended. Failures resolve to this; only a script that cannot be parsed throws. */
export interface WorkflowRun {
  runId: string;
  status: "completed" | "failed" | "paused" | "aborted";
  result?: unknown;
  reason?: string;
  errorCode?: string;
  calls: CallRecord[];
  tokenUsage?: Usage;
}

/** AgentPrism's own `runIsolation`, for the runs of one project. */
export interface NativeIsolation {
  /** The user's checkout, where the runs were recorded. */
  project: string;
  /** Sends one recorded call to `runner` and serves the rest. A refusal throws, with `details.reason`. */
  run(request: {
    baselineRunId: string;
    target: { callIndex: number; model?: string };
    runner: AgentRunner;
    signal?: AbortSignal;
  }): Promise<{ status: string; report: unknown; error?: unknown }>;
}

/** Runs workflow scripts: the embedded engine, or AgentPrism's own. */
export interface Engine {
  run(script: string, options: WorkflowOptions): Promise<WorkflowRun>;
  /** Serves the engine's own backends. Its profile says `unknown-model` for any other spec. */
  runner?: AgentRunner;
  /** Set when steps are to be isolated by the engine itself, from its own store of runs. */
  nativeIsolation?: NativeIsolation;
  /** Ends whatever `runner` started. The engine can be used again afterwards. */
  dispose?(): Promise<void>;
}
