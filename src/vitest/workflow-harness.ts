import { resolve } from "node:path";
import { attachHarnessRunToError, type Harness, type JsonValue } from "vitest-evals/harness";
import { captureRun } from "../agentprism/capture-run.js";
import type { ExecOptions } from "../agentprism/engine.js";
import { agentsUsed } from "../agentprism/frozen-routing.js";
import type { Baseline } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import { credentialsOf } from "../baseline/save-baseline.js";
import { parseScript } from "../baseline/script.js";
import { nameSteps } from "../baseline/steps.js";
import { isAnswerFault, WorkflowError } from "../data/errors.js";
import { toPortable } from "../data/folder.js";
import { canonicalJson, type Json, sha256 } from "../data/json.js";
import { readTextFile } from "../data/json-file.js";
import type { AgentRunner } from "../model/runner.js";
import { trialRunner } from "../model/trial-runner.js";
import { NO_MODEL, propagate } from "../replay/run-propagation.js";
import { credentialsIn, serversOf } from "../secrets/credentials.js";
import { unredacted } from "../secrets/secrets.js";
import { type Lab, type LabOptions, openLab } from "../study/lab.js";
import { nestedWorkflows } from "../study/nested-workflows.js";
import { checkLabOptions } from "../study/options.js";
import { expectedCost, priceOf } from "../study/pricing.js";
import { gitState } from "../workspace/git-state.js";
import { scratchPath } from "../workspace/scratch.js";
import { type BaselineInput, sourceLoader } from "./baseline-input.js";
import { harnessRun, publishable } from "./harness-run.js";
import { afterUse, dryRunGuard } from "./hooks.js";
import { runSettings } from "./run-settings.js";
import { secretKeeper } from "./secret-keeper.js";

/** Options of `workflowHarness`. */
export interface WorkflowHarnessOptions extends Omit<LabOptions, "check" | "models"> {
  /** A script's text, or its path from the project's root. */
  script?: string;
  /** The texts or paths of nested workflows, by name. Default: the files of those names beside `script`. */
  workflows?: Record<string, string>;
  exec?: Omit<ExecOptions, "signal">;
}

/** A baseline to replay for free, or the arguments to run the script on. */
export type WorkflowInput = { baseline: BaselineInput } | { args?: unknown; script?: string; trial?: number };

interface Ended {
  name: string;
  result?: Json;
  calls: RunCall[];
  error?: { code: string; message: string };
}

/** A vitest-evals harness whose output is a workflow's result, and whose session and spans are its calls. */
export function workflowHarness<Output extends JsonValue | undefined = JsonValue | undefined>(
  options: WorkflowHarnessOptions = {},
): Harness<WorkflowInput, Output> {
  const { script: _script, workflows: _workflows, exec: _exec, ...labOptions } = options;
  checkLabOptions("workflowHarness", labOptions);
  const lab = openLab(labOptions, runSettings().root);
  const sourceOf = sourceLoader(lab);
  const guard = dryRunGuard();
  const handOver = secretKeeper();
  const counts = new Map<string, number>();
  if (lab.engine?.dispose) afterUse(() => lab.engine?.dispose?.());

  async function end(input: WorkflowInput, signal: AbortSignal | undefined): Promise<Ended> {
    if ("baseline" in input) return replay(lab, (await sourceOf(input.baseline)).baseline, options);
    const { args, script: given = options.script, trial: numbered, ...others } = input;
    const { script, workflows } = await readScripts(lab, { ...options, script: given });
    if (!script || Object.keys(others).length > 0)
      throw new Error("workflowHarness runs { baseline }, or { args } with a script.");
    const sample = sha256(canonicalJson([parseScript(script).meta.name, args])).slice(0, 16);
    counts.set(sample, (counts.get(sample) ?? 0) + 1);
    return runLive(
      lab,
      { ...options, script, workflows, args, signal },
      { sample, trial: numbered ?? counts.get(sample) ?? 1 },
    );
  }

  return {
    name: "workflow",
    async run(input, { signal } = { artifacts: {}, setArtifact() {} }) {
      guard(signal);
      const ended = await end(input, signal);
      const secrets = credentialsOf({ args: "args" in input ? (input.args as Json) : null, calls: ended.calls });
      const { name, result, calls, error } = unredacted(ended, secrets);
      const whole = harnessRun<Output>({
        name,
        output: result,
        calls,
        cost: priceOf(lab, calls).cost,
        error,
        artifacts: { calls },
      });
      const run = handOver(whole, secrets, signal);
      if (error) throw attachHarnessRunToError(new WorkflowError(publishable(error.message, secrets), error.code), run);
      return run;
    },
  };
}

