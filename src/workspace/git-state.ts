import { askGit } from "./git.js";

/** A repository at the start of a run. `folder` is the run's, relative to the top level. */
export interface GitState {
  commit: string;
  dirty: boolean;
  folder?: string;
}

/** The state of the repository around `cwd`; `undefined` outside git, or before the first commit. Writes nothing. */
export async function gitState(cwd: string): Promise<GitState | undefined> {
  const commit = await askGit(cwd, "rev-parse", "--verify", "HEAD");
  if (!commit) return undefined;
  const changes = await askGit(cwd, "status", "--porcelain", "--untracked-files=normal");
  return { commit, dirty: changes !== "", folder: await folderInRepository(cwd) };
}

/** The path of `cwd` below its repository's top level; `undefined` at the top level, or if there is none. */
export async function folderInRepository(cwd: string): Promise<string | undefined> {
  return (await askGit(cwd, "rev-parse", "--show-prefix"))?.replace(/\/$/, "") || undefined;
}

/** A text that changes whenever the checkout's commit or files do. */
export async function changesSoFar(cwd: string): Promise<string> {
  const status = askGit(cwd, "status", "--porcelain=2", "--branch", "--untracked-files=all");
  return (await Promise.all([status, askGit(cwd, "diff-index", "--patch", "HEAD")])).join("\n");
}
