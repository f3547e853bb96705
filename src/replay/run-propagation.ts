import { embeddedEngine } from "../agentprism/embedded/run-workflow.js";
import type { Engine, WorkflowRun } from "../agentprism/engine.js";
import type { Baseline } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import type { Routing } from "../baseline/run-settings.js";
import { mayUseOption } from "../baseline/script-facts.js";
import { errorMessage, WorkflowError } from "../data/errors.js";
import { toLocal, toPortable } from "../data/folder.js";
import { canonicalJson, type Json } from "../data/json.js";
import type { AgentRunner } from "../model/runner.js";
import type { Failure } from "./failure.js";
import { inFolder, type ReplayOptions } from "./in-folder.js";
import { whyNoRerun } from "./obstacles.js";
import { Propagator, type Rerun } from "./propagator.js";
import type { ReplayReport } from "./replay-report.js";
import { liveRow, servedRow } from "./replay-row.js";
import { type RerunApp, rehearseApp, rerunApp } from "./rerun-app.js";
import { selectCalls, type Target } from "./targets.js";

/** Options of `runPropagation`. */
export interface PropagationOptions extends ReplayOptions {
  live?: Target[];
  /** The text of a script to run in place of the baseline's. */
  script?: string;
  engine?: Engine;
  /** In place of the baseline's own. */
  routing?: Routing;
  /** The texts of nested workflows by name, in place of the baseline's own. */
  workflows?: Record<string, string>;
  /** For the run of an app: today's app, or `"recorded"` for one that asks just what was recorded and is not run. */
  app?: TodaysApp | "recorded";
}

/** How a rerun ended. `failed` is the script's doing or a model's; `error` says nothing about either. */
export interface PropagationResult {
  status: "completed" | "failed" | "paused" | "error";
  /** As in a baseline, the folder is a placeholder in it. */
  result?: Json;
  /** Why there is no result to go by. */
  error?: Failure;
  report: ReplayReport;
  /** Every call of the rerun, served or live, in the order of `report.calls`. */
  calls: RunCall[];
}

/** An app, with those of its reruns that were just like their baselines. */
export type TodaysApp = RerunApp & { unchanged: WeakMap<Baseline, PropagationResult> };

/** Stands in for a runner where only the recorded answers may be used. */
export const NO_MODEL: AgentRunner = {
  conversations: true,
  async run(_prompt, { label }) {
    throw new WorkflowError(
      `The baseline has no answer to the request of "${label}". Record it again.`,
      "REPLAY_DIVERGENCE",
    );
  },
};

/** Reruns a baseline's script with the candidates' answers flowing in. Unchanged calls are served; others run live. */
export async function runPropagation(options: PropagationOptions): Promise<PropagationResult> {
  const { baseline, live = [], script } = options;
  // A changed script may have steps that the baseline lacks.
  for (const target of live) if (script === undefined || !("step" in target)) selectCalls(baseline, target);
  return inFolder(options, (setting) => propagate({ ...options, ...setting }));
}

/** `runPropagation` in a folder that is ready, for targets that some baselines may lack. */
export async function propagate(options: PropagationOptions & { cwd: string }): Promise<PropagationResult> {
  const { baseline, live = [], script = baseline.script } = options;
  const why = whyNoRerun({ ...baseline, script }, options.app);
  if (!why && baseline.app && options.app) return propagateApp(options.app, { ...options, live });
  if (why || !script) throw new WorkflowError(`The baseline cannot be rerun whole: ${why}`, "RECORDING_UNUSABLE");
  if (baseline.calls.some((call) => call.wrote)) {
    const free = await rerun({ ...options, live, script, runner: NO_MODEL, files: undefined, serveWrites: true });
    if (free.report.calls.every(({ kind, mode }) => mode === "served" || kind === "checkpoint")) return free;
  }
  return rerun({ ...options, live, script });
}

