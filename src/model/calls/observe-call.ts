import { WorkflowError } from "../../data/errors.js";
import type { Json } from "../../data/json.js";
import { jsonCopy } from "../../data/json-copy.js";
import type { AgentRunner, RunOptions } from "../runner.js";
import { type CallFacts, callModel, reportTo } from "./call-facts.js";
import { runnerFailure } from "./runner-failure.js";

/** How one attempt at a call ended, and what its runner reported. */
export type CallAttempt = CallFacts & ({ result: Json } | { error: WorkflowError });

/** Makes one attempt and judges it as the engine would. It never rejects, and ends when `options.signal` aborts. */
export async function observeCall(runner: AgentRunner, prompt: string, options: RunOptions): Promise<CallAttempt> {
  const run: AgentRunner["run"] = async (text, request) =>
    usable(await untilAborted(options.signal, () => runner.run(text, request)), options);
  const reply = await callModel({ run }, prompt, options);
  reportTo(options, reply);
  return "thrown" in reply
    ? { ...reply, error: runnerFailure(reply.thrown) }
    : { ...reply, result: reply.answer as Json };
}

/** The answer of an attempt, or its error, thrown. */
export function answerOf(attempt: CallAttempt): Json {
  if ("error" in attempt) throw attempt.error;
  return attempt.result;
}

/** Settles as `work` does, or rejects as soon as `signal` aborts, whether or not `work` heeds it. */
export async function untilAborted<T>(signal: AbortSignal | undefined, work: () => T | Promise<T>): Promise<T> {
  signal?.throwIfAborted();
  let stop = (): void => {};
  const stopped = new Promise<never>((_, reject) => {
    stop = () => reject(signal?.reason);
  });
  signal?.addEventListener("abort", stop);
  try {
    return await Promise.race([work(), stopped]);
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}

/** An answer as the script gets it. Throws if it is blank text, or no JSON. */
export function usable(answer: unknown, { label, schema }: RunOptions): Json {
  const result = jsonCopy(answer, `Agent "${label}"`) as Json;
  if (schema || typeof result !== "string" || result.trim()) return result;
  throw new WorkflowError(`Agent "${label}" gave an empty answer.`, "AGENT_EMPTY_OUTPUT", { recoverable: true });
}
