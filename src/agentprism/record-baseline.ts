import { resolve } from "node:path";
import type { Baseline } from "../baseline/baseline.js";
import { parseScript } from "../baseline/script.js";
import { nameSteps } from "../baseline/steps.js";
import { toPortableInRepository } from "../data/folder.js";
import { canonicalJson, type Json, sha256 } from "../data/json.js";
import { isShell } from "../model/calls/tool-use.js";
import { callId } from "../model/request.js";
import { type AgentRunner, profileOf } from "../model/runner.js";
import { gitState } from "../workspace/git-state.js";
import { openScratch } from "../workspace/scratch.js";
import { type FileEvent, type RunWatcher, watchRun } from "../workspace/watch-run.js";
import { type CaptureOptions, captureRun } from "./capture-run.js";
import { agentsUsed, tiersUsed } from "./frozen-routing.js";
import { noteUnknownOptions } from "./unknown-options.js";
import { addFiles } from "./with-files.js";

/** Runs a script for real, in `cwd` (default: the current folder), and returns the run as a baseline. */
export async function recordBaseline(script: string, options: CaptureOptions): Promise<Baseline> {
  if (typeof options?.runner?.run !== "function") {
    throw new TypeError("recordBaseline() needs a runner: pass { runner: { run(prompt, options) } }.");
  }
  const { name: workflow } = parseScript(script).meta;
  const cwd = resolve(options.cwd ?? "");
  const recordedAt = new Date().toISOString();
  const git = await gitState(cwd);
  const events: FileEvent[] = [];
  const scratch = openScratch();
  const watcher = watchRun(scratch, (event) => events.push(event), cwd);
  const runner = watchedBy(watcher, options.runner, cwd);
  const { run, calls, byId } = await captureRun(script, { ...options, runner }).finally(async () => {
    await watcher.close();
    scratch.close();
  });
  if (run.status !== "completed") {
    throw new Error(
      `The run of "${workflow}" is ${run.status}, and only a completed run can be a baseline: ${run.reason}`,
    );
  }
  const { workflows, mainModel, exec: { concurrency, agentRetries, maxAgents } = {} } = options;
  const [args, result = null] = [options.args, run.result] as Json[];
  for (const call of calls) {
    const retries = Math.max((call.attempts ?? 1) - 1, agentRetries ?? 0) || undefined;
    Object.assign(call, {
      retries,
      modelFallback: undefined,
      leftChanges: undefined,
      leftOut: undefined,
      parts: undefined,
    });
  }
  const agents = agentsUsed([script, workflows, args], options.agents, cwd);
  const routing = { mainModel, tiers: tiersUsed(calls, options.tiers), agents };
  const limits = { concurrency, agentRetries, maxAgents };
  const whole: Baseline = { format: 3, workflow, id: "", script, workflows, args, result, git, routing, limits, calls };
  // The user also works in a folder that was not given to the run, so there a call must report a tool to be a writer.
  addFiles(whole, { events, calls: byId, cwd, silent: options.cwd !== undefined });
  if (whole.filesLost) for (const call of calls) if (call.tools?.some(isShell)) call.wrote = true;
  await noteUnknownOptions(whole);
  const portable: Baseline = toPortableInRepository(JSON.parse(JSON.stringify(whole)), cwd, git?.folder);
  const id = sha256(canonicalJson([portable.script, portable.args, portable.calls.map((call) => call.result)]));
  return nameSteps([{ ...portable, id: id.slice(0, 16), recordedAt }])[0] as Baseline;
}

/** `inner`, with the files looked at before and after each call that has tools. That takes none of the call's time. */
function watchedBy(watcher: RunWatcher, inner: AgentRunner, cwd: string): AgentRunner {
  return {
    profile: (model) => profileOf(inner, model),
    async run(prompt, options) {
      if (!profileOf(inner, options.model).tools) return inner.run(prompt, options);
      await watcher.begin(callId(options), { prompt, cwd: options.cwd ?? cwd });
      const started = performance.now();
      let reportedMs: number | undefined;
      try {
        return await inner.run(prompt, { ...options, onDuration: (ms) => (reportedMs = ms) });
      } finally {
        options.onDuration?.(reportedMs ?? Math.round(performance.now() - started));
        options.onAnswered?.();
        await watcher.end(callId(options));
      }
    },
  };
}
