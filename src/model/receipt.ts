import type { Usage } from "./runner.js";

/** On whose account a call is made. */
export type Role = "candidate" | "control" | "judge";

/** What one call cost, whether it was bought in this run or reused. A call that failed has one too. */
export interface Receipt {
  /** Equal for two receipts only when they are for the same purchase. */
  key: string;
  role: Role;
  model: string;
  label?: string;
  usage?: Usage;
  /** USD; `null` is unknown. */
  cost: number | null;
  durationMs: number;
  /** Whole days since an earlier run stored it; absent when this run bought it. */
  ageDays?: number;
}
