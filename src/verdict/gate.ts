import { z } from "zod";
import { isPositive, type Verdict } from "./decision.js";

/** Whether verdicts can fail a run, and a few words on why. Without a `level`, `comparable` and `promising` pass. */
export const gateSchema = z.object({
  on: z.boolean(),
  reason: z.string(),
  level: z.enum(["proven", "regressions"]).optional(),
});
export type Gate = z.infer<typeof gateSchema>;

/** Whether a verdict gets through a gate. */
export function passes({ on, level }: Gate, verdict: Verdict): boolean {
  if (!on) return true;
  if (level === "regressions") return verdict !== "not-comparable";
  return level === "proven" ? verdict === "comparable" : isPositive(verdict);
}
