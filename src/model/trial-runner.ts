import { type BudgetedOptions, budgeted } from "./budget.js";
import type { AgentRunner } from "./runner.js";
import { type StoredAnswersOptions, storedAnswers, type TrialFiles } from "./stored-answers.js";

/** Options of `trialRunner`. */
interface TrialRunnerOptions extends Omit<StoredAnswersOptions, "guard">, BudgetedOptions {
  workspace: TrialFiles;
}

/**
 * `runner` as one trial may use it: a stored answer if there is one, else room in the budget, then the workspace, then
 * the call, whose answer is stored. Run the trial with `workspace.path` as its folder, and dispose of the workspace.
 */
export function trialRunner(runner: AgentRunner, options: TrialRunnerOptions): AgentRunner {
  return storedAnswers(runner, { ...options, guard: (purchase) => budgeted(purchase, options) });
}
