import type { Source } from "../baseline/source.js";
import type { Rules } from "../verdict/study.js";
import type { SuiteContext } from "./context.js";
import type { SuiteOptions } from "./options.js";
import type { Assessed } from "./trials/combine-scores.js";
import type { JudgeModel } from "./trials/judges.js";
import type { Answered } from "./trials/work.js";

/** A suite's options, resolved. */
export interface Setup {
  context: SuiteContext;
  sources: Source[];
  judges: JudgeModel[];
  rules: Rules;
  options: Omit<SuiteOptions<never>, "judge" | "judges">;
  /** Has the user's own judges score an answer. */
  ownJudges?(context: SuiteContext, answered: Answered, signal?: AbortSignal): Promise<Assessed[]>;
  /** Buy nothing, and run no code of the user's. */
  dryRun: boolean;
}
