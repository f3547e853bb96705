import type { ReplayCall } from "../replay/replay-report.js";
import type { Fields } from "../scoring/fields/field.js";
import type { Arm, Design } from "../verdict/study.js";
import type { Case } from "../verdict/trial.js";
import type { Work } from "./attempt.js";
import type { JudgeModel } from "./judges.js";
import type { Lab } from "./lab.js";
import type { SuiteOptions } from "./options.js";
import type { Source } from "./source.js";
import type { Rules } from "./waves.js";

/** A suite's options, resolved. */
export interface Setup extends Rules {
  lab: Lab;
  sources: Source[];
  judges: JudgeModel[];
  casesPerStep: number;
  options: Omit<SuiteOptions<never>, "judge">;
  /** Runs a trial that has no test of its own, within the run's concurrency and a trial's time-out. */
  schedule<T>(work: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T>;
}

/** A design, and the work behind each of its trials. */
export interface Experiment {
  design: Design;
  fields?: Fields;
  candidateWork(arm: Arm, of: Case): Work;
  /** `trial` holds the calls of the candidate's rerun that this one is paired with. */
  controlWork(of: Case, trial: ReplayCall[]): Work;
}

/** The user's overrides for a step, or for `$result`. */
export function fieldsOf({ options: { fields = {} } }: Setup, owner: string): Fields | undefined {
  return Object.hasOwn(fields, owner) ? fields[owner] : undefined;
}
