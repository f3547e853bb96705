import { randomUUID } from "node:crypto";
import type { RecordedError } from "../../data/errors.js";
import { logFile } from "../../data/log-file.js";

/** Money, and a number of calls of unknown price. */
interface Amount {
  usd: number;
  calls: number;
}

/** One movement on an account. */
interface Movement {
  /** Reserved for calls in flight, or released. */
  held?: Amount;
  spent?: Amount;
  /** An answer that the run has used, whether it was bought now or earlier. Each key counts once. */
  used?: Amount & { key: string };
  /** Why nothing more may be bought in this run, on any account. */
  stop?: RecordedError;
}

type Totals = Record<"held" | "spent" | "used", Amount>;

/** The money of one budget. */
export interface Account {
  add(movement: Movement): void;
  totals(): Totals & Pick<Movement, "stop">;
}

/** The accounts of one run. */
export interface Ledger {
  /** The account of that name, or a new one that nobody shares. */
  account(name?: string): Account;
  /** What has been spent from all accounts together, in USD. */
  spent(): number;
}

/** The account of the suites that have no budget of their own. */
export const SHARED_ACCOUNT = "run";

/** A ledger in `file`, to which all of a run's processes append. Without a file it is in memory. */
export function openLedger(file?: string): Ledger {
  const accounts = new Map<string, Totals & { keys: Set<string> }>();
  const log = file ? logFile<[string, Movement]>(file) : undefined;
  let stop: Movement["stop"];

  const totalsOf = (name: string): Totals & { keys: Set<string> } => {
    const nothing = (): Amount => ({ usd: 0, calls: 0 });
    const totals = accounts.get(name) ?? { held: nothing(), spent: nothing(), used: nothing(), keys: new Set() };
    accounts.set(name, totals);
    return totals;
  };
  const enter = ([name, movement]: [string, Movement]): void => {
    const totals = totalsOf(name);
    stop ??= movement.stop;
    if (movement.used && totals.keys.size === totals.keys.add(movement.used.key).size) return;
    for (const kind of ["held", "spent", "used"] as const) {
      totals[kind].usd += movement[kind]?.usd ?? 0;
      totals[kind].calls += movement[kind]?.calls ?? 0;
    }
  };
  const catchUp = (): void => {
    for (const entry of log?.news() ?? []) enter(entry);
  };

  return {
    account: (name = randomUUID()) => ({
      add: (movement) => (log?.append ?? enter)([name, movement]),
      totals() {
        catchUp();
        return { ...totalsOf(name), stop };
      },
    }),
    spent() {
      catchUp();
      return [...accounts.values()].reduce((sum, { spent }) => sum + spent.usd, 0);
    },
  };
}
