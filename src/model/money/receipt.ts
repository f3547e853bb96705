/** For whom a call is made. */
export type Buyer = "candidate" | "control" | "judge";

/** What one call cost, whether it was bought in this run or reused. A call that failed has one too. */
export interface Receipt {
  /** The key of the stored answer. Two receipts that share it are for one purchase. */
  key: string;
  /** When it was bought, in ISO 8601. */
  at: string;
  role: Buyer;
  /** USD; `null` is unknown. */
  cost: number | null;
  /** What it counts for in the budget: its cost or, if that is unknown, its recorded call's. */
  worth: number;
  /** Whether the trial that holds this receipt paid for it. */
  bought: boolean;
}
