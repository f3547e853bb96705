import type { CascadePolicy } from "../cascade/policy.js";
import type { Assessment } from "./assess.js";
import { isSaving } from "./cost.js";
import { isPositive, isProven } from "./decision.js";

/** Moving one step to one candidate, and the USD that this saves a run. */
export interface Swap {
  step: string;
  model: string;
  policy?: CascadePolicy;
  saving: number;
}

/** A step's candidates, each with its verdict and cost. */
export interface StepChoices {
  step: string;
  candidates: (Pick<Swap, "model" | "policy"> & Pick<Assessment, "verdict" | "choice" | "cost">)[];
}

/** For each step, the cheapest candidate that is known to save: one that is proven or, failing that, one that holds. */
export function cheapestPlan(steps: StepChoices[]): Swap[] {
  return steps.flatMap(({ step, candidates }) =>
    candidates
      .filter(({ verdict, cost }) => isPositive(verdict) && isSaving(cost))
      .sort(
        (a, b) =>
          Number(isProven(b)) - Number(isProven(a)) ||
          Number(a.verdict === "promising") - Number(b.verdict === "promising") ||
          (a.cost.delta ?? 0) - (b.cost.delta ?? 0),
      )
      .slice(0, 1)
      .map(({ model, policy, cost }) => ({ step, model, policy, saving: -(cost.delta ?? 0) })),
  );
}

/** Whether a rerun of the whole workflow is one to offer: its outcome holds, and it is not known to cost more. */
export function holdsAndPays({ verdict, cost }: Pick<Assessment, "verdict" | "cost">): boolean {
  return isPositive(verdict) && (cost.low ?? cost.delta ?? 0) <= 0;
}
