import { resolve } from "node:path";
import { attachHarnessRunToError, type Harness, type HarnessRun, type JsonValue } from "vitest-evals/harness";
import type { BaselineCall } from "../baseline/baseline.js";
import { WorkflowError } from "../data/errors.js";
import { canonicalJson } from "../data/json.js";
import type { Candidate } from "../replay/candidate.js";
import { invalidTarget, type Selector, selectCalls } from "../replay/targets.js";
import { type Attempt, attemptTrial, type Work } from "../study/attempt.js";
import { whyUntestable } from "../study/cases.js";
import { type Lab, type LabOptions, openLab } from "../study/lab.js";
import { type CandidateOption, candidateOf, checkLabOptions } from "../study/options.js";
import { type IsolationRuns, reportedAttempt } from "../study/reported-attempt.js";
import type { Source } from "../study/source.js";
import { attemptRun } from "./attempt-run.js";
import { type BaselineInput, sourceLoader } from "./baseline-input.js";
import { handTrial } from "./hand-trial.js";
import { publishable } from "./harness-run.js";
import { afterUse, dryRunGuard } from "./hooks.js";
import { runSettings } from "./run-settings.js";

/** One trial of a suite that is put together by hand. */
export interface SubstitutionInput {
  baseline: BaselineInput;
  /** A string is a label or, failing that, a step; a number is a call's index. In isolation it must name one call. */
  target: Selector | string | number;
  /** Without it the recorded model answers again, as the control. */
  model?: CandidateOption;
  /** Default `isolation`, whose output is the call's answer. That of `propagation` is the workflow's result. */
  mode?: "isolation" | "propagation";
  /** Each number is a sample of its own. Default: 1, and one more each time the same input is run. */
  trial?: number;
  /** A `ReplayReport` or an isolation artifact of AgentPrism's, or its path. Its answer is used, and nothing is called. */
  report?: string | object;
}

const attempts = new WeakMap<object, { lab: Lab; attempt: Attempt }>();
let harnesses = 0;

/** The attempt behind a run of `substitutionHarness`. */
export function attemptBehind(run: HarnessRun): { lab: Lab; attempt: Attempt } | undefined {
  return attempts.get(run) ?? attempts.get(run.session);
}

/** A vitest-evals harness that has a candidate answer one recorded call, or rerun the workflow from there. */
export function substitutionHarness<Output extends JsonValue | undefined = JsonValue | undefined>(
  options: LabOptions = {},
): Harness<SubstitutionInput, Output> {
  checkLabOptions("substitutionHarness", options);
  const lab = openLab(options, runSettings().root);
  const sourceOf = sourceLoader(lab);
  const guard = dryRunGuard();
  const counts = new Map<string, number>();
  const reported: IsolationRuns = new Map();
  const id = ++harnesses;
  if (lab.engine?.dispose) afterUse(() => lab.engine?.dispose?.());
  return {
    name: "substitution",
    async run(input, { signal } = { artifacts: {}, setArtifact() {} }) {
      guard(signal);
      const candidate = input.model === undefined ? {} : candidateOf(input.model);
      const source = await sourceOf(input.baseline);
      const work = workOf(lab, source, input, candidate);
      const key = canonicalJson([source.name, "call" in work ? work.call.index : work.live, candidate]);
      counts.set(key, (counts.get(key) ?? 0) + 1);
      const { trial = counts.get(key) ?? 1, report } = input;
      const assignment = {
        ...work,
        trial,
        role: input.model === undefined ? ("control" as const) : ("candidate" as const),
      };
      const attempt = await (report && "call" in assignment
        ? reportedAttempt(assignment, typeof report === "string" ? resolve(lab.root, report) : report, reported)
        : attemptTrial(lab, assignment, signal));
      const calls = "live" in work ? attempt.calls : undefined;
      const run = attemptRun<Output>(lab, attempt, { calls, trial: handTrial(id, lab, attempt) });
      for (const handle of [run, run.session]) attempts.set(handle, { lab, attempt });
      const { outcome, code = "", message = "" } = attempt.failure ?? {};
      if (outcome !== "error" || code === "CHECKPOINT_REQUIRED") return run;
      throw attachHarnessRunToError(new WorkflowError(publishable(message), code), run);
    },
  };
}

function workOf(
  lab: Lab,
  source: Source,
  { target, mode = "isolation" }: SubstitutionInput,
  candidate: Candidate,
): Work {
  const { baseline } = source;
  const named = (name: string): Selector =>
    baseline.calls.some(({ label }) => label === name) ? { label: name } : { step: name };
  const selector =
    typeof target === "number" ? { callIndex: target } : typeof target === "string" ? named(target) : target;
  const calls = selectCalls(baseline, selector);
  if (mode === "propagation") return { source, live: [{ ...selector, ...candidate }] };
  if (mode !== "isolation") throw new Error(`mode is "${mode}". Write "isolation" or "propagation".`);
  if (calls.length > 1) {
    throw invalidTarget(
      "label-ambiguous",
      `The step has ${calls.length} calls, and a trial is of one. Name it by label or callIndex.`,
    );
  }
  const call = calls[0] as BaselineCall;
  const obstacle = whyUntestable({ source, call }, lab.workspace);
  if (obstacle) throw invalidTarget("untestable", `"${call.label}" in ${source.name} cannot be tested: ${obstacle}`);
  return { source, call, candidate };
}
