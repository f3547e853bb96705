import { randomUUID } from "node:crypto";
import { beforeEach, type TestContext } from "vitest";
import type { Observed } from "../../agents/observed.js";
import { errorCode, errorMessage } from "../../data/errors.js";
import type { Budget, Settle } from "../../model/money/budget.js";

type Test = TestContext["task"];

/** The wait for room is no part of a trial's time. */
const NO_TIME_LIMIT = 0;

/**
 * Has each trial of the suite that is being declared wait for room in the budget, or be skipped if there is none. It
 * makes the function that settles a trial's run at its cost.
 */
export function payForRuns(
  budget: Budget,
  isPaidFor: (agent: string) => boolean,
): (test: Test, observed: Observed, cost: number | null) => number | null {
  const open = new Map<Test, Settle>();
  const settle = (test: Test, cost: Parameters<Settle>[0]): void => {
    open.get(test)?.(cost);
    open.delete(test);
  };

  beforeEach(async ({ task, signal, skip, onTestFinished }) => {
    const meta = task.meta.agentprismEvals;
    const agent = meta?.agentTrial?.agent;
    if (!meta || agent === undefined || !isPaidFor(agent)) return;
    try {
      open.set(task, await budget.reserve({ model: agent, step: "", usd: null, priced: false, signal }));
    } catch (error) {
      if (errorCode(error) !== "BUDGET_EXCEEDED") throw error;
      task.meta.agentprismEvals = { ...meta, unbought: errorMessage(error) };
      skip("the budget is used up");
    }
    // A run that threw or timed out may have been billed.
    onTestFinished(() => settle(task, null));
  }, NO_TIME_LIMIT);

  return (test, { tokens, error }, cost) => {
    if (!open.has(test)) return cost;
    // An agent that reports nothing may call no model, so the limit on calls of unknown price is not for it.
    const counted = cost ?? (tokens || error !== undefined ? null : 0);
    budget.account.add({ used: { key: randomUUID(), usd: counted ?? 0, calls: Number(counted === null) } });
    settle(test, counted);
    return cost;
  };
}
