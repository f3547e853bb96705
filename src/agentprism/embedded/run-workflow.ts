import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { parseScript, type ScriptMeta } from "../../baseline/script.js";
import { errorMessage, WorkflowError } from "../../data/errors.js";
import { PAUSE_REASONS, scriptFailure } from "../../model/calls/runner-failure.js";
import { NO_USAGE } from "../../model/money/usage.js";
import type { CallRecord, Engine, WorkflowOptions, WorkflowRun } from "../engine.js";
import { detached, runScript } from "./run-script.js";
import type { RunState } from "./run-state.js";
import { type Ending, Supervisor } from "./supervisor.js";

/** Runs an AgentPrism workflow script in memory. A script that cannot be parsed throws; any other failure resolves. */
export async function runDynamicWorkflow(script: string, options: WorkflowOptions): Promise<WorkflowRun> {
  if (typeof options?.runner?.run !== "function") {
    throw new TypeError("runDynamicWorkflow() needs a runner: pass { runner: { run(prompt, options) } }.");
  }
  const parsed = parseScript(script);
  const run = startRun(options, parsed.meta);
  const { supervisor } = run;
  const runId = randomUUID();
  const calls: CallRecord[] = [];
  const signal = options.exec?.signal;
  const aborted = new WorkflowError("The run was aborted.", "WORKFLOW_ABORTED");
  const abort = (): void => supervisor.end({ error: aborted });

  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  else {
    const outcome = runScript(run, { id: runId, script: parsed, args: options.args, calls, nested: false });
    supervisor.watch(outcome.then((result) => ({ result: detached(result) })).catch(failed));
  }
  const ending = await supervisor.ended;
  signal?.removeEventListener("abort", abort);

  const record = { runId, calls, tokenUsage: run.usage };
  if ("result" in ending) return { ...record, status: "completed", result: ending.result };
  const { error } = ending;
  const pause = PAUSE_REASONS.get(error.code);
  const status = error === aborted ? "aborted" : pause ? "paused" : "failed";
  return { ...record, status, reason: pause ?? errorMessage(error), errorCode: error.code };
}

/** The engine that comes with this package. It has no backends of its own. */
export const embeddedEngine: Engine = { run: runDynamicWorkflow };

function startRun(options: WorkflowOptions, meta: ScriptMeta): RunState {
  const { concurrency = 8, scriptTimeoutMs = 5000 } = options.exec ?? {};
  return {
    options,
    cwd: resolve(options.cwd ?? ""),
    backends: meta.backends,
    supervisor: new Supervisor(scriptTimeoutMs),
    limit: pLimit(concurrency >= 1 ? Math.min(Math.floor(concurrency), 16) : 1),
    tiers: options.tiers,
    agents: options.agents,
    callCount: 0,
    childCount: 0,
    childRunning: false,
    usage: { ...NO_USAGE },
  };
}

function failed(thrown: unknown): Ending {
  return { error: scriptFailure(thrown) };
}
