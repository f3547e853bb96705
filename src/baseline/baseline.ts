import type { RecordedError } from "../data/errors.js";
import type { Json } from "../data/json.js";
import type { ToolUse } from "../model/calls/tool-use.js";
import type { RequestOptions, Usage, WholeReply } from "../model/runner.js";
import type { CallFiles, FileHistory } from "../workspace/file-history.js";
import type { GitState } from "../workspace/git-state.js";
import type { CheckpointOptions, Routing } from "./run-settings.js";

/** One `agent()` or `checkpoint()` call of a completed run. */
export interface BaselineCall extends CallFiles {
  /** Its position in `Baseline.calls`. */
  index: number;
  kind: "agent" | "checkpoint";
  label: string;
  step: string;
  phase?: string;
  /** Why this call's request cannot be sent to a candidate, and what to do about it. */
  untestable?: string;
  /** The parts of its request that a trace lost, and that the user can supply. */
  lacks?: ("tools" | "schema")[];
  prompt: string;
  /** The rest of the request. `options.model` is the spec that the run asked for. */
  options: RequestOptions;
  /** The options that the script gave to `agent()`, and that no engine knows or sends. */
  unknownOptions?: string[];
  /** The settings that a trace recorded, and that no request can hold. */
  unsent?: string[];
  /** An app's request as it was sent. */
  body?: Json;
  /** What the provider sent back to an app. */
  reply?: WholeReply;
  /** What the script asked in rehearsal, where that differs: a built-in helper's own wording, say. */
  asked?: { prompt: string; model?: string };
  /** What a checkpoint offered. */
  question?: Pick<CheckpointOptions, "kind" | "choices">;
  /** AgentPrism's identity of the call. Absent when it depends on the run's folder. */
  hash?: string;
  /** Which of the run's requests with this prompt and schema it is, from 0. */
  occurrence: number;
  /** How often the run is known to allow a failed attempt to be repeated. Default 0. */
  retries?: number;
  outcome: "result" | "null" | "error";
  /** The reference answer, when `outcome` is `result`. */
  result?: Json;
  /** Set for a nested call of which the recording holds only the cost and the start of the answer. */
  answerLost?: boolean;
  /** Set if `result` was given to an earlier form of the request, and kept when a changed script was accepted. */
  carriedOver?: boolean;
  error?: RecordedError;
  attempts?: number;
  usage?: Usage;
  /** What AgentPrism recorded, where that covers only the last request and `usage` therefore leaves it out. */
  partialUsage?: Usage;
  durationMs?: number;
  backend?: string;
  modelResolved?: string;
  /** Without the backend's own tool for structured output. Absent when the runner reported no history. */
  tools?: ToolUse[];
  /** Set if it is tried in a copy although it used no tool, since its stored answers were. */
  inCopy?: boolean;
  /** Whether it changed files. */
  wrote?: boolean;
  /** Whether it changed files in a worktree of its own: a writing step, on which no later call depends. */
  wroteInWorktree?: boolean;
  /** The order in which the run's calls finished, from 1. */
  settled: number;
}

/** What the run of an app holds beside its steps. */
export interface AppRecord {
  /** Absent for a function. */
  command?: string[];
  /** The replies to calls that are no step, such as those for embeddings, by the keys of their requests. */
  others: { key: string; call: string; reply: Json }[];
}

/** A completed run in portable form: its folder is a placeholder everywhere. */
export interface Baseline {
  format: 1 | 2 | 3;
  /** The script's `meta.name`. */
  workflow: string;
  /** AgentPrism's run id, or a digest of the content. */
  id: string;
  /** When the run started, in ISO 8601. It tells today's script and models from earlier ones. */
  recordedAt?: string;
  /** Absent for an app, and for a trace, whose calls can only be tried one by one. */
  script?: string;
  app?: AppRecord;
  args?: Json;
  /** The metadata and tags of a trace that many runs may share. A tag is `"tag:name": true`. No model is sent them. */
  attributes?: Record<string, string | number | boolean>;
  result: Json;
  /** The repository's state at the start; absent outside git. */
  git?: GitState;
  /** Its files from call to call. Format 2. */
  files?: FileHistory;
  /** Why they could not be recorded. */
  filesLost?: string;
  routing?: Routing;
  /** The scripts that `workflow(name)` can run, by name. */
  workflows?: Record<string, string>;
  /** The run's limits, where it set any. */
  limits?: { concurrency?: number; agentRetries?: number; maxAgents?: number };
  /** Why the script cannot be rerun whole, and what to do about it. */
  unreplayable?: string;
  calls: BaselineCall[];
}
