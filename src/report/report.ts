import type { AgentSuiteReport } from "../agents/agent-report.js";
import type { Assessment } from "../verdict/assess.js";
import type { Purchases } from "../verdict/purchases.js";
import type { Case, TrialResult } from "../verdict/trial.js";

/** An assessment, explained. */
export interface Finding extends Assessment {
  /** Sentences to print under the verdict: what it proves, or what failed, or the cause and remedy; then notes. */
  explanation: string[];
}

/** One step on one candidate. */
export interface CandidateReport extends Finding {
  model: string;
}

/** The control's trials, as one judge scored them. */
export interface ControlReport {
  judge: string | null;
  results: TrialResult[];
}

/** One step on every candidate. */
export interface StepReport {
  step: string;
  /** The models that the baselines ran it on. */
  models: string[];
  cases: Case[];
  /** How many testable cases there were before sampling. */
  available: number;
  trialsPerCase: number;
  untestable: { baseline: string; label: string; reason: string }[];
  candidates: CandidateReport[];
  controls: ControlReport[];
}

/** The whole workflow, rerun with some steps swapped or with a changed script, and scored on its result. */
export interface WorkflowReport extends Finding {
  /** Step to model. */
  swaps: Record<string, string>;
  /** The changed script's path, if that is what was tested. */
  script?: string;
  /** With `script`, the steps whose requests it alters, adds or drops. */
  changedSteps?: string[];
  /** The steps that made live calls. */
  liveSteps: string[];
  cases: Case[];
  controls: ControlReport[];
}

/** One `describeSubstitution`, or one suite put together by hand. */
export interface SuiteReport {
  name: string;
  /** The eval file, relative to the project. */
  file: string;
  baselines: number;
  margin: number;
  /** Whether a verdict other than `comparable` fails the run, and a few words on why. */
  gate: { on: boolean; reason: string };
  /** Nothing was called: the steps have no candidates' trials, and `estimate` is the news. */
  dryRun: boolean;
  /** The most that the steps' trials were expected to buy, and the budget; `null` for a suite made by hand. */
  estimate: (Purchases & { budget: { usd: number; calls: number } }) | null;
  /** Each judge that was asked, with how many of its pairs of orders there were and how many disagreed. */
  judges: { model: string; rubric: string; pairs: number; disagreed: number }[];
  steps: StepReport[];
  /** The plan on offer, or the last one tried; `null` when nothing was confirmed. */
  workflow: WorkflowReport | null;
  /** Other plans that were tried on the way to it. */
  attempts: WorkflowReport[];
  /** The answer in a sentence or two: what to move, what it saves, whether the outcome holds. */
  advice: string;
  notes: string[];
  /** What this run bought, failed calls included, and how many stored answers it reused. */
  spend: Purchases & { reused: number; oldestDays: number | null };
}

/** Everything that one run of the evals found. Every rendering is made from this alone. */
export interface Report {
  format: 1;
  /** False when trials, files or shards are missing, or the run was interrupted. */
  complete: boolean;
  /** Why the run fails, one line each. Empty exactly when it exits 0. */
  problems: string[];
  suites: SuiteReport[];
  agentSuites: AgentSuiteReport[];
}
