import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import {
  attachHarnessRunToError,
  type Harness,
  type HarnessContext,
  type HarnessRun,
  type JsonValue,
} from "vitest-evals/harness";
import type { BaselineCall } from "../../baseline/baseline.js";
import { type ModelUse, modelUseOf } from "../../baseline/retired-models.js";
import type { Source } from "../../baseline/source.js";
import { WorkflowError } from "../../data/errors.js";
import { canonicalJson } from "../../data/json.js";
import { whyUntestable } from "../../replay/obstacles.js";
import { invalidTarget, type Selector, selectCalls, type Target } from "../../replay/targets.js";
import { type ContextOptions, openContext, type SuiteContext } from "../../study/context.js";
import { crossesHarness, modelOf, perRunOf } from "../../study/money/pricing.js";
import { type CandidateOption, candidateName, candidateOf, checkContextOptions } from "../../study/options.js";
import type { ChangedScript } from "../../study/planning/changed-script.js";
import type { BaselineInput } from "../../study/planning/sources.js";
import { answerTrial } from "../../study/trials/answer-trial.js";
import { type IsolationRuns, reportedAnswer } from "../../study/trials/reported-answer.js";
import { caseOf, type Work } from "../../study/trials/work.js";
import type { PerRun } from "../../verdict/study.js";
import { afterUse, dryRunGuard } from "../hooks.js";
import { runSettings } from "../run-settings.js";
import { publishable } from "./harness-run.js";
import { secretKeeper } from "./secret-keeper.js";
import { type ByHand, substitutionRun } from "./substitution-run.js";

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

/** A rerun with several swaps or a changed script, as the judges of a suite see it. */
export interface RerunInput extends Pick<SubstitutionInput, "baseline" | "trial"> {
  mode: "propagation";
  live: Target[];
  script?: ChangedScript;
}

/** A harness, with the context that its trials share. */
export interface SubstitutionHarness<Output extends JsonValue | undefined> extends Harness<SubstitutionInput, Output> {
  readonly context: SuiteContext;
  run(input: SubstitutionInput | RerunInput, context: HarnessContext): Promise<HarnessRun<Output>>;
}

/** A vitest-evals harness that has a candidate answer one recorded call, or rerun the workflow from there. */
export function substitutionHarness<Output extends JsonValue | undefined = JsonValue | undefined>(
  options: ContextOptions = {},
): SubstitutionHarness<Output> {
  checkContextOptions("substitutionHarness", options);
  const context = openContext(options, runSettings());
  const [guard, handOver, factsOf] = [dryRunGuard(), secretKeeper(), byHandFacts(context)];
  const counts = new Map<string, number>();
  const reported: IsolationRuns = new Map();
  afterUse(context.close);

  const nextTrial = (work: Work): number => {
    const key = canonicalJson([work.source.name, "call" in work ? [work.call.index, work.candidate] : work.live]);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts.get(key) ?? 1;
  };
  return {
    name: "substitution",
    context,
    async run(input, { signal } = { artifacts: {}, setArtifact() {} }) {
      guard(signal);
      const work = workOf(context, await context.sources.get(input.baseline), input);
      const counted = nextTrial(work);
      work.trial = input.trial ?? counted;
      const report = "report" in input ? input.report : undefined;
      const answered = await (report && "call" in work
        ? reportedAnswer(work, typeof report === "string" ? resolve(context.root, report) : report, reported)
        : answerTrial(context, work, signal));
      const run = handOver(substitutionRun<Output>(context, answered, factsOf(answered.work)), [], signal);
      const { outcome, code = "", message = "" } = answered.failure ?? {};
      if (outcome !== "error" || code === "CHECKPOINT_REQUIRED") return run;
      throw attachHarnessRunToError(new WorkflowError(publishable(message), code), run);
    },
  };
}

/** The input that has the harness do some work. */
export function inputFor(work: Work): SubstitutionInput | RerunInput {
  const { source, trial } = work;
  if ("live" in work)
    return { baseline: source.baseline, mode: "propagation", live: work.live, script: work.script, trial };
  const { model, ...settings } = work.candidate;
  const candidate = model && Object.keys(settings).length > 0 ? { model, ...settings } : model;
  return { baseline: source.baseline, target: { callIndex: work.call.index }, model: candidate, trial };
}

function workOf(context: SuiteContext, source: Source, input: SubstitutionInput | RerunInput): Work {
  if ("live" in input) return { source, trial: 1, live: input.live, script: input.script };
  const { baseline } = source;
  const { target, model, mode = "isolation" } = input;
  const candidate = model === undefined ? {} : candidateOf(model);
  const named = (name: string): Selector =>
    baseline.calls.some(({ label }) => label === name) ? { label: name } : { step: name };
  const selector =
    typeof target === "number" ? { callIndex: target } : typeof target === "string" ? named(target) : target;
  const calls = selectCalls(baseline, selector);
  if (mode === "propagation") return { source, trial: 1, live: [{ ...selector, ...candidate }] };
  if (mode !== "isolation") throw new Error(`mode is "${mode}". Write "isolation" or "propagation".`);
  if (calls.length > 1) {
    throw invalidTarget(
      "label-ambiguous",
      `The step has ${calls.length} calls, and a trial is of one. Name it by label or callIndex.`,
    );
  }
  const call = calls[0] as BaselineCall;
  const obstacle = whyUntestable(baseline, call, context.workspaces);
  if (obstacle) throw invalidTarget("untestable", `"${call.label}" in ${source.name} cannot be tested: ${obstacle}`);
  return { source, trial: 1, call, candidate };
}

/** Makes the function that tells the reporter what a trial by hand was of. */
function byHandFacts(context: SuiteContext): (work: Work) => ByHand {
  const harness = randomUUID();
  // Worked out once, so that a trial's time does not grow with the length of its baseline.
  const perRuns = new Map<string, PerRun>();
  const uses = new Map<Source, ModelUse>();
  const perRun = ({ name, baseline }: Source, step?: string, from?: string): PerRun => {
    const key = JSON.stringify([name, step, from]);
    const counts = (call: BaselineCall): boolean => call.step === step && (call.options.model ?? "default") === from;
    const isUnfit = (call: BaselineCall): boolean =>
      counts(call) && !!whyUntestable(baseline, call, context.workspaces);
    if (!perRuns.has(key))
      perRuns.set(key, {
        ...perRunOf(context, [baseline], step === undefined ? undefined : counts),
        untestable: perRunOf(context, [baseline], isUnfit).cost ?? 0,
      });
    return perRuns.get(key) as PerRun;
  };
  return (work) => {
    const { source } = work;
    const whole = "live" in work;
    if (!uses.has(source)) uses.set(source, modelUseOf(source.baseline));
    const [candidate = {}] = whole ? work.live : [work.candidate];
    const calls = whole ? work.live.flatMap((target) => selectCalls(source.baseline, target)) : [work.call];
    const steps = new Set(calls.map((call) => call.step));
    const [step, from] = [steps.size > 1 ? "*" : [...steps].join(), calls[0]?.options.model ?? "default"];
    return {
      harness,
      whole,
      step,
      from,
      recordedModel: (calls[0] && modelOf(calls[0])) ?? "default",
      candidate: candidateName(candidate),
      crossHarness: calls.some((call) => crossesHarness(call, candidate.model)),
      case: caseOf(context, work),
      perRun: whole ? perRun(source) : perRun(source, step, from),
      runCost: perRun(source).cost,
      use: uses.get(source) as ModelUse,
    };
  };
}
