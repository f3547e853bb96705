import { GithubActionsReporter, type SerializedError, type TestModule } from "vitest/node";
import { EVAL_FILE } from "../eval-files.js";
import { holdsEvals } from "./collect.js";

/** Vitest's annotations on a pull request, less those of evals: their failures quote values. */
export class UnitTestAnnotations extends GithubActionsReporter {
  override onTestRunEnd(modules: readonly TestModule[], errors: readonly SerializedError[]): void {
    const others = modules.filter((module) => !EVAL_FILE.test(module.moduleId) && !holdsEvals(module));
    if (others.length === modules.length) super.onTestRunEnd(modules, errors);
    else if (others.length > 0) super.onTestRunEnd(others, []);
  }
}
