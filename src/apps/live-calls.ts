import type { AppRecord } from "../baseline/baseline.js";
import { addAttempt, type RunCall, startCall } from "../baseline/run-call.js";
import { WorkflowError } from "../data/errors.js";
import { FOLDER } from "../data/folder.js";
import { type Json, jsonIn } from "../data/json.js";
import { type CallAttempt, observeCall } from "../model/calls/observe-call.js";
import { requestKey } from "../model/request.js";
import { type AgentRunner, profileOf } from "../model/runner.js";
import type { AppAnswerer, AppCall } from "./model-calls.js";

/** Has `runner` answer every call of a run as the app wrote it, and takes each down. */
export function liveCalls(runner: AgentRunner): AppAnswerer & { calls: RunCall[]; others: AppRecord["others"] } {
  const calls: RunCall[] = [];
  const others: AppRecord["others"] = [];
  let settled = 0;
  return {
    calls,
    others,
    async step(asked, signal) {
      const { options, occurrence, untestable, verbatim } = asked;
      const body = jsonIn(String(verbatim.body)) as Json;
      const call: RunCall = {
        ...startCall(calls.length, asked, occurrence),
        step: options.label ?? "",
        untestable,
        body,
      };
      calls.push(call);
      const attempt = await send(runner, asked, signal);
      addAttempt(call, attempt, FOLDER);
      Object.assign(call, { tools: [], settled: ++settled, leftOut: undefined });
      return { ...call, thoughts: attempt.thoughts };
    },
    async other(asked, signal) {
      const reply = await passOn(runner, asked, signal);
      others.push({ key: requestKey(asked), call: asked.options.label ?? "", reply });
      return reply;
    },
  };
}

/** The reply to a call that is no step. */
export async function passOn(runner: AgentRunner, asked: AppCall, signal: AbortSignal): Promise<Json> {
  const attempt = await send(runner, asked, signal);
  if ("error" in attempt) throw attempt.error;
  return attempt.reply?.body ?? null;
}

function send(runner: AgentRunner, asked: AppCall, signal: AbortSignal): Promise<CallAttempt> {
  const { prompt, options, occurrence, untestable, verbatim } = asked;
  const { protocol, conversations, problem } = profileOf(runner, options.model);
  const isPlain = verbatim.api && !untestable && (conversations || !(options.messages ?? options.tools));
  if (protocol !== verbatim.protocol && !isPlain && !problem) {
    const message = `The runner of ${options.model} cannot send all of "${options.label}". Use ${verbatim.protocol}Runner for it.`;
    throw new WorkflowError(message, "AGENT_EXECUTION_ERROR");
  }
  return observeCall(runner, prompt, { ...options, occurrence, verbatim, signal });
}
