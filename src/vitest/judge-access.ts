import type { JudgeHarness, RunJudge } from "vitest-evals";
import type { Receipt } from "../model/receipt.js";
import type { TextJudge } from "../scoring/judge/judge.js";
import { type ContextOptions, openContext, type SuiteContext } from "../study/context.js";
import { askJudge, type JudgeModel } from "../study/judges.js";
import { boundJudge, type JudgeOption, judgeModels } from "./judge-option.js";
import { runSettings } from "./run-settings.js";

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
  /** Asks about a run that no harness numbers. Each time that one `topic` comes up is a sample of its own. */
  askAbout(
    judge: JudgeModel | undefined,
    topic: string,
    options: { signal?: AbortSignal; secrets: string[] },
  ): { ask?: TextJudge["ask"]; receipts: Receipt[] };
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
    askAbout(model, topic, options) {
      const receipts: Receipt[] = [];
      if (!model) return { receipts };
      const trial = (times.get(topic) ?? 0) + 1;
      times.set(topic, trial);
      const onReceipt = (receipt: Receipt): void => void receipts.push(receipt);
      return { ask: askJudge(own(), model, { scope: { sample: "", trial }, ...options, onReceipt }), receipts };
    },
  };
}
