import { resolve } from "node:path";
import type { Baseline } from "../baseline/baseline.js";
import { parseScript } from "../baseline/script.js";
import { nameSteps } from "../baseline/steps.js";
import { toPortableInRepository } from "../data/folder.js";
import { canonicalJson, type Json, sha256 } from "../data/json.js";
import { type AgentRunner, type HistoryEntry, profileOf } from "../model/runner.js";
import { isShell, toolUses } from "../model/tool-use.js";
import { changesSoFar, gitState } from "../workspace/git-state.js";
import { type CaptureOptions, captureRun } from "./capture-run.js";
import { agentsUsed, tiersUsed } from "./frozen-routing.js";

/** Runs a script for real, in `cwd` (default: the current folder), and returns the run as a baseline. */
export async function recordBaseline(script: string, options: CaptureOptions): Promise<Baseline> {
  if (typeof options?.runner?.run !== "function") {
    throw new TypeError("recordBaseline() needs a runner: pass { runner: { run(prompt, options) } }.");
  }
  const { name: workflow } = parseScript(script).meta;
  const cwd = resolve(options.cwd ?? "");
  const git = await gitState(cwd);
  const runner = git ? await noticingWrites(options.runner, cwd, options.cwd !== undefined) : options.runner;
  const { run, calls } = await captureRun(script, { ...options, runner });
  if (run.status !== "completed") {
    throw new Error(
      `The run of "${workflow}" is ${run.status}, and only a completed run can be a baseline: ${run.reason}`,
    );
  }
  const { workflows, mainModel, exec: { concurrency, agentRetries, maxAgents } = {} } = options;
  const [args, result = null] = [options.args, run.result] as Json[];
  const content = {
    script,
    workflows,
    args,
    result,
    git,
    routing: {
      mainModel,
      tiers: tiersUsed(calls, options.tiers),
      agents: agentsUsed([script, workflows, args], options.agents, cwd),
    },
    limits: { concurrency, agentRetries, maxAgents },
    calls: calls.map(({ modelFallback: _fallback, leftChanges: _changes, ...call }) => ({
      ...call,
      retries: Math.max((call.attempts ?? 1) - 1, agentRetries ?? 0) || undefined,
    })),
  };
  const portable: typeof content = toPortableInRepository(JSON.parse(JSON.stringify(content)), cwd, git?.folder);
  const id = sha256(canonicalJson([portable.script, portable.args, portable.calls.map((call) => call.result)]));
  return nameSteps<Baseline>([{ format: 1, workflow, id: id.slice(0, 16), ...portable }])[0] as Baseline;
}

/**
 * Reports a diff for each call during which the checkout changed, since a runner need not report its tools. The user
 * also works in a folder that was not `given` to the run, so there only a call that ran a shell is suspected.
 */
async function noticingWrites(inner: AgentRunner, cwd: string, given: boolean): Promise<AgentRunner> {
  let latest = await changesSoFar(cwd);
  return {
    profile: (model) => profileOf(inner, model),
    async run(prompt, options) {
      const before = latest;
      let suspected = given && profileOf(inner, options.model).tools;
      const onHistory = (history: HistoryEntry[]): void => {
        suspected ||= toolUses(history).some(isShell);
        options.onHistory?.(history);
      };
      try {
        return await inner.run(prompt, { ...options, onHistory });
      } finally {
        if (suspected) {
          latest = await changesSoFar(cwd);
          if (latest !== before) options.onDiff?.(latest);
        }
      }
    },
  };
}
