import { errorCode, errorMessage } from "../../data/errors.js";
import { toPortable } from "../../data/folder.js";
import { isRecord } from "../../data/json.js";
import { untilAborted } from "../../model/calls/observe-call.js";
import { isReadOnly } from "../../model/modes.js";
import type { Trial } from "../../verdict/trial.js";
import { SECRET_NOT_STORED, type Workspace } from "../../workspace/workspace.js";
import type { SuiteContext } from "../context.js";
import type { Answered } from "./work.js";

type FileCheck = Pick<Trial, "outcome" | "reason" | "cause">;

/** Scores the files of a trial that changed some, or that stands in for a call that did. */
export async function checkFiles(
  { check, limit }: SuiteContext,
  { work, report, calls }: Answered,
  workspace: Workspace,
  signal?: AbortSignal,
): Promise<(FileCheck & { diff: string }) | undefined> {
  const { baseline } = work.source;
  const call = "call" in work ? work.call : undefined;
  const diff = await workspace.diff();
  const standsInForWriter = call
    ? call.wrote || call.wroteInWorktree
    : baseline.calls.some(
        ({ wrote, index }) =>
          wrote && !report.calls.some((row) => row.recordedIndex === index && row.mode === "served"),
      );
  if (!diff && !standsInForWriter) return undefined;
  const onlyRead = (step: string): boolean =>
    (call ? [call] : baseline.calls).some((one) => one.step === step && isReadOnly(one.options.mode) && !one.wrote);
  if (calls.some(({ step, leftChanges }) => leftChanges && onlyRead(step)))
    return { diff, outcome: "fail", reason: "changed files in a read-only step" };
  if (!check)
    return {
      diff,
      outcome: "unscored",
      cause: "unchecked-files",
      reason: "the step writes files, which its summary cannot vouch for",
    };
  if (limit === "quote") return { diff, outcome: "pass" };
  const checked = await untilAborted(signal, () =>
    workspace.inspect(async (path, whole) =>
      toPortable(await verdictOf(() => check({ path, diff: whole, step: call?.step, baseline })), path),
    ),
  ).catch((error): FileCheck => {
    if (errorCode(error) !== SECRET_NOT_STORED) throw error;
    return { outcome: "unscored", reason: errorMessage(error) };
  });
  return { diff, ...checked };
}

/** Only a plain yes passes: a check that forgets to return must not turn a step green. */
async function verdictOf(check: () => unknown): Promise<FileCheck> {
  try {
    const result = await check();
    const { pass, detail } = isRecord(result) ? result : { pass: result, detail: undefined };
    if (pass === true) return { outcome: "pass" };
    if (pass === false)
      return { outcome: "fail", reason: `the check of its files failed${detail ? `: ${detail}` : ""}` };
    return { outcome: "error", reason: "check must return true, false or { pass, detail }." };
  } catch (error) {
    return { outcome: "fail", reason: `the check of its files failed: ${errorMessage(error)}` };
  }
}
