import { startCall } from "../baseline/run-call.js";
import { readReplayReport } from "../replay/read-replay-report.js";
import { liveRow } from "../replay/replay-row.js";
import type { Assignment, Attempt } from "./attempt.js";

/** An attempt that AgentPrism's own isolation has already made, read from its report. It calls nothing. */
export async function reportedAttempt(
  assignment: Extract<Assignment, { call: unknown }>,
  source: string | object,
): Promise<Attempt> {
  const {
    call: recorded,
    source: { baseline },
  } = assignment;
  const { report, targets } = await readReplayReport(source, { baseline });
  const target = targets.find(({ recordedIndex }) => recordedIndex === recorded.index);
  if (!target) throw new Error(`The report has no target "${recorded.label}". Name a call that it ran live.`);
  const { model = recorded.options.model, usage, row } = target;
  const named = assignment.candidate.model;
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
    assignment: {
      ...assignment,
      candidate: { model },
      role: model === recorded.options.model ? "control" : "candidate",
    },
    calls: [call],
    report: { ...report, notes: [], calls: [row ?? liveRow(call, recorded)] },
    receipts: [],
    files: recorded.wrote ? unchecked : undefined,
  };
}
