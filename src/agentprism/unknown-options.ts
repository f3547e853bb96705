import type { Baseline } from "../baseline/baseline.js";
import { recordedAnswer } from "../baseline/run-call.js";
import { FOLDER } from "../data/folder.js";
import { groupBy } from "../data/group-by.js";
import { callId } from "../model/request.js";
import type { RunOptions } from "../model/runner.js";
import { runDynamicWorkflow } from "./embedded/run-workflow.js";

/**
 * Notes on each call the options that its script gave and no engine knows. No runner gets them and no recording holds
 * them, so the script is run once more, on its recorded answers.
 */
export async function noteUnknownOptions(baseline: Baseline): Promise<void> {
  const { script = "", args, workflows, routing, limits, calls } = baseline;
  const byLabel = groupBy(calls, ({ kind, label }) => (kind === "agent" ? label : undefined));
  const unknown = new Map<string, string[]>();
  const answer = async (label: string | undefined, names?: string[]): Promise<unknown> => {
    const call = byLabel.get(label)?.shift();
    if (call && names) call.unknownOptions = names;
    return recordedAnswer(call ?? {}, FOLDER);
  };
  await runDynamicWorkflow(script, {
    tiers: routing?.tiers ?? {},
    agents: routing?.agents ?? {},
    args,
    workflows,
    exec: { maxAgents: Math.max(calls.length, 1), concurrency: limits?.concurrency, confirm: () => answer(undefined) },
    onUnknownOptions: (names, call) => unknown.set(callId(call), names),
    runner: { run: (_prompt: string, call: RunOptions) => answer(call.label, unknown.get(callId(call))) },
  }).catch(() => {});
}
