import type { JudgeHarness, RunJudge } from "vitest-evals";
import type { Receipt } from "../model/receipt.js";
import type { TextJudge } from "../scoring/judge/judge.js";
import { askJudge, type JudgeModel } from "../study/judges.js";
import { type Lab, type LabOptions, openLab } from "../study/lab.js";
import { boundJudge, type JudgeOption, judgeModels } from "./judge-option.js";
import { runSettings } from "./run-settings.js";

/** How a scorer reaches its judge. With `substitutionHarness`, the defaults are the harness's own. */
export interface JudgeAccess extends Pick<LabOptions, "runner" | "answers" | "prices" | "budget"> {
  /** Of a list, the first from another maker than the answer's. Default: the suite's `judgeHarness`. */
  judge?: JudgeOption | JudgeOption[];
  /** The same as `judge`, under vitest-evals' name. */
  judgeHarness?: JudgeHarness;
}

/** One scorer's way to its judges. */
export interface JudgeDesk {
  judges(context: { runJudge?: RunJudge }): JudgeModel[];
  /** A harness's lab, with what the scorer was given in place of its own. */
  lab(shared: Lab): Lab;
  /** Asks on a matter that no harness numbers: each hearing of one `matter` is a sample of its own. */
  hear(
    judge: JudgeModel | undefined,
    matter: string,
    options: { signal?: AbortSignal; secrets: string[] },
  ): { ask?: TextJudge["ask"]; receipts: Receipt[] };
}

/** Opens nothing until a judge is asked. */
export function judgeDesk({ judge, judgeHarness, runner, answers, prices, budget }: JudgeAccess): JudgeDesk {
  const named = judgeModels(judge ?? judgeHarness);
  const hearings = new Map<string, number>();
  let opened: Lab | undefined;
  const own = (): Lab => {
    opened ??= openLab({ runner, answers, prices, budget }, runSettings().root);
    return opened;
  };
  return {
    judges: ({ runJudge }) => (named.length > 0 ? named : boundJudge(runJudge)),
    lab: (shared) => ({
      ...shared,
      ...(runner && { runner: own().runner }),
      ...(answers && { store: own().store }),
      ...(prices && { prices: own().prices }),
      ...(budget && { budget: own().budget }),
    }),
    hear(model, matter, options) {
      const receipts: Receipt[] = [];
      if (!model) return { receipts };
      const trial = (hearings.get(matter) ?? 0) + 1;
      hearings.set(matter, trial);
      const hearing = {
        scope: { sample: "", trial },
        ...options,
        onReceipt: (receipt: Receipt) => receipts.push(receipt),
      };
      return { ask: askJudge(own(), model, hearing), receipts };
    },
  };
}