/** An app's tools really run, so one that has asked and returned just what was recorded is not run for that again. */
async function propagateApp(app: TodaysApp | "recorded", options: Rerun): Promise<PropagationResult> {
  const { baseline, live } = options;
  const known = app !== "recorded" && live.length === 0 ? app.unchanged : undefined;
  const earlier = known?.get(baseline);
  if (earlier) return earlier;
  const propagator = new Propagator({ ...options, unordered: true });
  const ended = await (app === "recorded" ? rehearseApp(baseline, propagator) : rerunApp(app, options, propagator));
  const { result, error = propagator.error } = ended;
  const details = { report: reportOf(baseline, "", propagator), calls: propagator.visits.map(({ call }) => call) };
  if (error) return { status: error.outcome === "fault" ? "failed" : "error", error, ...details };
  const whole = { status: "completed" as const, result, ...details };
  const isServed = propagator.visits.every(({ mode }) => mode === "served");
  if (isServed && canonicalJson(result) === canonicalJson(baseline.result)) known?.set(baseline, whole);
  return whole;
}

async function rerun(options: Rerun & PropagationOptions & { script: string }): Promise<PropagationResult> {
  const { baseline, cwd, signal, engine = embeddedEngine } = options;
  const { script, args, workflows, routing } = toLocal(
    {
      script: options.script,
      args: baseline.args,
      workflows: options.workflows ?? baseline.workflows,
      routing: options.routing ?? baseline.routing,
    },
    cwd,
  );
  // Another engine would count the wait of an answer that is held back against its time-out.
  const unordered = engine !== embeddedEngine && mayUseOption({ script, workflows, args }, "timeoutMs");
  const propagator = new Propagator({ ...options, unordered });
  const exec = { ...baseline.limits, signal, confirm: propagator.confirm };
  const runner = { run: propagator.run };
  const run = await engine.run(script, {
    ...routing,
    tiers: routing?.tiers ?? {},
    agents: routing?.agents ?? {},
    args,
    workflows,
    cwd,
    runner,
    exec,
  });
  for (const { index, phase } of run.calls) {
    const visit = propagator.visitOf({ runId: run.runId, callIndex: index });
    if (visit) visit.call.phase ??= phase;
  }
  const details = {
    report: reportOf(baseline, run.runId, propagator),
    calls: propagator.visits.map(({ call }) => call),
  };
  const error = propagator.error ?? endingOf(run, signal);
  if (!error)
    return { status: "completed", result: toPortable(JSON.parse(JSON.stringify(run.result ?? null)), cwd), ...details };
  const paused = !propagator.error && asksSomebody(run, signal);
  return {
    status: paused ? "paused" : error.outcome === "fault" ? "failed" : "error",
    error: toPortable(error, cwd),
    ...details,
  };
}

function endingOf(run: WorkflowRun, signal: AbortSignal | undefined): Failure | undefined {
  if (run.status === "completed") return undefined;
  if (signal?.aborted) return { outcome: "error", code: "WORKFLOW_ABORTED", message: errorMessage(signal.reason) };
  const code = run.errorCode ?? "SCRIPT_ERROR";
  if (asksSomebody(run, signal))
    return { outcome: "error", code: "CHECKPOINT_REQUIRED", message: "The run stopped at a new checkpoint." };
  return { outcome: "fault", code, message: `the script failed: ${run.reason}` };
}

function asksSomebody({ errorCode }: WorkflowRun, signal: AbortSignal | undefined): boolean {
  return !signal?.aborted && (errorCode === "CHECKPOINT_REQUIRED" || errorCode === "WORKFLOW_ABORTED");
}

function reportOf(baseline: Baseline, runId: string, { visits, recorded }: Propagator): ReplayReport {
  const calls = visits.map(({ call, recorded, mode }) =>
    recorded && mode === "served" ? servedRow(recorded, call.index) : liveRow(call, recorded, mode === "live-target"),
  );
  const asked = visits.filter(({ call, mode }) => call.kind === "checkpoint" && mode !== "served");
  return {
    baselineRunId: baseline.id,
    isolationRunId: runId,
    targets: calls.flatMap(({ mode, recordedIndex, overrideModel: model }) =>
      mode === "live-target" && recordedIndex !== undefined ? [{ recordedIndex, model }] : [],
    ),
    calls,
    unvisitedRecordedIndexes: recorded.unvisited(),
    notes: asked.map(({ call }) => `a new checkpoint, which nobody answered: ${JSON.stringify(call.prompt)}`),
    finalized: true,
  };
}
