import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { beforeEach, type TestContext } from "vitest";
import type { Observed } from "../../agents/observed.js";
import { costOf } from "../../agents/run-artifacts.js";
import { errorCode, errorMessage } from "../../data/errors.js";
import type { Budget } from "../../model/money/budget.js";
import { priceList } from "../../model/money/prices.js";
import type { Receipt } from "../../model/money/receipt.js";
import { openBudget } from "../../study/context.js";
import { testFinder } from "../hooks.js";
import { runSettings } from "../run-settings.js";
import type { ProxyTerms } from "./agent-proxy.js";

type Test = TestContext["task"];

/** The two ways to settle what was reserved for a run. The first that is used counts. */
interface Pay extends Required<Pick<ProxyTerms, "byCall">> {
  /** At its cost in USD, or at `null` if that is unknown. */
  whole(observed: Pick<Observed, "tokens" | "error">, cost: number | null): void;
}

type Run = (byCall?: Pay["byCall"]) => Promise<Observed>;

/** The wait for room is no part of a trial's time. */
const NO_TIME_LIMIT = 0;

/** Vitest before 4.1.11 starts all concurrent tests at once. Those that wait for room would hold every slot, for ever. */
export function mayWaitSideBySide(): boolean {
  const { version } = createRequire(import.meta.url)("vitest/package.json");
  return version.localeCompare("4.1.11", "en", { numeric: true }) >= 0;
}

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
export function payByHand(): (signal: AbortSignal | undefined, run: Run) => Promise<Observed> {
  const testOf = testFinder();
  let budget: Budget | undefined;
  return async (signal, run) => {
    const test = testOf(signal);
    if (!test || test.meta.agentprismEvals?.agentTrial || !runSettings().ledger) return run();
    budget ??= openBudget(runSettings());
    const pay = await reserveRun(budget, "the agent", test);
    const observed = await run(pay.byCall);
    pay.whole(observed, costOf(priceList(), observed.model ?? "", observed.usage));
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
  const note = (receipts: Receipt[]): void => {
    const { entries = [], ...meta } = test.meta.agentprismEvals ?? {};
    test.meta.agentprismEvals = { ...meta, entries: [...entries, { kind: "receipts", receipts }] };
  };
  const byCall: Pay["byCall"] = (receipts) => {
    if (!isPaid) settle("unbilled");
    isPaid = true;
    if (receipts.length > 0) note(receipts);
  };
  const whole: Pay["whole"] = ({ tokens, error }, cost) => {
    if (isPaid) return;
    isPaid = true;
    // An agent that reports nothing may call no model, so the limit on calls of unknown price is not for it.
    const counted = cost ?? (tokens || error !== undefined ? null : 0);
    const [key, at, worth] = [randomUUID(), new Date().toISOString(), cost ?? 0];
    budget.account.add({ used: { key, usd: worth, calls: Number(counted === null) } });
    settle(counted);
    note([{ key, at, role: "candidate", cost, worth, bought: true }]);
  };
  // A run that threw or timed out may have been billed.
  test.context.onTestFinished(() => whole({ error: "unfinished" }, null));
  return { whole, byCall };
}
