import type { LimitFunction } from "p-limit";
import type { AgentDefinition } from "../../baseline/run-settings.js";
import type { ScriptMeta } from "../../baseline/script.js";
import { WorkflowError } from "../../data/errors.js";
import { recordedError } from "../../model/calls/runner-failure.js";
import type { Usage } from "../../model/runner.js";
import type { CallRecord, WorkflowOptions } from "../engine.js";
import type { Supervisor } from "./supervisor.js";

/** What a script shares with the workflows that it calls. */
export interface RunState {
  readonly options: WorkflowOptions;
  readonly cwd: string;
  /** Hashed, and never handed to a runner: starting one takes an approval. */
  readonly backends: ScriptMeta["backends"];
  readonly supervisor: Supervisor;
  readonly limit: LimitFunction;
  tiers: Record<string, string> | undefined;
  agents: Record<string, AgentDefinition> | undefined;
  callCount: number;
  childCount: number;
  childRunning: boolean;
  usage: Usage;
}

/** One script's part of a run. */
export interface Scope {
  readonly id: string;
  readonly run: RunState;
  readonly meta: ScriptMeta;
  /** In settlement order. */
  readonly calls: CallRecord[];
  nextIndex: number;
  phase: string | undefined;
  callPath(): string | undefined;
}

/** A call that has its index and has not settled. */
export interface OpenCall {
  readonly row: CallRecord;
  /** Aborted if the run ends first. */
  readonly signal: AbortSignal;
  settle(outcome: Pick<CallRecord, "outcome" | "origin" | "error">): void;
}

/** Gives a call its index and path. It must be called synchronously from the script's own call. */
export function openCall(scope: Scope, identity: Omit<CallRecord, "index" | "outcome" | "origin">): OpenCall {
  const { run } = scope;
  const maxAgents = run.options.exec?.maxAgents ?? 1000;
  if (run.callCount >= maxAgents) {
    throw new WorkflowError(
      `The run has reached its limit of ${maxAgents} calls. Make fewer, or raise exec.maxAgents.`,
      "AGENT_LIMIT_EXCEEDED",
    );
  }
  const controller = new AbortController();
  const close = run.supervisor.open(() => {
    const error = new WorkflowError("The run ended before this call did.", "WORKFLOW_ABORTED", { recoverable: true });
    settle({ outcome: "error", origin: "engine", error: recordedError(error) });
    controller.abort(error);
  });
  run.callCount++;
  const index = scope.nextIndex++;
  const row: CallRecord = {
    index,
    ...identity,
    path: scope.callPath(),
    scope: scope.id,
    outcome: "error",
    origin: "engine",
  };
  const settle: OpenCall["settle"] = (outcome) => {
    if (controller.signal.aborted) return;
    scope.calls.push(withoutUnset({ ...row, ...outcome, settlementOrdinal: scope.calls.length + 1 }));
    close();
  };
  return { row, signal: controller.signal, settle };
}

/** `value` without the keys that hold `undefined`. */
export function withoutUnset<T extends object>(value: T): T {
  const kept = {} as T;
  for (const key in value) if (value[key] !== undefined) kept[key] = value[key];
  return kept;
}
