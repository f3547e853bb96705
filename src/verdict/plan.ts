import type { Assessment } from "./assess.js";

/** Moving one step to one candidate, and the USD that this saves a run. */
export interface Swap {
  step: string;
  model: string;
  saving: number;
}

/** A step's candidates, each with its verdict and cost. */
interface StepChoices {
  step: string;
  candidates: ({ model: string } & Pick<Assessment, "verdict" | "cost">)[];
}

/** Per step, the cheapest `comparable` candidate that is known to save anything. */
export function cheapestPlan(steps: StepChoices[]): Swap[] {
  return steps.flatMap(({ step, candidates }) =>
    candidates
      .filter(({ verdict }) => verdict === "comparable")
      .map(({ model, cost }) => ({ step, model, saving: -(cost.delta ?? 0) }))
      .filter(({ saving }) => saving > 0)
      .sort((a, b) => b.saving - a.saving)
      .slice(0, 1),
  );
}

/** Whether a rerun of the whole workflow is one to adopt: its outcome holds, and it is not known to cost more. */
export function holdsAndPays({ verdict, cost }: Pick<Assessment, "verdict" | "cost">): boolean {
  return verdict === "comparable" && (cost.delta ?? 0) <= 0;
}
