import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseScript } from "../../baseline/script.js";
import { mayUseOption } from "../../baseline/script-facts.js";
import { canonicalJson } from "../../data/json.js";
import { isWorkflowError, PAUSE_REASONS } from "../../model/calls/runner-failure.js";
import type { AgentRunner, RunOptions } from "../../model/runner.js";
import { detached } from "../embedded/run-script.js";
import { runDynamicWorkflow } from "../embedded/run-workflow.js";
import type { Engine, NativeIsolation, WorkflowOptions, WorkflowRun } from "../engine.js";
import { readAgents, readTiers } from "../routing.js";
import { agentprismBackends } from "./backends.js";
import { plainRequest } from "./plain-request.js";
import type { AgentPrismOptions, AgentPrismSdk } from "./sdk-types.js";

/** AgentPrism's own engine and coding agents, from the imported `@automatalabs/workflows`. */
export function agentprism(sdk: AgentPrismSdk, options: AgentPrismOptions = {}): Engine {
  const needed = ["WorkflowManager", "createAcpRunner", "WorkflowError"] as const;
  const missing = [...needed, ...(options.isolation ? (["runIsolation"] as const) : [])].find(
    (name) => typeof sdk?.[name] !== "function",
  );
  if (missing) {
    throw new TypeError(
      `agentprism(sdk): sdk has no ${missing}. Pass all of version 0.50: import * as sdk from "@automatalabs/workflows".`,
    );
  }
  if (options.isolation !== undefined && options.isolation !== "native") {
    throw new TypeError(`agentprism(sdk): isolation is "${options.isolation}". Write "native", or leave it out.`);
  }
  const { runner, approve, dispose } = agentprismBackends(sdk, options);
  return {
    runner,
    dispose,
    nativeIsolation: options.isolation && nativeIsolation(sdk, options),
    async run(script, run) {
      await approve(parseScript(script).meta.backends);
      return routesAlike(script, run) ? runOnSdk(sdk, script, run) : runDynamicWorkflow(script, run);
    },
  };
}

/** Whether the SDK, which takes routing only from this machine's files, would route as `options` asks. */
function routesAlike(script: string, options: WorkflowOptions): boolean {
  const { tiers, agents, mainModel, workflows, args } = options;
  const uses = (option: string): boolean => mayUseOption({ script, workflows, args }, option);
  const differs = (given: object | undefined, read: () => object): boolean =>
    given !== undefined && canonicalJson(given) !== canonicalJson(read());
  if (uses("tier") && (mainModel !== undefined || differs(tiers, readTiers))) return false;
  return !(uses("agentType") && differs(agents, () => readAgents(resolve(options.cwd ?? ""))));
}

async function runOnSdk(sdk: AgentPrismSdk, script: string, options: WorkflowOptions): Promise<WorkflowRun> {
  const { args, cwd, workflows = {}, exec = {} } = options;
  const { concurrency, agentRetries, agentTimeoutMs, maxAgents, signal } = exec;
  const confirm = exec.confirm && withSdkErrors(sdk, exec.confirm.bind(exec));
  const saved = new Map(Object.entries(workflows));
  const scriptBackends = parseScript(script).meta.backends;
  const limits = { concurrency, agentRetries, agentTimeoutMs, maxAgents };
  // Even without journaling, AgentPrism makes folders in its store and rewrites the interrupted runs there.
  const persistenceRoot = await mkdtemp(join(tmpdir(), "agentprism-evals-store-"));
  const manager = new sdk.WorkflowManager({
    agent: sdkRunner(sdk, options.runner),
    cwd: resolve(cwd ?? ""),
    loadSavedWorkflow: (name: string) => saved.get(name),
    persistenceRoot,
  } as never);
  const run = (await manager
    .runSync(script, args, { ...limits, signal, confirm, scriptBackends, journaling: false } as never)
    .finally(() => {
      manager.dispose();
      return rm(persistenceRoot, { recursive: true, force: true });
    })) as WorkflowRun;
  const { runId, status, reason, calls = [], tokenUsage } = run;
  if (status === "completed") return { runId, status, result: detached(run.result), calls, tokenUsage };
  return { runId, status, reason, errorCode: run.errorCode ?? codeOf({ ...run, calls }), calls, tokenUsage };
}

/** The SDK's result gives a failure's reason, but not its code. */
function codeOf({ status, reason, calls }: WorkflowRun): string | undefined {
  if (status === "aborted") return "WORKFLOW_ABORTED";
  if (status === "paused") return [...PAUSE_REASONS].find(([, pause]) => pause === reason)?.[0];
  return calls.find(({ error }) => error?.message === reason)?.error?.code ?? "SCRIPT_ERROR";
}

function nativeIsolation(sdk: AgentPrismSdk, options: AgentPrismOptions): NativeIsolation {
  const { persistenceRoot, environmentKey } = options;
  const project = resolve(options.project ?? "");
  return {
    project,
    run({ baselineRunId, target, runner, signal }) {
      const request = {
        baselineRunId,
        live: [target],
        runner: sdkRunner(sdk, runner),
        signal,
        cwd: project,
        persistenceRoot,
        environmentKey,
        journaling: false,
        // Isolation itself starts nothing, and the engine's runner asks for approval before it does.
        allowScriptBackends: true,
      };
      return sdk.runIsolation?.(request as never) as ReturnType<NativeIsolation["run"]>;
    },
  };
}

/** `runner`, asked as the embedded engine would ask it, so that a baseline fits both engines. */
function sdkRunner(sdk: AgentPrismSdk, runner: AgentRunner): AgentRunner {
  const run = async (prompt: string, options: RunOptions): Promise<unknown> =>
    detached(await runner.run(prompt, plainRequest(options)));
  return { run: withSdkErrors(sdk, run) };
}

/** The SDK knows errors by `instanceof`, and would turn any other into a `null` answer. */
function withSdkErrors<A extends unknown[]>(
  sdk: AgentPrismSdk,
  call: (...args: A) => unknown,
): (...args: A) => Promise<unknown> {
  return async (...args) => {
    try {
      return await call(...args);
    } catch (error) {
      if (error instanceof sdk.WorkflowError || !isWorkflowError(error)) throw error;
      throw new sdk.WorkflowError(error.message, error.code as never, { recoverable: error.recoverable });
    }
  };
}
