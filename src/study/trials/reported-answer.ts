import { startCall } from "../../baseline/run-call.js";
import { canonicalJson } from "../../data/json.js";
import { readReplayReport } from "../../replay/read-replay-report.js";
import { liveRow } from "../../replay/replay-row.js";
import type { Answered, Work } from "./work.js";

/** For one harness, the isolation runs that it has read for each case and model, in order. */
export type IsolationRuns = Map<string, string[]>;

/** An answer that AgentPrism's own isolation has already got, read from its report. It calls nothing. */
export async function reportedAnswer(
  work: Extract<Work, { call: unknown }>,
  source: string | object,
  seen: IsolationRuns,
): Promise<Answered> {
  const {
    call: recorded,
    source: { name, baseline },
  } = work;
  const { report, targets } = await readReplayReport(source, { baseline });
  const target = targets.find(({ recordedIndex }) => recordedIndex === recorded.index);
  if (!target) throw new Error(`The report has no target "${recorded.label}". Name a call that it ran live.`);
  const { model = recorded.options.model, usage, row } = target;
  const named = work.candidate.model;
  if (named !== undefined && named !== model) {
    throw new Error(`The report's "${recorded.label}" was answered by ${model}, not ${named}. Leave out model.`);
  }
  const ending =
    target.outcome === "answered"
      ? { answer: target.answer }
      : { failure: { outcome: target.outcome, code: target.code, message: target.message } };
  const started = startCall(
    recorded.index,
    { prompt: recorded.prompt, options: { ...recorded.options, model } },
    recorded.occurrence,
  );
  const call = {
    ...started,
    usage,
    ...(ending.failure
      ? { error: { ...ending.failure, recoverable: false } }
      : { outcome: "result" as const, result: ending.answer, error: undefined }),
  };
  const unchecked = {
    diff: "",
    outcome: "unscored" as const,
    reason: "the step writes files, which a report does not hold",
  };
  return {
    ...ending,
    work: {
      ...work,
      candidate: model === recorded.options.model ? {} : { model },
      trial: trialNumber(seen, canonicalJson([name, recorded.index, model]), report.isolationRunId),
    },
    calls: [call],
    report: { ...report, notes: [], calls: [row ?? liveRow(call, recorded)] },
    receipts: [],
    files: recorded.wrote ? unchecked : undefined,
  };
}

/** One isolation run is one sample, however often it is scored. */
function trialNumber(seen: IsolationRuns, key: string, runId: string): number {
  const runs = seen.get(key) ?? [];
  if (!runs.includes(runId)) runs.push(runId);
  seen.set(key, runs);
  return runs.indexOf(runId) + 1;
}
