import type { CacheUse } from "./cache-share.js";
import type { PerRun } from "./cost.js";
import type { Case, TrialResult } from "./trial.js";

/** One candidate of a study. */
export interface Arm {
  name: string;
  /** The judge of its free text, and of the control that it is held against. */
  judge: string | null;
  /** How many trials it should end with, skipped ones included. */
  planned: number;
  crossHarness: boolean;
  /** Why it gets no trials, with the remedy. */
  blocked?: string;
}

/** One step, tried in isolation. */
interface StepSubject {
  kind: "step";
  step: string;
  /** The models that the baselines ran it on. */
  models: string[];
  /** How many testable cases there were before sampling. */
  available: number;
  untestable: { baseline: string; label: string; reason: string }[];
}

/** The whole workflow, rerun with some steps swapped or with a changed script. */
interface WorkflowSubject {
  kind: "workflow";
  /** Step to model. */
  swaps: Record<string, string>;
  /**
   * A changed script. Of `probedSteps`, it is known to leave alone all but `changedSteps`. On `brokenCases` it fails
   * even when every model answers as recorded.
   */
  script?: { path: string; changedSteps: string[]; probedSteps: string[]; brokenCases: string[] };
}

/** What a study will try: every arm on every case, so many times. */
export interface Design {
  /** Unique within its suite. */
  id: string;
  subject: StepSubject | WorkflowSubject;
  cases: Case[];
  trialsPerCase: number;
  perRun: PerRun;
  arms: Arm[];
}

/** A trial's result, with what only the fold needs. */
export interface Observation extends TrialResult {
  cache?: CacheUse;
  /** In a rerun of the workflow, the steps that made live calls. */
  liveSteps?: string[];
  /** An error's code. */
  code?: string;
}

/** The control's trials 1 to `through` of every case, or why there are none. */
export type Control = { results: TrialResult[]; through: number } | { unavailable: string };

/** A design with the evidence so far: results by arm, controls by judge. */
export interface Study extends Design {
  results: Map<string, Observation[]>;
  controls: Map<string | null, Control>;
}

/** A study with no evidence yet. */
export function openStudy(design: Design): Study {
  return { ...design, results: new Map(design.arms.map((arm) => [arm.name, []])), controls: new Map() };
}
