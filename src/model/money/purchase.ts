import { CHECKOUT_CHANGED, errorCode, errorMessage, isAnswerFault } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import { callModel, type Reply } from "../calls/call-facts.js";
import { stepNames } from "../label.js";
import { type AgentRunner, profileOf, type RunOptions, type Usage } from "../runner.js";
import type { Budget, EndReservation, Estimate } from "./budget.js";
import type { PriceList } from "./prices.js";

/** How calls are paid for. */
export interface Payment {
  budget: Budget;
  prices: PriceList;
  estimate(prompt: string, options: RunOptions): Estimate;
  /** Is told how long a call has waited for room in the budget. */
  onWaited?(ms: number): void;
}

interface PurchaseOptions extends Payment {
  /** Puts the runner where it is to work. Time spent in that is no part of the call's duration. */
  wrap(runner: AgentRunner): AgentRunner;
  /** Throws if the call must not be sent after all. */
  beforeSending(): void;
  /** Called for each request that may have been billed and gave no answer. */
  onLost(usage?: Usage): void;
}

/** Makes one model call, with its cost reserved before it is sent and settled after, whether or not it succeeds. */
export async function purchase(
  runner: AgentRunner,
  prompt: string,
  options: RunOptions,
  { budget, prices, estimate, wrap, beforeSending, onLost, onWaited }: PurchaseOptions,
): Promise<Reply> {
  const { model = "", label = "", signal } = options;
  const claim = { ...estimate(prompt, options), model, step: stepNames(label).stem, signal };
  const reserve = async (): Promise<EndReservation> => {
    const asked = performance.now();
    const reserved = await budget.reserve(claim);
    onWaited?.(performance.now() - asked);
    return reserved;
  };
  let settle = (await reserve()) as EndReservation | undefined;
  let sent = false;

  const beforeResend = async (): Promise<void> => {
    settle?.(null);
    settle = undefined;
    onLost();
    settle = await reserve();
  };
  const timed: AgentRunner = {
    profile: (spec) => profileOf(runner, spec),
    async run(text, request) {
      signal?.throwIfAborted();
      beforeSending();
      sent = true;
      const start = performance.now();
      try {
        // A copy of the request would read its `cwd`, and so have the trial's files written for nothing.
        return await runner.run(text, request);
      } finally {
        request.onDuration?.(Math.round(performance.now() - start));
      }
    },
  };
  const reply = await callModel(wrap(timed), prompt, { ...options, beforeResend });
  const isLost = "thrown" in reply && !isAnswerFault(errorCode(reply.thrown));
  const isBilled = !isLost || (sent && (Boolean(reply.usage?.total) || signal?.aborted || mayBeBilled(reply.thrown)));
  const cost = prices.ofCall(options.model, reply, new Date()) ?? (isBilled ? null : "unbilled");
  if (settle && isLost && cost !== "unbilled") onLost(reply.usage);
  if (isLost && errorCode(reply.thrown) === CHECKOUT_CHANGED) {
    budget.account.add({ stop: { code: CHECKOUT_CHANGED, message: errorMessage(reply.thrown), recoverable: false } });
  }
  settle?.(cost, { isReported: Boolean(reply.usage?.cost) });
  return reply;
}

/** A model that was cut off while it worked is paid for even if no usage came back. */
function mayBeBilled(error: unknown): boolean {
  const { details } = isRecord(error) ? error : {};
  return errorCode(error) === "AGENT_TIMEOUT" || (isRecord(details) && details.mayBeBilled === true);
}
