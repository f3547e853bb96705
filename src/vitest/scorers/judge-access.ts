import type { JudgeHarness, RunJudge } from "vitest-evals";
import { type ContextOptions, openContext, type SuiteContext } from "../../study/context.js";
import type { JudgeModel } from "../../study/trials/judges.js";
import { runSettings } from "../run-settings.js";
import { boundJudge, type JudgeOption, judgeModels } from "./judge-option.js";

/** How a scorer reaches its judge. With `substitutionHarness`, the defaults are the harness's own. */
export interface JudgeOptions extends Pick<ContextOptions, "runner" | "answers" | "prices" | "budget"> {
  /** Of a list, the first from another maker than the answer's. Default: the suite's `judgeHarness`. */
  judge?: JudgeOption | JudgeOption[];
  /** The same as `judge`, under vitest-evals' name. */
  judgeHarness?: JudgeHarness;
}

/** One scorer's way to its judges. */
export interface JudgeAccess {
  judges(context: { runJudge?: RunJudge }): JudgeModel[];
  /** The harness's context, if it has one, with what the scorer was given in place of its own. */
  context(shared?: SuiteContext): SuiteContext;
  /** Counts one more question on `topic`, for a run that no harness numbers. Each is a sample of its own. */
  timesAsked(topic: string): number;
}

/** Opens nothing until a judge is asked. */
export function judgeAccess({ judge, judgeHarness, runner, answers, prices, budget }: JudgeOptions): JudgeAccess {
  const named = judgeModels(judge ?? judgeHarness);
  const times = new Map<string, number>();
  let opened: SuiteContext | undefined;
  const own = (): SuiteContext => {
    opened ??= openContext({ runner, answers, prices, budget }, runSettings());
    return opened;
  };
  return {
    judges: ({ runJudge }) => (named.length > 0 ? named : boundJudge(runJudge)),
    context: (shared = own()) => ({
      ...shared,
      ...(runner && { runner: own().runner }),
      ...(answers && { store: own().store }),
      ...(prices && { prices: own().prices }),
      ...(budget && { budget: own().budget }),
    }),

    timesAsked: (topic) => times.set(topic, (times.get(topic) ?? 0) + 1).get(topic) ?? 1,
  };
}
