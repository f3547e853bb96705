import { resolve } from "node:path";
import { settlementOrder } from "../agentprism/settlement.js";
import type { BaselineCall } from "../baseline/baseline.js";
import { type RunCall, recordedAnswer } from "../baseline/run-call.js";
import type { CheckpointOptions } from "../baseline/run-settings.js";
import { WorkflowError } from "../data/errors.js";
import { toPortable } from "../data/folder.js";
import { callId, portableRequest } from "../model/request.js";
import type { AgentRunner } from "../model/runner.js";
import { inFolder } from "./in-folder.js";
import { isolateCall } from "./isolate-call.js";
import { recordedCalls } from "./recorded-calls.js";
import type { Divergence, ReplayReport } from "./replay-report.js";
import { type IsolationOptions, isolationResult, isolationTargets } from "./run-isolation.js";

/** Options of `createReplayRunner`. `cwd` must be the one that the script is run with. */
export interface ReplayRunnerOptions extends Omit<IsolationOptions, "runner" | "live"> {
  /** Answers the targets. */
  inner: AgentRunner;
  live?: IsolationOptions["live"];
}

/** Serves one run of a baseline's script. */
export interface ReplayRunner extends AgentRunner {
  /** For `exec.confirm`. */
  confirm(text: string, options: CheckpointOptions): Promise<unknown>;
  /** What has been served and run live so far. Read it after the run: a script's `catch` cannot hide a divergence. */
  report(): ReplayReport;
}

/** Isolation for a run that you start yourself. Targets run live, but the script gets the recorded answers throughout. */
export function createReplayRunner({ inner: runner, live = [], ...rest }: ReplayRunnerOptions): ReplayRunner {
  const options = { ...rest, runner, live };
  const { baseline } = options;
  const folder = resolve(options.cwd ?? "");
  const targets = live.length > 0 ? isolationTargets(options) : new Map<BaselineCall, never>();
  const recorded = recordedCalls(baseline);
  const settle = settlementOrder();
  const visited = new Map<unknown, BaselineCall>();
  const answered: RunCall[] = [];
  let divergence: Divergence | undefined;

  const serve = async (id: unknown, call: BaselineCall | undefined, what: string): Promise<unknown> => {
    if (!call) divergence ??= { kind: "unrecorded-call", detail: `The baseline has no request like ${what}.` };
    if (!call || divergence) throw new WorkflowError(divergence?.detail ?? what, "REPLAY_DIVERGENCE");
    const candidate = visited.has(id) ? undefined : targets.get(call);
    visited.set(id, call);
    const answer = async (): Promise<unknown> => {
      if (candidate) answered.push(await inFolder({ ...options, call }, (at) => isolateCall(call, candidate, at)));
      return recordedAnswer(call, folder);
    };
    return settle(call.settled, answer());
  };

  return {
    run(prompt, asked) {
      const id = asked.callIndex === undefined ? {} : callId(asked);
      return serve(
        id,
        visited.get(id) ?? recorded.agent(portableRequest(prompt, asked, folder)),
        `that of "${asked.label}"`,
      );
    },
    confirm: (text, question) =>
      serve(
        {},
        recorded.checkpoint(...toPortable<[string, CheckpointOptions]>([text, question], folder)),
        `the checkpoint "${text}"`,
      ),
    report() {
      const { report } = isolationResult(baseline, answered, [...visited.values()]);
      const unvisitedRecordedIndexes = recorded.unvisited();
      const unreachedTargets = [...targets.keys()]
        .map(({ index }) => index)
        .filter((at) => unvisitedRecordedIndexes.includes(at));
      return { ...report, ...(divergence && { divergence }), unvisitedRecordedIndexes, unreachedTargets };
    },
  };
}
