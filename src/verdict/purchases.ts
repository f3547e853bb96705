import * as z from "zod";
import type { Buyer } from "../model/money/receipt.js";

const figure = z.number();

/** What a run bought, or would buy. `usd` leaves out the `unpriced` calls, whose cost is unknown. */
export const purchasesSchema = z.object({
  usd: z.object({ candidates: figure, judge: figure, control: figure }),
  calls: figure,
  unpriced: figure,
});
export type Purchases = z.infer<typeof purchasesSchema>;

/** Adds up some calls, each made so many `times`, or once. The sum does not depend on their order. */
export function purchases(calls: { role: Buyer; cost: number | null; times?: number }[]): Purchases {
  const sumOf = (term: (call: (typeof calls)[number]) => number): number =>
    calls
      .map((call) => term(call) * (call.times ?? 1))
      .sort((a, b) => a - b)
      .reduce((sum, value) => sum + value, 0);
  const of = (role: Buyer): number => sumOf((call) => (call.role === role ? (call.cost ?? 0) : 0));
  return {
    usd: { candidates: of("candidate"), judge: of("judge"), control: of("control") },
    calls: Math.round(sumOf(() => 1)),
    unpriced: Math.round(sumOf(({ cost }) => Number(cost === null))),
  };
}

/** Several lots of purchases as one. */
export function together(lots: Purchases[]): Purchases {
  const sumOf = (term: (lot: Purchases) => number): number => lots.reduce((sum, lot) => sum + term(lot), 0);
  const of = (role: keyof Purchases["usd"]): number => sumOf(({ usd }) => usd[role]);
  return {
    usd: { candidates: of("candidates"), judge: of("judge"), control: of("control") },
    calls: sumOf(({ calls }) => calls),
    unpriced: sumOf(({ unpriced }) => unpriced),
  };
}

/** USD over all roles. */
export function totalUsd({ usd }: Purchases): number {
  return usd.candidates + usd.judge + usd.control;
}

/** A range leaves out this share of the runs that might happen at each end, and allows for answers of other lengths. */
const RANGE = { tail: 0.1, lengths: 1.25 };

/** The middle and the likely range of what some parts buy together. Each part has one lot for every run that might happen. */
export function likelyOf(parts: Purchases[][]): { likely: Purchases; range: Record<"low" | "high", Purchases> } {
  const runs = (parts[0] ?? []).map((_, at) => together(parts.flatMap((lots) => lots[at] ?? [])));
  runs.sort((a, b) => totalUsd(a) - totalUsd(b) || a.calls - b.calls);
  const at = (share: number, times: number): Purchases => {
    const { usd, ...calls } = runs[Math.round(share * (runs.length - 1))] ?? together([]);
    return {
      usd: { candidates: usd.candidates * times, judge: usd.judge * times, control: usd.control * times },
      ...calls,
    };
  };
  return {
    likely: at(0.5, 1),
    range: { low: at(RANGE.tail, 1 / RANGE.lengths), high: at(1 - RANGE.tail, RANGE.lengths) },
  };
}
