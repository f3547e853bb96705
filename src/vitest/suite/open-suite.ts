import type { Judge } from "vitest-evals";
import { errorMessage } from "../../data/errors.js";
import type { Log } from "../../study/log/log.js";
import { candidateOf, checkSuiteOptions, type SuiteOptions } from "../../study/options.js";
import { type PlannedSuite, planSuite } from "../../study/planning/plan-suite.js";
import { runSuite } from "../../study/rounds/run-suite.js";
import { judgeFor } from "../../study/trials/judges.js";
import { substitutionHarness } from "../harnesses/substitution-harness.js";
import { runSettings } from "../run-settings.js";
import { type JudgeOption, judgeModels } from "../scorers/judge-option.js";
import { ownJudges } from "./own-judges.js";
import { scheduler } from "./scheduler.js";

/** Options of `describeSubstitution`. */
// biome-ignore lint/suspicious/noExplicitAny: vitest-evals accepts a judge for any harness only with this.
export type SubstitutionOptions = SuiteOptions<JudgeOption, Judge<any>>;

/** A suite that is ready to run. */
export interface OpenSuite extends PlannedSuite {
  /** Runs it, or only `part` of it. `onEnd` is told of each study that has ended. */
  run(options: {
    log: Log;
    part?: Partial<PlannedSuite>;
    signal?: AbortSignal;
    onEnd?(study: string): void;
  }): Promise<void>;
}

/** Checks a suite's options and plans it, with its judges turned into what a study can ask. */
export async function openSuite(name: string, options: SubstitutionOptions): Promise<OpenSuite> {
  checkSuiteOptions(`describeSubstitution("${name}")`, options);
  const { judge, judges: own = [], ...rest } = options;
  const { runner, engine, app, models, prices, budget, answers, workspace, check, candidates = [], families } = options;
  const harness = substitutionHarness({ runner, engine, app, models, prices, budget, answers, workspace, check });
  const judges = judgeModels(judge);
  const tried = candidates.flatMap((one) => candidateOf(one).model ?? []);
  const choose = judges.length > 0 ? () => judgeFor(judges, tried, families) : undefined;
  const suite = await planSuite(name, {
    context: harness.context,
    options: rest,
    judges,
    ownJudges: own.length > 0 ? ownJudges(own, harness, choose) : undefined,
  }).catch((cause) => {
    throw new Error(`${name}: ${errorMessage(cause)}`, { cause });
  });
  return {
    ...suite,
    run: ({ log, part, signal, onEnd }) =>
      runSuite({ ...suite, ...part }, { log, schedule: scheduler(runSettings(), signal) }, onEnd),
  };
}
