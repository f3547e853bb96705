import type { Observed } from "../../agents/observed.js";
import type { AppContext } from "../../apps/app.js";
import { sum } from "../../data/sum.js";
import type { Budget } from "../../model/money/budget.js";
import type { Receipt } from "../../model/money/receipt.js";
import { addUsage, NO_USAGE } from "../../model/money/usage.js";
import { priceOf } from "../../study/money/pricing.js";
import { type Buying, type LiveRun, runAppLive } from "../../study/record-app.js";

/** How the calls that an agent sends through the proxy are bought and stored. */
export interface ProxyTerms extends Pick<LiveRun, "sample" | "trial"> {
  buying: Buying;
  /** Called before the first of them is bought, and at the end with their receipts. */
  byCall?(receipts: Receipt[]): void;
}

/** Runs an agent with a proxy beside it. If it uses that, its tokens and cost are those of the calls that were seen. */
export async function observeProxied(
  agent: (context: AppContext) => Promise<Observed>,
  { buying, byCall, ...run }: ProxyTerms & Pick<LiveRun, "args" | "signal">,
): Promise<Observed> {
  const reserve: Budget["reserve"] = (claim) => {
    byCall?.([]);
    return buying.budget.reserve(claim);
  };
  let running: Promise<Observed> | undefined;
  const app = async (_args: unknown, context: AppContext): Promise<void> => {
    running = agent(context);
    await running;
  };
  const paying = { ...buying, budget: { ...buying.budget, reserve } };
  const { calls, receipts, failure } = await runAppLive(
    paying,
    { app, cwd: "", timeoutMs: 0, mayCallDirectly: true },
    run,
  );
  const observed = (await running) ?? { toolCalls: [], error: failure?.message };
  if (calls.length + receipts.length === 0) return observed;
  byCall?.(receipts);
  const usage = calls.reduce((all, call) => addUsage(all, call.usage ?? NO_USAGE), NO_USAGE);
  const { cost } = priceOf(buying, calls);
  // A stored answer comes at once, and took its model longer.
  const waited = receipts.every(({ bought }) => bought) ? 0 : sum(calls.map(({ durationMs = 0 }) => durationMs));
  return {
    ...observed,
    tokens: usage.total || observed.tokens,
    usage: cost === null ? observed.usage : { ...usage, cost },
    model: observed.model ?? calls[0]?.options.model,
    latencyMs: Math.max(observed.latencyMs ?? 0, waited),
    error: failure?.message ?? observed.error,
  };
}
