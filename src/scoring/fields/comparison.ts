import type { Difference, FreeText } from "../score.js";

/** What comparing two values turned up. */
export interface Comparison {
  differences: Difference[];
  freeText: FreeText[];
  notes: string[];
}
