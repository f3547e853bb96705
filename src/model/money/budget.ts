import { WorkflowError } from "../../data/errors.js";
import { type Account, openLedger } from "./ledger.js";

/** The most that may be spent. */
export interface BudgetLimits {
  /** Default 5. */
  usd: number;
  /** Calls of unknown price. Default 2,000. */
  calls: number;
}

/** What a call is expected to cost, in USD. */
export interface Estimate {
  /** If the call is not `priced`, it is what its recorded call cost, or `null`. */
  usd: number | null;
  priced: boolean;
  /** What a long answer would cost, where its output is capped. The call does not start without room for that. */
  ceiling?: number;
  /** What the longest answer would cost, if that is more. Without either, nothing bounds the call. */
  worst?: number;
}

/** A call that asks for room in a budget. */
interface Claim extends Estimate {
  model: string;
  step: string;
  signal?: AbortSignal;
}

/** Ends a reservation: with the cost, `null` if the call was billed at an unknown one, or `"unbilled"`. */
export type EndReservation = (cost: number | null | "unbilled", how?: { isReported: boolean }) => void;

/** Money shared by the calls of a suite, or of a whole run. */
export interface Budget extends Readonly<BudgetLimits> {
  readonly account: Account;
  /** Waits for room, or throws `BUDGET_EXCEEDED` once there can be none. */
  reserve(claim: Claim): Promise<EndReservation>;
}

/** What the settled calls of one model have shown. */
interface Experience {
  /** By step, the cost of the dearest call. */
  dearest: Map<string, number>;
  underestimated: boolean;
  unpriced: boolean;
  /** Its backend reports what a call cost, so the price of tokens sets no bound on that. */
  reportsCost: boolean;
  inFlight: number;
}

const UNTRIED = { underestimated: false, unpriced: false, reportsCost: false, inFlight: 0 };

/** The limits of a run that sets none. */
export const DEFAULT_BUDGET: Readonly<BudgetLimits> = { usd: 5, calls: 2000 };

/** How often a call that waits looks whether another process has released some money. */
const LOOK_AGAIN_MS = 100;
const FLOAT_NOISE = 1e-9;
/** The jump in cost that a call with no bound is allowed for: to that of a long session of a coding agent, or tenfold. */
const JUMP = { usd: 2.5, times: 10 };

/** One shard's part of the limits of a run. */
export function shareOf(limits: Partial<BudgetLimits> = {}, shards = 1): BudgetLimits {
  const { usd = DEFAULT_BUDGET.usd, calls = DEFAULT_BUDGET.calls } = limits;
  return { usd: usd / shards, calls: Math.floor(calls / shards) };
}

/**
 * A budget that holds under concurrency, and learns what calls cost where their estimates are too low. A call starts only
 * if it would fit after a jump in the cost of all those in flight, so that just the last to start can pass the limit.
 */
export function createBudget(limits: Partial<BudgetLimits> = {}, account: Account = openLedger().account()): Budget {
  const { usd = DEFAULT_BUDGET.usd, calls = DEFAULT_BUDGET.calls } = limits;
  for (const [name, limit] of Object.entries({ usd, calls })) {
    if (typeof limit !== "number" || !(limit >= 0)) throw new Error(`budget.${name} is ${limit}. Set it to 0 or more.`);
  }
  const models = new Map<string, Experience>();
  const waiting = new Set<() => void>();

  /** Reserves, or returns nothing if the claim must wait. */
  function admit({ model, step, usd: estimate, priced, ceiling, worst, signal }: Claim): EndReservation | undefined {
    signal?.throwIfAborted();
    const seen = models.get(model) ?? { ...UNTRIED, dearest: new Map<string, number>() };
    models.set(model, seen);
    const dearest = Math.max(estimate ?? 0, ...seen.dearest.values());
    const expected = Math.max(estimate ?? 0, seen.dearest.get(step) ?? (seen.underestimated ? dearest : 0));
    const counted = seen.unpriced || (!priced && seen.dearest.size === 0) ? 1 : 0;
    const { spent, held, used, stop } = account.totals();
    if (stop) throw new WorkflowError(stop.message, stop.code);
    const least = Math.max(expected, ceiling ?? 0);
    // Stored answers count too, or a second run would buy what the first could not.
    const gone = Math.max(spent.usd, used.usd);
    if (gone + least > usd + FLOAT_NOISE) throw overUsd(usd, gone, least, model);
    if (counted && spent.calls + 1 > calls) throw overCalls(calls, model);
    // A model's first call runs alone, to show what it costs.
    if (seen.dearest.size === 0 && seen.inFlight > 0) return undefined;

    const isUnbounded = ceiling === undefined && (worst === undefined || seen.reportsCost || dearest > worst);
    const hasCostNothing = seen.dearest.size > 0 && Math.max(...seen.dearest.values()) === 0;
    // Half the budget at most, so that two can run side by side.
    const jump = hasCostNothing ? 0 : Math.min(Math.max(JUMP.usd, JUMP.times * dearest), usd / 2);
    const amount = Math.max(least, isUnbounded ? jump : Math.min(jump, worst ?? 0));
    const fits = (others: BudgetLimits, now: BudgetLimits): boolean =>
      now.usd + others.usd + least <= usd + FLOAT_NOISE && (!counted || now.calls + others.calls + 1 <= calls);
    const hold = (sign: 1 | -1, settled?: BudgetLimits): void => {
      account.add({ held: { usd: sign * amount, calls: sign * counted }, spent: settled });
      seen.inFlight += sign;
    };
    if (!fits(held, spent)) return undefined;
    hold(1);
    // Another process may have taken the same room at the same moment.
    const after = account.totals();
    if (!fits({ usd: after.held.usd - amount, calls: after.held.calls - counted }, after.spent)) return void hold(-1);
    return (cost, how) => {
      hold(-1, cost === "unbilled" ? undefined : { usd: cost ?? expected, calls: cost === null ? 1 : 0 });
      if (cost !== "unbilled") {
        seen.dearest.set(step, Math.max(cost ?? 0, seen.dearest.get(step) ?? 0));
        seen.unpriced ||= cost === null;
        seen.underestimated ||= (cost ?? 0) > 2 * (estimate ?? 0);
        seen.reportsCost ||= how?.isReported ?? false;
      }
      for (const retry of waiting) retry();
    };
  }

  const reserve = (claim: Claim): Promise<EndReservation> =>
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
