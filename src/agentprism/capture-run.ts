import { resolve } from "node:path";
import { addAttempt, checkpointCall, type RunCall, startCall } from "../baseline/run-call.js";
import type { CheckpointOptions } from "../baseline/run-settings.js";
import { toPortable } from "../data/folder.js";
import type { Json } from "../data/json.js";
import { answerOf, observeCall } from "../model/calls/observe-call.js";
import { recordedError, scriptFailure } from "../model/calls/runner-failure.js";
import { callId, occurrenceCounter, portableRequest } from "../model/request.js";
import { profileOf, type RunOptions } from "../model/runner.js";
import { headlessReply } from "./embedded/checkpoint.js";
import { embeddedEngine } from "./embedded/run-workflow.js";
import type { Engine, WorkflowOptions, WorkflowRun } from "./engine.js";

/** How to run a script. */
export interface CaptureOptions extends WorkflowOptions {
  /** Default: the embedded engine. */
  engine?: Engine;
}

/** Runs a script and takes down each of its calls whole, those of nested workflows included. */
export async function captureRun(
  script: string,
  { engine = embeddedEngine, runner, ...options }: CaptureOptions,
): Promise<{ run: WorkflowRun; calls: RunCall[]; byId: Map<string, RunCall> }> {
  const cwd = resolve(options.cwd ?? "");
  const calls: RunCall[] = [];
  const byId = new Map<string, RunCall>();
  const occurrenceOf = occurrenceCounter();
  let settled = 0;

  const run = async (prompt: string, asked: RunOptions): Promise<unknown> => {
    let call = byId.get(callId(asked));
    if (!call) {
      const request = portableRequest(prompt, asked, cwd);
      call = startCall(calls.length, request, occurrenceOf(request.prompt, request.options.schema));
      if (request.prompt === prompt) call.hash = asked.callHash;
      calls.push(call);
      byId.set(callId(asked), call);
    }
    const attempt = await observeCall(runner, prompt, { ...asked, occurrence: call.occurrence, retry: call.attempts });
    addAttempt(call, attempt, cwd);
    if (!profileOf(runner, asked.model).tools) call.tools ??= [];
    call.settled = ++settled;
    return answerOf(attempt);
  };

  const confirm = async (text: string, question: CheckpointOptions): Promise<unknown> => {
    const call = checkpointCall(calls.length, toPortable(text, cwd), toPortable(question, cwd), null);
    calls.push(call);
    try {
      const answer = await (options.exec?.confirm ?? headlessReply)(text, question);
      call.result = toPortable(answer as Json, cwd);
      return answer;
    } catch (error) {
      Object.assign(call, { outcome: "error", result: undefined, error: recordedError(scriptFailure(error)) });
      throw error;
    } finally {
      call.settled = ++settled;
    }
  };

  const ended = await engine.run(script, { ...options, cwd, runner: { run }, exec: { ...options.exec, confirm } });
  for (const { index, phase, isolation } of ended.calls) {
    const call = byId.get(callId({ runId: ended.runId, callIndex: index }));
    if (call) call.phase = phase;
    if (call?.wrote && isolation) Object.assign(call, { wrote: undefined, wroteInWorktree: true });
  }
  return { run: ended, calls, byId };
}
