import { canonicalJson } from "../engine/json.js";
import { type Candidate, reachable } from "../replay/candidate.js";
import { NO_MODEL, propagate } from "../replay/run-propagation.js";
import { type Target, targetFor } from "../replay/targets.js";
import { scratchPath } from "../runners/scratch.js";
import { hasFreeText } from "../scoring/has-free-text.js";
import { rerunOf } from "./attempt.js";
import { caseOf, perRunOf, stableSample } from "./cases.js";
import { type Experiment, fieldsOf, type Setup } from "./experiment.js";
import { judgeFor } from "./judges.js";
import type { Log } from "./log.js";
import { crossesHarness } from "./pricing.js";
import { NO_OUTCOME } from "./score-attempt.js";
import type { Source } from "./source.js";
import { defaultTrials } from "./waves.js";

/** A change to a whole workflow. */
export interface Change {
  swaps: { step: string; name: string; candidate: Candidate }[];
  script?: { path: string; text: string };
}

/** Reruns whole baselines with a change, and holds each result against the recorded one. */
export async function workflowExperiment(setup: Setup, { swaps, script }: Change, log: Log): Promise<Experiment> {
  const { lab, options } = setup;
  const live: Target[] = swaps.map(({ step, candidate }) => ({ step, ...candidate }));
  const workOn = (source: Source) => ({ source, live, script: script?.text });
  const { whole, changed, newModels } = await survey(setup, workOn, log);
  // A script that changes nothing holds on every baseline. A swap that changes nothing was never tried.
  const touched = changed.length > 0 || swaps.length > 0 ? changed : whole;
  const sample = stableSample(touched.map(workOn), setup.casesPerStep);
  if (sample.length < touched.length)
    log({ kind: "note", text: `Whole workflow: tried on ${sample.length} of ${touched.length} baselines.` });
  const cases = sample.map((work) => caseOf(lab, work));
  const byName = new Map(touched.map((source) => [source.name, source]));
  const trialsPerCase = options.trials ?? defaultTrials(cases.length);
  const fields = fieldsOf(setup, "$result");
  const judged = setup.judges.length > 0 && cases.some(({ reference }) => hasFreeText(reference, { fields }));
  const candidates = [...live.flatMap(({ model }) => model ?? []), ...newModels];
  const blocked = obstacleTo(setup, touched, changed.length > 0);
  const arm = {
    name: "workflow",
    judge: (judged && judgeFor(setup.judges, candidates, options.families)?.model) || null,
    planned: blocked ? 0 : cases.length * trialsPerCase,
    crossHarness: touched.some(({ baseline }) =>
      baseline.calls.some((call) =>
        crossesHarness(call, targetFor(live, call)?.model ?? reachable(call.options.model, lab.models)),
      ),
    ),
    blocked,
  };
  const named = Object.fromEntries(swaps.map(({ step, name }) => [step, name]));
  const subject = { kind: "workflow" as const, swaps: named, script: script?.path };
  const perRun = perRunOf(
    lab,
    touched.map(({ baseline }) => baseline),
  );
  return {
    design: { id: `workflow ${canonicalJson(named)}`, subject, cases, trialsPerCase, perRun, arms: [arm] },
    fields,
    candidateWork: (_arm, { id }) => workOn(byName.get(id) as Source),
    controlWork: ({ id }, liveSteps) => ({
      source: byName.get(id) as Source,
      live: (script ? liveSteps : swaps.map(({ step }) => step)).map((step) => ({ step })),
    }),
  };
}

/** Finds, for free, the baselines that a change touches. The others would pass for nothing, and water failures down. */
async function survey(
  { lab, sources }: Setup,
  workOn: (source: Source) => Parameters<typeof rerunOf>[1],
  log: Log,
): Promise<{ whole: Source[]; changed: Source[]; newModels: string[] }> {
  const whole: Source[] = [];
  const touched: Source[] = [];
  const newModels = new Set<string>();
  for (const source of sources) {
    const { name, baseline } = source;
    if (baseline.unreplayable) {
      log({ kind: "note", text: `${name} cannot be rerun whole: ${baseline.unreplayable}` });
      continue;
    }
    whole.push(source);
    const { status, result, report, calls } = await propagate({
      ...rerunOf(lab, workOn(source)),
      runner: NO_MODEL,
      cwd: scratchPath(),
    });
    const isServed =
      report.calls.every(({ mode }) => mode === "served") && report.unvisitedRecordedIndexes?.length === 0;
    if (status !== "completed" || !isServed || canonicalJson(result) !== canonicalJson(baseline.result))
      touched.push(source);
    const recorded = new Set(baseline.calls.map(({ options }) => options.model));
    for (const { options } of calls) if (options.model && !recorded.has(options.model)) newModels.add(options.model);
  }
  if (touched.length > 0 && touched.length < whole.length) {
    log({
      kind: "note",
      text: `Whole workflow: the change touches ${touched.length} of ${whole.length} baselines. Its verdict and cost are of those.`,
    });
  }
  return { whole, changed: touched, newModels: [...newModels] };
}

function obstacleTo({ lab, sources }: Setup, touched: Source[], changes: boolean): string | undefined {
  if (touched.length === 0) {
    const unreplayable = sources.find(({ baseline }) => baseline.unreplayable)?.baseline.unreplayable;
    return unreplayable
      ? `no baseline that it touches can be rerun whole: ${unreplayable}`
      : "no baseline reaches its steps. Record a run that does.";
  }
  const showsOutcome = ({ baseline }: Source): boolean =>
    baseline.result !== null || (lab.check !== undefined && baseline.calls.some(({ wrote }) => wrote));
  return changes && !touched.some(showsOutcome) ? NO_OUTCOME : undefined;
}
