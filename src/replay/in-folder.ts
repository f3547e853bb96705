import { resolve } from "node:path";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { openWorkspaces } from "../workspace/workspaces.js";
import type { LiveSetting } from "./isolate-call.js";

/** What every replay takes. */
export interface ReplayOptions extends Omit<LiveSetting, "cwd"> {
  baseline: Baseline;
  /** The runner's working folder, used as it is. Default: a throwaway copy of the repository. */
  cwd?: string;
}

/** Runs `work` in the folder that the caller gave, or else in a fresh workspace that is removed afterwards. */
export async function inFolder<T>(
  options: ReplayOptions & { call?: BaselineCall },
  work: (setting: LiveSetting) => Promise<T>,
): Promise<T> {
  const { baseline, call, runner, cwd, files, models, signal } = options;
  if (cwd !== undefined) return work({ runner, cwd: resolve(cwd), files, models, signal });
  const workspaces = openWorkspaces();
  const workspace = workspaces.open({ baseline, call });
  try {
    return await work({ runner: workspace.wrap(runner), cwd: workspace.path, files: workspace, models, signal });
  } finally {
    await workspace.dispose();
    await workspaces.close();
  }
}
