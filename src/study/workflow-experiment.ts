import { canonicalJson } from "../data/json.js";
import { type Candidate, reachable } from "../replay/candidate.js";
import { type Target, targetFor } from "../replay/targets.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import { rerunOf } from "./attempt.js";
import { caseOf, perRunOf, stableSample } from "./cases.js";
import type { ChangedScript } from "./changed-script.js";
import { type Experiment, fieldsOf, type Setup } from "./experiment.js";
import { judgeFor } from "./judges.js";
import type { Log } from "./log.js";
import { crossesHarness } from "./pricing.js";
import { breaks, type Probe, probe, replacedCalls } from "./probe.js";
import { NO_OUTCOME } from "./score-attempt.js";
import type { Source } from "./source.js";
import { defaultTrials } from "./waves.js";

/** A change to a whole workflow. */
export interface Change {
  swaps: { step: string; name: string; candidate: Candidate }[];
  script?: ChangedScript;
}

/** Reruns whole baselines with a change, and holds each result against the recorded one. */
export async function workflowExperiment(setup: Setup, { swaps, script }: Change, log: Log): Promise<Experiment> {
  const { lab, options } = setup;
  const live: Target[] = swaps.map(({ step, candidate }) => ({ step, ...candidate }));
  const workOn = (source: Source) => ({ source, live, script });
  const { probes, changed } = await survey(setup, workOn, log);
  const overProbes = (of: (one: Probe) => string[]): string[] => [...new Set([...probes.values()].flatMap(of))];
  // A script that changes nothing holds on every baseline. A swap that changes nothing was never tried.
  const touched = changed.length > 0 || swaps.length > 0 ? changed : [...probes.keys()];
  const fields = fieldsOf(setup, "$result");
  const broken = new Set(script && touched.filter((source) => breaks(probes.get(source) as Probe, fields)));
  const sample = stableSample(touched.map(workOn), setup.casesPerStep, ({ source }) => broken.has(source));
  if (sample.length < touched.length)
    log({ kind: "note", text: `Whole workflow: tried on ${sample.length} of ${touched.length} baselines.` });
  const cases = sample.map((work) => caseOf(lab, work));
  const byName = new Map(touched.map((source) => [source.name, source]));
  const trialsPerCase = options.trials ?? defaultTrials(cases.length);
  const judged = setup.judges.length > 0 && cases.some(({ reference }) => hasFreeText(reference, { fields }));
  const candidates = [...live.flatMap(({ model }) => model ?? []), ...overProbes(({ newModels }) => newModels)];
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
  const subject = {
    kind: "workflow" as const,
    swaps: named,
    script: script && {
      path: script.path,
      changedSteps: overProbes(({ changedSteps }) => changedSteps),
      probedSteps: overProbes(({ rows }) => rows.flatMap(({ step }) => step ?? [])),
      brokenCases: [...broken].map(({ name }) => name),
    },
  };
  const perRun = perRunOf(
    lab,
    touched.map(({ baseline }) => baseline),
  );
  return {
    design: { id: `workflow ${canonicalJson(named)}`, subject, cases, trialsPerCase, perRun, arms: [arm] },
    fields,
    candidateWork: (_arm, { id }) => workOn(byName.get(id) as Source),
    controlWork({ id }, trial) {
      const source = byName.get(id) as Source;
      return {
        source,
        live: script ? replacedCalls(probes.get(source) as Probe, trial) : swaps.map(({ step }) => ({ step })),
      };
    },
  };
}

/** Probes the baselines that can be rerun. Those that a change leaves alone would pass for nothing, and water failures down. */
async function survey(
  { lab, sources }: Setup,
  workOn: (source: Source) => Parameters<typeof rerunOf>[1],
  log: Log,
): Promise<{ probes: Map<Source, Probe>; changed: Source[] }> {
  const probes = new Map<Source, Probe>();
  for (const source of sources) {
    const { unreplayable } = source.baseline;
    if (unreplayable) log({ kind: "note", text: `${source.name} cannot be rerun whole: ${unreplayable}` });
    else probes.set(source, await probe(rerunOf(lab, workOn(source))));
  }
  const changed = sources.filter((source) => probes.get(source)?.touches);
  if (changed.length > 0 && changed.length < probes.size) {
    log({
      kind: "note",
      text: `Whole workflow: the change touches ${changed.length} of ${probes.size} baselines. Its verdict and cost are of those.`,
    });
  }
  return { probes, changed };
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
