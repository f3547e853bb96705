import type { RunOptions } from "../../model/runner.js";

/** How AgentPrism starts a custom backend. */
export interface CustomBackend {
  command: string;
  args?: string[];
  env?: Record<string, string>;
}

/** A `session_update` event of the ACP runner. */
export interface SessionUpdate {
  runId?: string;
  callIndex?: number;
  update: { sessionUpdate: string; toolCallId?: string; rawInput?: unknown; used?: number };
}

/** What `createAcpRunner()` returns. */
export interface AcpRunner {
  run(prompt: string, options: RunOptions): Promise<unknown>;
  on?(event: "session_update", listener: (event: SessionUpdate) => void): () => void;
  dispose(): Promise<void>;
}

/**
 * The part of `@automatalabs/workflows` 0.50 that is used. Parameters are `never` and results loose, so that the
 * package's own enums and generics fit.
 */
export interface AgentPrismSdk {
  WorkflowManager: new (
    options: never,
  ) => {
    runSync(script: string, args: unknown, exec: never): Promise<unknown>;
    dispose(): void;
  };
  runIsolation?(options: never): Promise<unknown>;
  createAcpRunner(options: never): unknown;
  resolveBackendRegistry?(backends: never): ReadonlyMap<string, CustomBackend>;
  WorkflowError: new (message: string, code: never, options: { recoverable: boolean }) => Error;
}

/** Options of `agentprism()`. */
export interface AgentPrismOptions {
  /** `"native"` isolates steps with AgentPrism's own `runIsolation`, which needs the run in the local store. */
  isolation?: "native";
  /** Approves the commands that a script's `meta.backends` would start: all, or one at a time. Default `false`. */
  allowScriptBackends?: boolean | ((backend: CustomBackend & { name: string }) => boolean | Promise<boolean>);
  /** Passed to `createAcpRunner()`. Its `backends` become model prefixes. */
  acp?: { backends?: Record<string, CustomBackend>; [option: string]: unknown };
  /** For native isolation: the folder in which the runs were recorded. Default: the current one. */
  project?: string;
  /** For native isolation: the store's root, if the runs were recorded with this option. */
  persistenceRoot?: string;
  /** For native isolation outside git: the key with which the runs were recorded. */
  environmentKey?: string;
}
