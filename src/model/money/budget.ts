import { WorkflowError } from "../../data/errors.js";
import { type Account, openLedger } from "./ledger.js";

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
  /** What the call is expected to cost in USD or, if it is not `priced`, what its recorded call did. */
  estimate: number | null;
  priced: boolean;
  /** The most that it can cost, where its output is capped. */
  ceiling?: number;
  signal?: AbortSignal;
}

/** Ends a reservation: with the cost, `null` if the call was billed at an unknown one, or `"unbilled"`. */
export type Settle = (cost: number | null | "unbilled") => void;

/** Money shared by the calls of a suite, or of a whole run. */
export interface Budget extends Readonly<BudgetLimits> {
  readonly account: Account;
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

/** The limits of a run that sets none. */
export const DEFAULT_BUDGET: Readonly<BudgetLimits> = { usd: 5, calls: 2000 };

/** How often a call that waits looks whether another process has released some money. */
const LOOK_AGAIN_MS = 100;
const FLOAT_NOISE = 1e-9;
/** A step that has not shown its cost runs side by side only with this much room for each call. */
const ROOM = { afterGoodEstimates: 10, afterLowEstimates: 1000 };

/** A budget that holds under concurrency, and learns what calls cost where their estimates are too low. */
export function createBudget(limits: Partial<BudgetLimits> = {}, account: Account = openLedger().account()): Budget {
  const { usd = DEFAULT_BUDGET.usd, calls = DEFAULT_BUDGET.calls } = limits;
  for (const [name, limit] of Object.entries({ usd, calls })) {
    if (typeof limit !== "number" || !(limit >= 0)) throw new Error(`budget.${name} is ${limit}. Set it to 0 or more.`);
  }
  const models = new Map<string, Experience>();
  const waiting = new Set<() => void>();

  /** Reserves, or returns nothing if the claim must wait. */
  function admit({ model, step, estimate, priced, ceiling = 0, signal }: Claim): Settle | undefined {
    signal?.throwIfAborted();
    const seen = models.get(model) ?? { dearest: new Map(), underestimated: false, unpriced: false, probes: 0 };
    models.set(model, seen);
    const probe = !seen.dearest.has(step);
    const known = probe && seen.underestimated ? seen.dearest.values() : [seen.dearest.get(step) ?? 0];
    const expected = Math.max(estimate ?? 0, ...known);
    const counted = seen.unpriced || (!priced && seen.dearest.size === 0) ? 1 : 0;
    const { spent, held, used, stop } = account.totals();
    if (stop) throw new WorkflowError(stop.message, stop.code);
    const least = Math.max(expected, ceiling);
    // Stored answers count too, or a second run would buy what the first could not.
    const gone = Math.max(spent.usd, used.usd);
    if (gone + least > usd + FLOAT_NOISE) throw overUsd(usd, gone, least, model);
    if (counted && spent.calls + 1 > calls) throw overCalls(calls, model);

    let amount = expected;
    if (probe && seen.probes > 0) {
      if (seen.dearest.size === 0) return undefined;
      const room = seen.underestimated ? ROOM.afterLowEstimates : ROOM.afterGoodEstimates;
      amount = Math.max(expected, ...seen.dearest.values()) * room;
    } else if (probe) amount = Math.max(expected, ...seen.dearest.values());
    // A call that runs alone may use all that is left.
    amount = Math.min(Math.max(amount, ceiling), held.usd > FLOAT_NOISE ? Number.POSITIVE_INFINITY : usd - spent.usd);
    const fits = (more: 0 | 1, now: Record<"spent" | "held", BudgetLimits>): boolean =>
      now.spent.usd + now.held.usd + more * amount <= usd + FLOAT_NOISE &&
      (!counted || now.spent.calls + now.held.calls + more <= calls);
    const hold = (sign: 1 | -1, settled?: BudgetLimits): void => {
      account.add({ held: { usd: sign * amount, calls: sign * counted }, spent: settled });
      if (probe) seen.probes += sign;
    };
    if (!fits(1, { spent, held })) return undefined;
    hold(1);
    // Another process may have taken the same room at the same moment.
    if (!fits(0, account.totals())) return void hold(-1);
    return (cost) => {
      hold(-1, cost === "unbilled" ? undefined : { usd: cost ?? expected, calls: cost === null ? 1 : 0 });
      if (cost !== "unbilled") {
        seen.dearest.set(step, Math.max(cost ?? 0, seen.dearest.get(step) ?? 0));
        seen.unpriced ||= cost === null;
        seen.underestimated ||= (cost ?? 0) > 2 * (estimate ?? 0);
      }
      for (const retry of waiting) retry();
    };
  }

  const reserve = (claim: Claim): Promise<Settle> =>
    new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const retry = (): void => {
        clearTimeout(timer);
        try {
          const settle = admit(claim);
          if (!settle) {
            timer = setTimeout(retry, LOOK_AGAIN_MS * (1 + Math.random()));
            return;
          }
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

  return { usd, calls, account, reserve };
}

function overUsd(limit: number, spent: number, next: number, model: string): WorkflowError {
  const dollars = (amount: number): string => `$${Number(amount.toPrecision(3))}`;
  return new WorkflowError(
    `The budget of $${limit} is used up: its answers have cost ${dollars(spent)}, and the next call to ${model} may cost ` +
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