/** Reads a script, given as its text or its path, and the workflows that it calls. */
async function readScripts(
  { root }: Lab,
  { script = "", workflows: given }: WorkflowHarnessOptions,
  recorded?: string[],
): Promise<{ script: string; workflows: Record<string, string> }> {
  const isPath = (one: string): boolean => one !== "" && !/\bexport\s+const\s+meta\b/.test(one);
  const read = async (one: string): Promise<string> => (isPath(one) ? readTextFile(resolve(root, one)) : one);
  const main = { text: await read(script), path: isPath(script) ? script : undefined };
  return { script: main.text, workflows: await nestedWorkflows({ root, script: main, given, recorded, read }) };
}

/** Without a script of today's there is nothing to run: the baseline is the run. */
async function replay(lab: Lab, baseline: Baseline, options: WorkflowHarnessOptions): Promise<Ended> {
  const name = baseline.workflow;
  if (!options.script && !options.workflows) return { name, result: baseline.result, calls: baseline.calls };
  const today = await readScripts(lab, options, Object.keys(baseline.workflows ?? {}));
  const { result, calls, error } = await propagate({
    baseline,
    script: today.script || undefined,
    workflows: { ...baseline.workflows, ...today.workflows },
    engine: lab.engine,
    runner: NO_MODEL,
    cwd: scratchPath(),
  });
  return { name, result, calls, error };
}

async function runLive(
  lab: Lab,
  {
    script,
    args,
    workflows,
    exec,
    signal,
  }: WorkflowHarnessOptions & { script: string; args: unknown; signal?: AbortSignal },
  scope: { sample: string; trial: number },
): Promise<Ended> {
  const { name } = parseScript(script).meta;
  const git = await gitState(lab.root);
  const blank: Baseline = { format: 1, workflow: name, id: scope.sample, script, result: null, git, calls: [] };
  const secrets = credentialsIn(args);
  const workspace = lab.workspaces.open({ baseline: blank, secrets });
  const stored = trialRunner(lab.runner, {
    ...lab,
    secrets,
    workspace,
    scope: { role: "candidate", ...scope },
    estimate: (prompt, { model }) => expectedCost(lab, model, prompt),
  });
  const runner: AgentRunner = {
    ...stored,
    async run(prompt, request) {
      secrets.push(...credentialsIn(serversOf(request)));
      return unredacted(await stored.run(prompt, request), secrets);
    },
  };
  const agents = agentsUsed([script, workflows, args], undefined, lab.root);
  const options = {
    engine: lab.engine,
    runner,
    args,
    workflows,
    agents,
    cwd: workspace.path,
    exec: { ...exec, signal },
  };
  const { run, calls } = await captureRun(script, options).finally(() => workspace.dispose());
  // A script may swallow a provider's error, and its result then says nothing about the workflow.
  const swallowed = calls.find(
    ({ error }) => error && !isAnswerFault(error.code) && error.code !== "WORKFLOW_ABORTED",
  )?.error;
  const failure =
    run.status === "completed"
      ? undefined
      : { code: run.errorCode ?? "SCRIPT_ERROR", message: `The run ${run.status}: ${run.reason}` };
  const [named = blank] = nameSteps([{ ...blank, args: args as Json, result: run.result as Json, calls }]);
  return toPortable({ name, result: named.result, calls: named.calls, error: swallowed ?? failure }, workspace.path);
}
