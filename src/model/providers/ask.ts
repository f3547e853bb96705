import { setTimeout as sleep } from "node:timers/promises";
import { WorkflowError } from "../../data/errors.js";
import { believable } from "./billing.js";
import type { Concession } from "./concessions.js";
import { exchange } from "./exchange.js";
import { readFault } from "./faults.js";
import { type Prepared, prepare } from "./prepare.js";
import type { Answer, Call } from "./provider.js";
import { asWritten } from "./verbatim.js";

/** An answer, and the form of the request that got it. */
interface AnswerWithForm {
  answer: Answer & { model?: string };
  prepared: Prepared;
  conceded: Concession[];
}

/**
 * Sends a call until the model has answered or `timeoutMs` is over. It waits out faults that pass, and leaves out what
 * the server refuses, starting without `known`.
 */
export async function ask(call: Call, known: Concession[], timeoutMs: number): Promise<AnswerWithForm> {
  const { provider, endpoint, model, request, options } = call;
  const { maxRetries = 4 } = options;
  const conceded = [...known];
  const deadline = Date.now() + timeoutMs;
  const limit = new AbortController();
  const timer = setTimeout(() => {
    const message = `${endpoint.url.host} did not answer for "${model}" within the limit of ${timeoutMs} ms. Raise timeoutMs of ${provider.name}Runner.`;
    limit.abort(new WorkflowError(message, "AGENT_TIMEOUT", { recoverable: true, details: { mayBeBilled: true } }));
  }, timeoutMs);
  const signal = request.signal ? AbortSignal.any([request.signal, limit.signal]) : limit.signal;
  try {
    for (let retries = 0; ; ) {
      signal.throwIfAborted();
      const prepared = request.verbatim ? asWritten(call, request.verbatim) : prepare(call, conceded);
      const outcome = await exchange(prepared, call, signal);
      if (outcome.kind === "reply") {
        const { reply } = outcome;
        const isGiven =
          reply.ending !== "error" && reply.ending !== "refused" && reply.text.length + reply.calls.length > 0;
        if (reply.usage) request.onUsage?.(believable(reply.usage, isGiven));
        if (reply.ending !== "error") return { answer: reply, prepared, conceded };
      }
      signal.throwIfAborted();
      const fault = readFault(outcome, call, prepared.negotiable);
      if (fault.next === "concede") {
        conceded.push(fault.concession);
        continue;
      }
      if (fault.next === "fail" || retries >= maxRetries) throw fault.error;
      const waitMs = Math.max(fault.retryAfterMs, Math.min(500 * 2 ** retries++, 8000) * (1 - Math.random() / 4));
      if (Date.now() + waitMs >= deadline) {
        fault.error.message += ` A retry in ${Math.ceil(waitMs / 1000)} s would pass the limit (timeoutMs: ${timeoutMs}).`;
        throw fault.error;
      }
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      if (fault.mayBeBilled) await request.beforeResend?.();
    }
  } finally {
    clearTimeout(timer);
  }
}
