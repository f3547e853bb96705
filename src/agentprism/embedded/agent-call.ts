import { WorkflowError } from "../../data/errors.js";
import { untilAborted, usable } from "../../model/calls/observe-call.js";
import { recordedError, runnerFailure } from "../../model/calls/runner-failure.js";
import { addUsage, isUsage, NO_USAGE } from "../../model/money/usage.js";
import type { RunOptions, Usage } from "../../model/runner.js";
import { type AgentOptions, agentRequest, unknownOptionsOf } from "./agent-request.js";
import { type OpenCall, openCall, type RunState, type Scope } from "./run-state.js";

const MAX_RETRIES = 3;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The script's `agent()`. A recoverable failure is retried and then gives `null`; any other rejects. */
export async function callAgent(scope: Scope, prompt: string, given: AgentOptions = {}): Promise<unknown> {
  const { run } = scope;
  const { exec = {} } = run.options;
  const { options, ...identity } = agentRequest(scope, prompt, given);
  const call = openCall(scope, { kind: "agent", label: options.label, modelRequested: options.model, ...identity });
  const { index: callIndex, hash: callHash, path: callPath, inputsHash: callInputsHash } = call.row;
  const request = { ...options, runId: scope.id, callIndex, callHash, callPath, callInputsHash };
  const unknown = unknownOptionsOf(given);
  if (unknown) run.options.onUnknownOptions?.(unknown, request);
  const retries = Math.min(Math.floor(given.retries ?? exec.agentRetries ?? 0) || 0, MAX_RETRIES);
  const timeoutMs = Math.min(given.timeoutMs ?? Infinity, exec.agentTimeoutMs ?? Infinity);

  return run.limit(async () => {
    for (let attempts = 1; ; attempts++) {
      call.signal.throwIfAborted();
      call.row.attempts = attempts;
      try {
        const result = await attempt(run, call, prompt, request, timeoutMs);
        call.settle({ outcome: "result", origin: "runner" });
        return result;
      } catch (thrown) {
        const error = runnerFailure(thrown);
        if (error.recoverable && attempts <= retries) continue;
        call.settle({ outcome: error.recoverable ? "null" : "error", origin: "runner", error: recordedError(error) });
        if (error.recoverable) return null;
        throw error;
      }
    }
  });
}

async function attempt(
  run: RunState,
  call: OpenCall,
  prompt: string,
  request: RunOptions,
  timeoutMs: number,
): Promise<unknown> {
  const { row } = call;
  const controller = new AbortController();
  const { signal } = controller;
  const interrupt = (): void => controller.abort(call.signal.reason);
  const expire = (): void => {
    const message = `Agent "${row.label}" timed out after ${timeoutMs} ms.`;
    controller.abort(new WorkflowError(message, "AGENT_TIMEOUT", { recoverable: true }));
  };
  const timer = timeoutMs <= LONGEST_TIMER_MS ? setTimeout(expire, timeoutMs) : undefined;
  call.signal.addEventListener("abort", interrupt);

  let usage: Usage | undefined;
  let result: unknown;
  const reported: Partial<typeof row> = {};
  try {
    const answer = run.options.runner.run(prompt, {
      ...request,
      signal,
      onUsage: (report) => {
        if (isUsage(report)) usage = { ...report };
      },
      onModelResolved: (id) => {
        reported.modelResolved = id;
      },
      onModelFallback: () => {
        reported.modelFallback = true;
      },
      onSessionOpen: (session) => {
        reported.backendId = session.backendId;
      },
      onHistory: () => {},
      onAnswered: () => clearTimeout(timer),
    });
    result = usable(await untilAborted(signal, () => answer), request);
    return result;
  } finally {
    clearTimeout(timer);
    call.signal.removeEventListener("abort", interrupt);
    const total = usage?.total || estimateTokens(result ?? "") + estimateTokens(prompt);
    Object.assign(row, reported, { budgetDebit: (row.budgetDebit ?? 0) + total });
    if (usage) row.usage = addUsage(row.usage ?? NO_USAGE, usage);
    run.usage = addUsage(run.usage, { ...(usage ?? NO_USAGE), total });
  }
}

function estimateTokens(value: unknown): number {
  return Math.ceil(JSON.stringify(value ?? "").length / 4);
}
