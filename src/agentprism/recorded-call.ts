import type { BaselineCall } from "../baseline/baseline.js";
import { toPortable } from "../data/folder.js";
import { canonicalJson } from "../data/json.js";
import { changedFiles, isShell, isUnknownCommand, toolUses } from "../model/calls/tool-use.js";
import { isReadOnly } from "../model/modes.js";
import { addUsage } from "../model/money/usage.js";
import { wholeUsage } from "../model/money/whole-usage.js";
import type { RecordedCall, Recording } from "./recording.js";
import type { Capture } from "./rehearse.js";

/** A recording's call as a baseline holds it, with what its rehearsal and `recordingRunner` add. */
export function baselineCall(row: RecordedCall, capture: Capture | undefined, recording: Recording): BaselineCall {
  const { index, kind, label = kind, phase, outcome, attempts, modelResolved, logged, history } = row;
  const prompt = toPortable(row.prompt ?? capture?.prompt ?? "", recording.effectiveCwd);
  const last = logged.at(-1);
  const tools = last ? last.tools : history && toolUses(history);
  const wrote = changedFiles(tools) || undefined;
  const isAgent = kind === "agent";
  // A nested call's recorded model is only the id that its backend echoed.
  const model = row.nested && !last && capture ? capture.options.model : row.modelRequested;
  const differs = isAgent && capture && (capture.prompt !== prompt || capture.options.model !== model);
  const sent = capture?.proven || !last ? capture?.options : toPortable(last.options, recording.effectiveCwd);
  const answerLost = (outcome === "result" && row.result === undefined) || undefined;
  const usages = logged.flatMap(({ usage }) => usage ?? []);
  const whole = row.usage && wholeUsage(row.usage, { backend: row.backendId, history });
  const handedIn = tools?.length === 0 && history?.some(({ toolName }) => toolName === "other");
  return {
    index,
    kind,
    label,
    step: label,
    phase,
    prompt,
    options: isAgent ? { ...sent, label, model } : {},
    asked: differs ? { prompt: capture.prompt, model: capture.options.model } : undefined,
    question: capture?.question && { kind: capture.question.kind, choices: capture.question.choices },
    hash: (prompt === (row.prompt ?? capture?.prompt) && row.hash) || undefined,
    occurrence: 0,
    retries:
      Math.max((attempts ?? 1) - 1, outcome === "result" && isAgent ? (recording.limits?.agentRetries ?? 0) : 0) ||
      undefined,
    outcome,
    result: answerLost ? (row.preview ?? "") : row.result,
    answerLost,
    error: row.error && { code: row.error.code, message: row.error.message, recoverable: outcome === "null" },
    attempts,
    usage: usages.length > 0 ? usages.reduce(addUsage) : whole,
    partialUsage: whole === row.usage ? undefined : row.usage,
    durationMs: last && logged.reduce((sum, { durationMs }) => sum + durationMs, 0),
    backend: row.backendId,
    modelResolved,
    tools,
    inCopy: (handedIn && !last) || undefined,
    ...(row.isolation ? { wroteInWorktree: wrote } : { wrote }),
    settled: row.settlementOrdinal,
  };
}

/**
 * If the checkout changed during the run, any call that ran a command which is not recorded may have done it. If no
 * call shows why it changed, so may any call that had a shell.
 */
export function blameShells({ environment, resume }: Recording, calls: BaselineCall[]): void {
  const [start, end] = [environment?.git, resume?.terminalEnvironment?.git];
  const isExplained = calls.some((call) => call.wrote);
  const hasChanged = start && end ? canonicalJson(start) !== canonicalJson(end) : isExplained;
  if (!hasChanged) return;
  for (const call of calls) {
    const isSuspect = isExplained
      ? !isReadOnly(call.options.mode) && call.tools?.some(isUnknownCommand)
      : call.tools?.some(isShell);
    if (isSuspect && !call.wroteInWorktree) call.wrote = true;
  }
}
