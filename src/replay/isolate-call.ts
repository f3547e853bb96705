import type { BaselineCall } from "../baseline/baseline.js";
import { addAttempt, type RunCall, startCall } from "../baseline/run-call.js";
import { toLocal } from "../data/folder.js";
import { type CallAttempt, observeCall } from "../model/calls/observe-call.js";
import { type AgentRunner, profileOf, type RunOptions } from "../model/runner.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Candidate, type ModelMap, requestFor } from "./candidate.js";
import { whyUnsendable } from "./obstacles.js";
import { invalidTarget } from "./targets.js";

/** Who answers live calls, and where. */
export interface LiveSetting {
  runner: AgentRunner;
  /** The working folder that the runner gets. */
  cwd: string;
  /** The workspace at `cwd`. With it, a rerun serves unchanged calls that wrote, and makes their changes again. */
  files?: Pick<Workspace, "serve">;
  models?: ModelMap;
  signal?: AbortSignal;
}

/** Sends one recorded call's exact request to a candidate, and retries as the recorded run would have. */
export async function isolateCall(
  recorded: BaselineCall,
  candidate: Candidate,
  setting: LiveSetting,
): Promise<RunCall> {
  const call = isolatedCall(recorded, candidate, setting);
  do await attemptCall(call, setting, { callIndex: recorded.index, callHash: recorded.hash, signal: setting.signal });
  while (call.outcome === "null" && (call.attempts ?? 0) <= (recorded.retries ?? 0) && !setting.signal?.aborted);
  return call;
}

/** A recorded call as a candidate is about to get it. Throws if it cannot be sent. */
export function isolatedCall(
  recorded: BaselineCall,
  candidate: Candidate,
  { runner, models }: Pick<LiveSetting, "runner" | "models">,
): RunCall {
  const request = requestFor(recorded, candidate, models);
  const obstacle = recorded.untestable ?? whyUnsendable([recorded], runner, request.options.model);
  if (obstacle) throw invalidTarget("untestable", `"${recorded.label}" cannot be tested: ${obstacle}`);
  return { ...startCall(recorded.index, request, recorded.occurrence), step: recorded.step, phase: recorded.phase };
}

/** Makes one more attempt at a live call. `identity` adds to its request what is no part of it, such as a signal. */
export async function attemptCall(
  call: RunCall,
  { runner, cwd }: LiveSetting,
  identity: RunOptions,
): Promise<CallAttempt> {
  const { prompt, options } = toLocal({ prompt: call.prompt, options: call.options }, cwd);
  const which = { occurrence: call.occurrence, retry: call.attempts };
  const attempt = await observeCall(runner, prompt, { cwd, ...options, ...identity, ...which });
  addAttempt(call, attempt, cwd);
  if (attempt.logprobs) call.logprobs = attempt.logprobs;
  if (options.settings && !profileOf(runner, options.model).conversations) call.leftOut = Object.keys(options.settings);
  return attempt;
}
