import { randomUUID } from "node:crypto";
import { beforeEach, type TestContext } from "vitest";
import type { Observed } from "../../agents/observed.js";
import { costOf } from "../../agents/run-artifacts.js";
import { errorCode, errorMessage } from "../../data/errors.js";
import type { Budget } from "../../model/money/budget.js";
import { priceList } from "../../model/money/prices.js";
import { openBudget } from "../../study/context.js";
import { testFinder } from "../hooks.js";
import { runSettings } from "../run-settings.js";

type Test = TestContext["task"];

/** Settles a run at its cost in USD, or at `null` if that is unknown. */
type Pay = (observed: Pick<Observed, "tokens" | "error">, cost: number | null) => void;

/** The wait for room is no part of a trial's time. */
const NO_TIME_LIMIT = 0;

/** Has each trial of the `describeAgent` that is being declared wait for room in the budget, or be skipped if there is none. */
export function payForTrials(budget: Budget, isPaidFor: (agent: string) => boolean): Map<Test, Pay> {
  const open = new Map<Test, Pay>();
  beforeEach(async ({ task, skip }) => {
    const meta = task.meta.agentprismEvals;
    const agent = meta?.agentTrial?.agent;
    if (agent === undefined || !isPaidFor(agent)) return;
    try {
      open.set(task, await reserveRun(budget, agent, task));
    } catch (error) {
      if (errorCode(error) !== "BUDGET_EXCEEDED") throw error;
      task.meta.agentprismEvals = { ...meta, unbought: errorMessage(error) };
      skip("the budget is used up");
    }
  }, NO_TIME_LIMIT);
  return open;
}

/** Makes the function through which an agent's harness runs on the run's budget, in an eval that is written by hand. */
export function payByHand(): (signal: AbortSignal | undefined, run: () => Promise<Observed>) => Promise<Observed> {
  const testOf = testFinder();
  let budget: Budget | undefined;
  return async (signal, run) => {
    const test = testOf(signal);
    if (!test || test.meta.agentprismEvals?.agentTrial || !runSettings().ledger) return run();
    budget ??= openBudget(runSettings());
    const pay = await reserveRun(budget, "the agent", test);
    const observed = await run();
    pay(observed, costOf(priceList(), observed.model ?? "", observed.usage));
    return observed;
  };
}

/** Waits for room for one run, which counts like a candidate's answer and leaves its receipt with `test`. */
async function reserveRun(budget: Budget, agent: string, test: Test): Promise<Pay> {
  const settle = await budget.reserve({
    model: agent,
    step: "",
    usd: null,
    priced: false,
    signal: test.context.signal,
  });
  let isPaid = false;
  const pay: Pay = ({ tokens, error }, cost) => {
    if (isPaid) return;
    isPaid = true;
    // An agent that reports nothing may call no model, so the limit on calls of unknown price is not for it.
    const counted = cost ?? (tokens || error !== undefined ? null : 0);
    const [key, at, worth] = [randomUUID(), new Date().toISOString(), cost ?? 0];
    budget.account.add({ used: { key, usd: worth, calls: Number(counted === null) } });
    settle(counted);
    const { entries = [], ...meta } = test.meta.agentprismEvals ?? {};
    const receipts = [{ key, at, role: "candidate" as const, cost, worth, bought: true }];
    test.meta.agentprismEvals = { ...meta, entries: [...entries, { kind: "receipts", receipts }] };
  };
  // A run that threw or timed out may have been billed.
  test.context.onTestFinished(() => pay({ error: "unfinished" }, null));
  return pay;
}
