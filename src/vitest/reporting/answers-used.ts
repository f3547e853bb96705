import { existsSync } from "node:fs";
import { basename, isAbsolute, join, relative } from "node:path";
import type { TestCase, TestModule } from "vitest/node";
import { answerFiles } from "../../model/answers/answer-file.js";
import { readAnswerUse } from "../../model/answers/answer-use.js";
import { LAST_RUN_FILE, type LastRun, writeLastRun } from "../../model/answers/last-run.js";
import { REPORT_FOLDER } from "../../report/files.js";
import { removeDifferencesBefore } from "../../rulings/differences.js";
import type { RunStatus } from "./collect.js";

type RunEnding = Omit<RunStatus, "root">;

/** Leaves word for `prune` that a run has started, and makes the function that tells it how the run ended. */
export function startLastRun(root: string, scratch: string): (modules: readonly TestModule[], run: RunEnding) => void {
  const file = join(root, REPORT_FOLDER, LAST_RUN_FILE);
  const started = { format: 1 as const, startedAt: new Date().toISOString(), evalFiles: [], folders: [] };
  writeLastRun(file, { ...started, partial: "unfinished" });
  return (modules, run) => {
    // The run has been wound up already, as after a signal.
    if (!existsSync(scratch)) return;
    const { used, hasFailed } = readAnswerUse(scratch);
    const partial = whyPartial(modules, run) ?? (hasFailed ? "failed" : undefined);
    // The last whole report, which such a run leaves in place, may still be reviewed.
    if (partial !== "unfinished" && partial !== "shard" && partial !== "dry-run")
      removeDifferencesBefore(root, Date.parse(started.startedAt));
    if (partial) return writeLastRun(file, { ...started, partial });
    const folders = [...used].map(([folder, keys]) => ({
      folder: relative(root, folder),
      sizes: Object.fromEntries(answerFiles(folder).map(([path, { size }]) => [basename(path), size])),
      used: [...keys],
    }));
    writeLastRun(file, {
      ...started,
      evalFiles: modules.map(({ moduleId }) => relative(root, moduleId).replaceAll("\\", "/")),
      // Other projects may use a folder that is outside this one.
      folders: folders.filter(({ folder }) => !isAbsolute(folder) && folder.split(/[\\/]/)[0] !== ".."),
    });
  };
}

function whyPartial(modules: readonly TestModule[], run: RunEnding): LastRun["partial"] {
  if (run.interrupted) return "unfinished";
  if (run.shard) return "shard";
  if (run.dryRun) return "dry-run";
  const suites = modules.flatMap((module) => [module, ...module.children.allSuites()]);
  if (run.errors.length > 0 || suites.some((suite) => suite.errors().length > 0)) return "failed";
  const causes = modules.flatMap((module) => [...module.children.allTests()].map(whyCutShort));
  return causes.includes("failed") ? "failed" : causes.find(Boolean);
}

/** A verdict that fails its gate is a whole result. Any other failure may have ended a test before its last answer. */
function whyCutShort(test: TestCase): LastRun["partial"] {
  const { state, errors = [] } = test.result();
  const { header, verdict, entries = [], agentTrial } = test.meta().agentprismEvals ?? {};
  const trials = entries.flatMap((entry) => (entry.kind === "trial" ? entry.trial : []));
  if (header?.dryRun) return "dry-run";
  if (errors.some(({ name }) => name !== "EvalFailure")) return "failed";
  if ([agentTrial, ...trials].some((trial) => trial?.outcome === "error")) return "failed";
  if (trials.some(({ obstacle }) => obstacle?.kind === "not-stored" || obstacle?.kind === "out-of-reach"))
    return "could-not-buy";
  const hasRun = state === "passed" || state === "failed" || verdict === "ended" || test.options.mode === "todo";
  return hasRun ? undefined : "skipped";
}
