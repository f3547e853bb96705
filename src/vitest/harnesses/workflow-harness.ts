import { resolve } from "node:path";
import { attachHarnessRunToError, type Harness, type JsonValue } from "vitest-evals/harness";
import { captureRun } from "../../agentprism/capture-run.js";
import type { ExecOptions } from "../../agentprism/engine.js";
import { agentsUsed } from "../../agentprism/frozen-routing.js";
import type { Baseline } from "../../baseline/baseline.js";
import type { RunCall } from "../../baseline/run-call.js";
import { credentialsOf } from "../../baseline/save-baseline.js";
import { parseScript } from "../../baseline/script.js";
import { nameSteps } from "../../baseline/steps.js";
import { isAnswerFault, WorkflowError } from "../../data/errors.js";
import { toPortable } from "../../data/folder.js";
import { canonicalJson, type Json, sha256 } from "../../data/json.js";
import { readTextFile } from "../../data/json-file.js";
import { storedAnswers } from "../../model/answers/stored-answers.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { AgentRunner } from "../../model/runner.js";
import { NO_MODEL, propagate } from "../../replay/run-propagation.js";
import { credentialsIn, serversOf } from "../../secrets/credentials.js";
import { unredacted } from "../../secrets/secrets.js";
import { type ContextOptions, openContext, type SuiteContext } from "../../study/context.js";
import { estimateOf, priceOf } from "../../study/money/pricing.js";
import { checkContextOptions } from "../../study/options.js";
import { nestedWorkflows } from "../../study/planning/nested-workflows.js";
import type { BaselineInput } from "../../study/planning/sources.js";
import { runAppLive } from "../../study/record-app.js";
import { gitState } from "../../workspace/git-state.js";
import { scratchPath } from "../../workspace/scratch.js";
import { afterUse, dryRunGuard } from "../hooks.js";
import { runSettings } from "../run-settings.js";
import { harnessRun, publishable } from "./harness-run.js";
import { secretKeeper } from "./secret-keeper.js";

/** Options of `workflowHarness`. */
export interface WorkflowHarnessOptions extends Omit<ContextOptions, "check" | "models"> {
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
  receipts?: Receipt[];
  error?: { code: string; message: string };
}

/** A vitest-evals harness whose output is a workflow's result, and whose session and spans are its calls. */
export function workflowHarness<Output extends JsonValue | undefined = JsonValue | undefined>(
  options: WorkflowHarnessOptions = {},
): Harness<WorkflowInput, Output> {
  const { script: _script, workflows: _workflows, exec: _exec, ...shared } = options;
  checkContextOptions("workflowHarness", shared);
  const context = openContext(shared, runSettings());
  const guard = dryRunGuard();
  const handOver = secretKeeper();
  const counts = new Map<string, number>();
  afterUse(context.close);

  async function end(input: WorkflowInput, signal: AbortSignal | undefined): Promise<Ended> {
    if ("baseline" in input) return replay(context, (await context.sources.get(input.baseline)).baseline, options);
    const { args, script: given = options.script, trial: numbered, ...others } = input;
    const { script, workflows } = await readScripts(context, { ...options, script: given });
    if (!script === !context.app || Object.keys(others).length > 0)
      throw new Error("workflowHarness runs { baseline }, or { args } with a script or an app.");
    const name = script ? parseScript(script).meta.name : "app";
    const sample = sha256(canonicalJson([name, args])).slice(0, 16);
    counts.set(sample, (counts.get(sample) ?? 0) + 1);
    const scope = { sample, trial: numbered ?? counts.get(sample) ?? 1 };
    if (!context.app) return runLive(context, { ...options, script, workflows, args, signal }, scope);
    const run = await runAppLive(context, context.app, { ...scope, args: args as Json, signal });
    return { name, result: run.result, calls: run.calls, receipts: run.receipts, error: run.failure };
  }

  return {
    name: "workflow",
    async run(input, { signal } = { artifacts: {}, setArtifact() {} }) {
      guard(signal);
      const ended = await end(input, signal);
      const secrets = credentialsOf({ args: "args" in input ? (input.args as Json) : null, calls: ended.calls });
      const { name, result, calls, receipts, error } = unredacted(ended, secrets);
      const whole = harnessRun<Output>({
        name,
        output: result,
        calls,
        cost: priceOf(context, calls).cost,
        error,
        artifacts: { calls, receipts },
      });
      const run = handOver(whole, secrets, signal);
      if (error) throw attachHarnessRunToError(new WorkflowError(publishable(error.message, secrets), error.code), run);
      return run;
    },
  };
}

/** Reads a script, given as its text or its path, and the workflows that it calls. */
async function readScripts(
  { root }: SuiteContext,
  { script = "", workflows: given }: WorkflowHarnessOptions,
  recorded?: string[],
): Promise<{ script: string; workflows: Record<string, string> }> {
  const isPath = (one: string): boolean => one !== "" && !/\bexport\s+const\s+meta\b/.test(one);
  const read = async (one: string): Promise<string> => (isPath(one) ? readTextFile(resolve(root, one)) : one);
  const main = { text: await read(script), path: isPath(script) ? script : undefined };
  return { script: main.text, workflows: await nestedWorkflows({ root, script: main, given, recorded, read }) };
}

/** Without a script or an app of today's there is nothing to run: the baseline is the run. */
async function replay(context: SuiteContext, baseline: Baseline, options: WorkflowHarnessOptions): Promise<Ended> {
  const name = baseline.workflow;
  if (!options.script && !options.workflows && !options.app)
    return { name, result: baseline.result, calls: baseline.calls };
  const today = await readScripts(context, options, Object.keys(baseline.workflows ?? {}));
  const { result, calls, error } = await propagate({
    baseline,
    script: today.script || undefined,
    workflows: { ...baseline.workflows, ...today.workflows },
    engine: context.engine,
    app: context.app,
    runner: NO_MODEL,
    cwd: scratchPath(),
  });
  return { name, result, calls, error };
}

async function runLive(
  context: SuiteContext,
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
  const git = await gitState(context.root);
  const blank: Baseline = { format: 3, workflow: name, id: scope.sample, script, result: null, git, calls: [] };
  const secrets = credentialsIn(args);
  const workspace = context.workspaces.open({ baseline: blank, secrets });
  const receipts: Receipt[] = [];
  const stored = storedAnswers(context.runner, {
    ...context,
    secrets,
    workspace,
    scope: { role: "candidate", ...scope },
    onReceipt: (receipt) => receipts.push(receipt),
    estimate: (prompt, { model }) => estimateOf(context, model, prompt),
  });
  const runner: AgentRunner = {
    ...stored,
    async run(prompt, request) {
      secrets.push(...credentialsIn(serversOf(request)));
      return unredacted(await stored.run(prompt, request), secrets);
    },
  };
  const agents = agentsUsed([script, workflows, args], undefined, context.root);
  const options = {
    engine: context.engine,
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
  return toPortable(
    { name, result: named.result, calls: named.calls, receipts, error: swallowed ?? failure },
    workspace.path,
  );
}
