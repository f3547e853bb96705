import { errorMessage } from "../data/errors.js";
import { missingTools } from "../replay/failure.js";
import { checkFieldPaths } from "../scoring/fields/check-field-paths.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import type { Arm } from "../verdict/study.js";
import { caseOf, perRunOf, type SourceCall, stableSample, whyUntestable } from "./cases.js";
import { type Experiment, fieldsOf, type Setup } from "./experiment.js";
import { judgeFor } from "./judges.js";
import { candidateName, candidateOf } from "./options.js";
import { crossesHarness, modelOf } from "./pricing.js";
import { defaultTrials } from "./waves.js";

/** A suite's candidates by name. A name shows a candidate's settings only where its model alone would not do. */
export function candidatesByName({ options }: Setup): Map<string, ReturnType<typeof candidateOf>> {
  const all = (options.candidates ?? []).map(candidateOf);
  const isShared = (model: string): boolean => all.filter((one) => one.model === model).length > 1;
  const named = new Map(all.map((one) => [isShared(one.model) ? candidateName(one) : one.model, one]));
  if (named.size < all.length) throw new Error("A candidate is listed twice. List each once.");
  return named;
}

/** Tries every candidate on a sample of one step's calls, each in isolation. */
export function stepExperiment(setup: Setup, step: string, recorded: SourceCall[]): Experiment {
  const { lab, options } = setup;
  const fields = fieldsOf(setup, step);
  const answered = recorded.filter(({ call }) => call.outcome === "result");
  const untestable = answered.flatMap((one) => {
    const reason = whyUntestable(one, lab.workspace);
    return reason ? [{ baseline: one.source.name, label: one.call.label, reason }] : [];
  });
  const testable = answered.filter((one) => !whyUntestable(one, lab.workspace));
  const sample = stableSample(testable, setup.casesPerStep);
  const cases = sample.map((one) => caseOf(lab, { ...one, candidate: {} }));
  const byId = new Map(cases.map(({ id }, at) => [id, sample[at] as SourceCall]));
  const trialsPerCase = options.trials ?? defaultTrials(cases.length);
  const calls = testable.map(({ call }) => call);
  const needsJudge = sample.some(({ call }) => hasFreeText(call.result, { schema: call.options.schema, fields }));

  const candidates = candidatesByName(setup);
  const arms = [...candidates].map(([name, { model }]): Arm => {
    const blocked =
      cases.length > 0
        ? missingTools(calls, lab.runner, model)
        : `no testable case: ${untestable[0]?.reason ?? "every recorded call failed. Record a run in which one succeeds."}`;
    const judged = needsJudge && !blocked && setup.judges.length > 0;
    const judge = judged ? judgeFor(setup.judges, [model], options.families)?.model : undefined;
    const crossHarness = calls.some((call) => crossesHarness(call, model));
    return { name, judge: judge ?? null, planned: blocked ? 0 : cases.length * trialsPerCase, crossHarness, blocked };
  });
  const models = [...new Set(recorded.map(({ call }) => modelOf(call) ?? "default"))];
  const subject = { kind: "step" as const, step, models, available: testable.length, untestable };
  const perRun = perRunOf(
    lab,
    setup.sources.map(({ baseline }) => baseline),
    step,
  );
  return {
    design: { id: `step ${step}`, subject, cases, trialsPerCase, perRun, arms },
    fields,
    candidateWork: (arm, { id }) => ({ ...(byId.get(id) as SourceCall), candidate: candidates.get(arm.name) ?? {} }),
    controlWork: ({ id }) => ({ ...(byId.get(id) as SourceCall), candidate: {} }),
  };
}

/** Throws for an override in `fields` that could never apply. */
export function checkFields(setup: Setup, steps: Map<string, SourceCall[]>): void {
  for (const [owner, fields] of Object.entries(setup.options.fields ?? {})) {
    const samples =
      owner === "$result"
        ? setup.sources.map(({ baseline }) => ({ reference: baseline.result }))
        : steps.get(owner)?.map(({ call }) => ({ reference: call.result, schema: call.options.schema }));
    if (!samples) throw unknownStep("fields", owner, steps);
    try {
      checkFieldPaths(fields, samples);
    } catch (cause) {
      throw new Error(`fields.${owner}: ${errorMessage(cause)}`, { cause });
    }
  }
}

/** The error for an option that names a step which no baseline has. */
export function unknownStep(option: string, step: string, steps: Map<string, unknown>): Error {
  return new Error(`${option}: no baseline has a step "${step}". The steps are: ${[...steps.keys()].join(", ")}.`);
}
