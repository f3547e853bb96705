import pLimit from "p-limit";
import { findBaselines, withStepsAlike } from "../agentprism/find-baselines.js";
import { DEFAULT_MARGIN } from "../verdict/rule.js";
import { callsByStep, perRunOf } from "./cases.js";
import { readChangedScript } from "./changed-script.js";
import { isDryRun } from "./dry-run.js";
import type { Experiment, Setup } from "./experiment.js";
import type { JudgeModel } from "./judges.js";
import { openLab } from "./lab.js";
import type { Entry, Log, SuiteHeader } from "./log.js";
import { candidateName, candidateOf } from "./options.js";
import { sourceMaker } from "./source.js";
import { checkFields, stepExperiment, unknownStep } from "./step-experiment.js";
import { type Change, workflowExperiment } from "./workflow-experiment.js";

/** All that a suite will try, known before any trial. */
export interface PlannedSuite {
  header: SuiteHeader;
  setup: Setup;
  experiments: Experiment[];
  /** The designs, and notes on them. */
  entries: Entry[];
  /** Whether the cheapest plan is to be tried once the steps have their verdicts. */
  confirms: boolean;
}

/** Where a run is, and how much it may do at once and for how long. */
export interface RunSettings {
  root: string;
  concurrency: number;
  /** Of one trial, in milliseconds; 0 is no limit. */
  timeout: number;
}

/** Loads a suite's baselines and lays out its experiments. It calls no model. */
export async function planSuite(
  name: string,
  options: Setup["options"],
  judges: JudgeModel[],
  run: RunSettings,
): Promise<PlannedSuite> {
  const { margin = DEFAULT_MARGIN, earlyStop = true, casesPerStep = 20, candidates = [] } = options;
  const lab = openLab(options, run.root);
  const found = await findBaselines([options.baselines].flat(), run.root, { engine: lab.engine });
  const sources = withStepsAlike(found).map(sourceMaker());
  const setup: Setup = { lab, sources, judges, options, margin, earlyStop, casesPerStep, schedule: scheduler(run) };
  const steps = callsByStep(sources);
  checkFields(setup, steps);
  const entries: Entry[] = [];
  const experiments = [...new Set(options.steps ?? steps.keys())].flatMap((step) => {
    const calls = steps.get(step);
    if (!calls) throw unknownStep("steps", step, steps);
    return candidates.length > 0 ? [stepExperiment(setup, step, calls)] : [];
  });
  const log: Log = (entry) => entries.push(entry);
  const change = await namedChange(setup, steps, log);
  if (change?.script && candidates.length > 0) {
    entries.push({
      kind: "note",
      text: "The steps' verdicts are on the recorded prompts. To try a model on the new script, set plan.",
    });
  }
  if (change) experiments.push(await workflowExperiment(setup, change, log));
  entries.push(...experiments.map(({ design }) => ({ kind: "design" as const, design })));
  const header = {
    name,
    baselines: sources.length,
    margin,
    gate: gateOf(options),
    dryRun: options.dryRun === true || isDryRun(),
    runCost: perRunOf(
      lab,
      sources.map(({ baseline }) => baseline),
    ).cost,
  };
  return { header, setup, experiments, entries, confirms: !change && options.confirm !== false };
}

function gateOf({ gate, script, plan, candidates = [] }: Setup["options"]): SuiteHeader["gate"] {
  if (gate !== undefined) return { on: gate, reason: "as set" };
  if (script) return { on: true, reason: "a changed script is a claim" };
  if (plan) return { on: true, reason: "a named plan is a claim" };
  if (candidates.length > 1) return { on: false, reason: "several candidates are a survey" };
  return { on: true, reason: "one candidate is a claim" };
}

async function namedChange(setup: Setup, steps: Map<string, unknown>, log: Log): Promise<Change | undefined> {
  const { plan, script: path, steps: chosen = ["*"] } = setup.options;
  if (!plan && !path) return undefined;
  const script = path ? await readChangedScript(setup, path, log) : undefined;
  const text = JSON.stringify([script?.text ?? "", script?.workflows ?? {}]);
  const named = typeof plan === "string" ? chosen.map((step) => [step, plan] as const) : Object.entries(plan ?? {});
  const swaps = named.map(([step, option]) => {
    if (step !== "*" && !steps.has(step) && !text.includes(step)) throw unknownStep("plan", step, steps);
    return { step, name: candidateName(candidateOf(option)), candidate: candidateOf(option) };
  });
  return { swaps, script };
}

function scheduler({ concurrency, timeout }: RunSettings): Setup["schedule"] {
  const limit = pLimit(concurrency || Number.POSITIVE_INFINITY);
  return (work, signal) =>
    limit(async () => {
      const deadline = new AbortController();
      const expire = (): void =>
        deadline.abort(new Error(`The trial timed out after ${timeout} ms. Raise testTimeout.`));
      const timer = timeout > 0 ? setTimeout(expire, timeout) : undefined;
      return work(AbortSignal.any([deadline.signal, ...(signal ? [signal] : [])])).finally(() => clearTimeout(timer));
    });
}
