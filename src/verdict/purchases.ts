import type { Role } from "../model/receipt.js";

/** USD by whose account it went on. */
interface ByRole {
  candidates: number;
  judge: number;
  control: number;
}

/** What a run bought, or would buy. `usd` leaves out the `unpriced` calls, whose cost is unknown. */
export interface Purchases {
  usd: ByRole;
  calls: number;
  unpriced: number;
}

/** Adds up some calls, smallest first, so that the sum does not depend on their order. */
export function purchases(calls: { role: Role; cost: number | null }[]): Purchases {
  const of = (role: Role): number =>
    calls
      .flatMap((call) => (call.role === role && call.cost !== null ? [call.cost] : []))
      .sort((a, b) => a - b)
      .reduce((sum, cost) => sum + cost, 0);
  return {
    usd: { candidates: of("candidate"), judge: of("judge"), control: of("control") },
    calls: calls.length,
    unpriced: calls.filter(({ cost }) => cost === null).length,
  };
}

/** USD over all roles. */
export function totalUsd({ usd }: Purchases): number {
  return usd.candidates + usd.judge + usd.control;
}
