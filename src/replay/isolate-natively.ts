import type { NativeIsolation } from "../agentprism/engine.js";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import { mayUseOption } from "../baseline/script-facts.js";
import { errorMessage, WorkflowError } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { answerOf } from "../model/calls/observe-call.js";
import type { AgentRunner } from "../model/runner.js";
import type { Candidate } from "./candidate.js";
import { attemptCall, isolatedCall, type LiveSetting } from "./isolate-call.js";

const REFUSALS: Record<string, string> = {
  "not-found": "the run is not in this project's store",
  "environment-mismatch":
    "the checkout has changed since the run, if only by a commit or an untracked file, such as a stored answer",
  "runtime-mismatch": "the run was made on another version of Node or of the engine",
  "no-environment-identity": "the run was made outside git, with no environmentKey",
  "ambiguous-identity": "the run made two identical calls, as the default verify() does",
  "unreplayable-error": "a backend's error was recorded with loss",
  "nested-workflow-recording": "the run called another workflow",
  "replayed-row": "the run was resumed",
  "journal-replay-target": "this call was replayed from an earlier run",
  "worktree-target": "this call ran in a worktree",
  "unproven-baseline-model": "the recording does not show which model answered this call",
};

/**
 * Has AgentPrism's own isolation reach one recorded call. The candidate works in `setting.cwd`, not in the recorded
 * folder, and its answer stands even if the run diverges afterwards.
 */
export async function isolateNatively(
  native: NativeIsolation,
  { baseline, call: recorded }: { baseline: Baseline; call: BaselineCall },
  candidate: Candidate,
  setting: LiveSetting,
): Promise<RunCall> {
  const agents = Object.values(baseline.routing?.agents ?? {});
  if (mayUseOption(baseline, "isolation") || agents.some(({ isolation }) => isolation)) {
    throw refusal("it would make worktrees in your checkout");
  }
  const call = isolatedCall(recorded, candidate, setting);
  const runner: AgentRunner = {
    async run(_prompt, { signal, callIndex, onUsage, onModelResolved }) {
      return answerOf(await attemptCall(call, setting, { signal, callIndex, onUsage, onModelResolved }));
    },
  };
  const target = { callIndex: recorded.index, model: call.options.model };
  const { status } = await native
    .run({ baselineRunId: baseline.id, target, runner, signal: setting.signal })
    .catch(explain);
  if (!call.attempts) throw refusal(`its run ended as ${status} before it reached "${recorded.label}"`);
  return call;
}

function explain(error: unknown): never {
  const reason = isRecord(error) && isRecord(error.details) ? error.details.reason : undefined;
  if (typeof reason !== "string") throw error;
  throw refusal(`${Object.hasOwn(REFUSALS, reason) ? REFUSALS[reason] : errorMessage(error)} (${reason})`);
}

function refusal(why: string): WorkflowError {
  const remedy = 'Leave out isolation: "native", and the baseline is replayed without the store.';
  return new WorkflowError(`AgentPrism's own isolation cannot be used: ${why}. ${remedy}`, "RECORDING_UNUSABLE");
}
