import { resolve } from "node:path";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { fileHistory } from "../workspace/file-history.js";
import type { FileEvent } from "../workspace/watch-run.js";

/** What was seen of a run's files. */
interface Watched {
  events: FileEvent[];
  /** The calls of the baseline, by their `callId`. */
  calls: Map<string, BaselineCall>;
  /** The run's folder. */
  cwd: string;
  /** Whether a call that reports no tool may still have written. */
  silent: boolean;
}

/** Adds the files of a run to its baseline, which is not yet portable. */
export function addFiles(baseline: Baseline, { events, calls, cwd, silent }: Watched): void {
  const { git } = baseline;
  if (events.length === 0 || !(silent || baseline.calls.some(({ tools }) => tools?.length))) return;
  const top = resolve(cwd, git?.folder?.replace(/[^/]+/g, "..") ?? "");
  const history = fileHistory(events, calls, { top, inGit: git !== undefined, silent });
  Object.assign(baseline, typeof history === "string" ? { filesLost: history } : { files: history });
}
