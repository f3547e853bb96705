import { join, resolve } from "node:path";
import { askGit, itemsOf } from "./git.js";
import { isWithin } from "./paths.js";

/** A repository at the start of a run. `folder` is the run's, relative to the top level. */
export interface GitState {
  commit: string;
  dirty: boolean;
  folder?: string;
}

/** The state of the repository around `cwd`; `undefined` outside git, or before the first commit. Writes nothing. */
export async function gitState(cwd: string): Promise<GitState | undefined> {
  const [commit, top] = await Promise.all([askGit(cwd, "rev-parse", "--verify", "HEAD"), topLevelOf(cwd)]);
  if (!commit || !top) return undefined;
  const status = await askGit(cwd, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all");
  const own = ownFolders(cwd, top, ".");
  const dirty = itemsOf(status).some((row) => !own.some((folder) => isWithin(join(top, row.slice(3)), folder)));
  return { commit, dirty, folder: await folderInRepository(cwd) };
}

/** The path of `cwd` below its repository's top level; `undefined` at the top level, or if there is none. */
export async function folderInRepository(cwd: string): Promise<string | undefined> {
  return (await askGit(cwd, "rev-parse", "--show-prefix"))?.replace(/\/$/, "") || undefined;
}

/** The top level of the checkout around `cwd`, spelled as `cwd` is even if that goes through a link. */
export async function topLevelOf(cwd: string): Promise<string | undefined> {
  const up = await askGit(cwd, "rev-parse", "--show-cdup");
  return up === undefined ? undefined : resolve(cwd, up);
}

/** Where this package keeps baselines, stored answers and reports by default, for projects in these folders. */
export function ownFolders(...projects: string[]): string[] {
  return projects.flatMap((project) => ["fixtures", ".agentprism-evals"].map((name) => resolve(project, name)));
}
