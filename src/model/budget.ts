import { errorCode, isAnswerFault, WorkflowError } from "../data/errors.js";
import { stepNames } from "./label.js";
import type { PriceList } from "./prices.js";
import { type AgentRunner, profileOf, type RunOptions, type Usage } from "./runner.js";

/** The most that may be spent. */
export interface BudgetLimits {
  /** Default 5. */
  usd: number;
  /** Calls of unknown price. Default 2,000. */
  calls: number;
}

/** A call that asks for room in a budget. */
interface Claim {
  model: string;
  step: string;
  estimate: number | null;
  signal: AbortSignal | undefined;
}

/** Ends a reservation: with the cost, `null` if the call was billed at an unknown one, or `"unbilled"`. */
type Settle = (cost: number | null | "unbilled") => void;

/** Money shared by the calls of a suite. */
export interface Budget extends Readonly<BudgetLimits> {
  /** What has been settled so far. */
  readonly spent: Readonly<BudgetLimits>;
  /** Waits for room, or throws `BUDGET_EXCEEDED` once there can be none. */
  reserve(claim: Claim): Promise<Settle>;
}

/** What the settled calls of one model have shown. */
interface Experience {
  /** By step, the cost of the dearest call. */
  dearest: Map<string, number>;
  underestimated: boolean;
  unpriced: boolean;
  /** Calls in flight whose step has not shown its cost yet. */
  probes: number;
}

const FLOAT_NOISE = 1e-9;
/** A step that has not shown its cost runs side by side only with this much room for each call. */
const ROOM = { afterGoodEstimates: 10, afterLowEstimates: 1000 };

/** A budget that holds under concurrency, and learns what calls cost where their estimates are too low. */
export function createBudget({ usd = 5, calls = 2000 }: Partial<BudgetLimits> = {}): Budget {
  for (const [name, limit] of Object.entries({ usd, calls })) {
    if (typeof limit !== "number" || !(limit >= 0)) throw new Error(`budget.${name} is ${limit}. Set it to 0 or more.`);
  }
  const spent = { usd: 0, calls: 0 };
  const held = { usd: 0, calls: 0, count: 0 };
  const models = new Map<string, Experience>();
  const waiting = new Set<() => void>();
  const fits = (amount: number): boolean => spent.usd + amount <= usd + FLOAT_NOISE;

  /** Reserves, or returns nothing if the claim must wait. */
  function admit({ model, step, estimate, signal }: Claim): Settle | undefined {
    signal?.throwIfAborted();
    const seen = models.get(model) ?? { dearest: new Map(), underestimated: false, unpriced: false, probes: 0 };
    models.set(model, seen);
    const probe = !seen.dearest.has(step);
    const known = probe && seen.underestimated ? seen.dearest.values() : [seen.dearest.get(step) ?? 0];
    const expected = Math.max(estimate ?? 0, ...known);
    const counted = seen.unpriced || (estimate === null && seen.dearest.size === 0) ? 1 : 0;
    if (!fits(expected)) throw overUsd(usd, spent.usd, expected, model);
    if (counted && spent.calls + 1 > calls) throw overCalls(calls, model);

    let amount = expected;
    if (probe && seen.probes > 0) {
      if (seen.dearest.size === 0) return undefined;
      const room = seen.underestimated ? ROOM.afterLowEstimates : ROOM.afterGoodEstimates;
      amount = Math.max(expected, ...seen.dearest.values()) * room;
    } else if (probe) amount = Math.max(expected, ...seen.dearest.values());
    if (held.count > 0 && (!fits(held.usd + amount) || (counted && spent.calls + held.calls + 1 > calls))) {
      return undefined;
    }

    const hold = (sign: 1 | -1): void => {
      held.usd += sign * amount;
      held.calls += sign * counted;
      held.count += sign;
      if (probe) seen.probes += sign;
    };
    hold(1);
    return (cost) => {
      hold(-1);
      if (cost !== "unbilled") {
        spent.usd += cost ?? expected;
        if (cost === null) spent.calls++;
        seen.dearest.set(step, Math.max(cost ?? 0, seen.dearest.get(step) ?? 0));
        seen.unpriced ||= cost === null;
        seen.underestimated ||= (cost ?? 0) > 2 * (estimate ?? 0);
      }
      for (const retry of waiting) retry();
    };
  }

  const reserve = (claim: Claim): Promise<Settle> =>
    new Promise((resolve, reject) => {
      const retry = (): void => {
        try {
          const settle = admit(claim);
          if (!settle) return;
          resolve(settle);
        } catch (error) {
          reject(error);
        }
        waiting.delete(retry);
        claim.signal?.removeEventListener("abort", retry);
      };
      waiting.add(retry);
      retry();
      if (waiting.has(retry)) claim.signal?.addEventListener("abort", retry);
    });

  return { usd, calls, spent, reserve };
}

/** Options of `budgeted`. */
export interface BudgetedOptions {
  budget: Budget;
  prices: PriceList;
  /** What a call is expected to cost in USD; `null` is unknown. */
  estimate(prompt: string, options: RunOptions): number | null;
}

/** `inner`, with each call's cost reserved before it is sent and settled after, whether or not it succeeds. */
export function budgeted(inner: AgentRunner, { budget, prices, estimate }: BudgetedOptions): AgentRunner {
  return {
    profile: (model) => profileOf(inner, model),
    async run(prompt, options) {
      const { model = "", label = "", signal } = options;
      const step = stepNames(label).stem;
      const settle = await budget.reserve({ model, step, estimate: estimate(prompt, options), signal });
      let usage: Usage | undefined;
      let billed = true;
      const onUsage = (reported: Usage): void => {
        usage = reported;
        options.onUsage?.(reported);
      };
      try {
        return await inner.run(prompt, { ...options, onUsage });
      } catch (error) {
        billed = mayBeBilled(errorCode(error)) || signal?.aborted === true;
        throw error;
      } finally {
        const cost = prices.cost(options.model, usage);
        settle(cost ?? (billed || usage?.total ? null : "unbilled"));
      }
    },
  };
}

/** A model that answered badly, or was cut off while it worked, is paid for even if no usage came back. */
function mayBeBilled(code: string | undefined): boolean {
  return isAnswerFault(code) || code?.includes("TIMEOUT") === true;
}

function overUsd(limit: number, spent: number, next: number, model: string): WorkflowError {
  const dollars = (amount: number): string => `$${Number(amount.toPrecision(3))}`;
  return new WorkflowError(
    `The budget of $${limit} is used up: ${dollars(spent)} is spent, and the next call to ${model} may cost ` +
      `${dollars(next)}. Raise \`budget.usd\` and run again: stored answers are not bought twice.`,
    "BUDGET_EXCEEDED",
  );
}

function overCalls(limit: number, model: string): WorkflowError {
  return new WorkflowError(
    `The budget of ${limit} calls of unknown price is used up. Give ${model} a price in \`prices\`, or raise ` +
      "`budget.calls`, and run again: stored answers are not bought twice.",
    "BUDGET_EXCEEDED",
  );
}
