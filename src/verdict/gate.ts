import * as z from "zod";
import { type Decision, isPositive } from "./decision.js";

/** Whether verdicts can fail a run, and a few words on why. Without a `level`, `comparable` and `promising` pass. */
export const gateSchema = z.object({
  on: z.boolean(),
  reason: z.string(),
  level: z.enum(["proven", "regressions"]).optional(),
});
export type Gate = z.infer<typeof gateSchema>;

/** Whether a verdict gets through a gate. A `guard` that could not do its work has not shown that nothing broke. */
export function passes({ on, level }: Gate, { verdict, cause }: Decision, guard = false): boolean {
  if (!on) return true;
  const looksWorse = cause?.kind === "looks-worse" || (cause?.kind === "to-review" && cause.looksWorse);
  if (level === "regressions" && !guard) return verdict !== "not-comparable" && !looksWorse;
  return level === "proven" ? verdict === "comparable" : isPositive(verdict);
}
