import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Baseline } from "./baseline.js";

/** The state of the repository around `cwd`; `undefined` outside git, or before the first commit. Writes nothing. */
export async function gitState(cwd: string): Promise<Baseline["git"]> {
  const commit = await git(cwd, "rev-parse", "--verify", "HEAD");
  if (!commit) return undefined;
  const changes = await git(cwd, "status", "--porcelain", "--untracked-files=normal");
  return { commit, dirty: changes !== "", folder: await folderInRepository(cwd) };
}

/** The path of `cwd` below its repository's top level; `undefined` at the top level, or if there is none. */
export async function folderInRepository(cwd: string): Promise<string | undefined> {
  return (await git(cwd, "rev-parse", "--show-prefix"))?.replace(/\/$/, "") || undefined;
}

function git(cwd: string, ...args: string[]): Promise<string | undefined> {
  return promisify(execFile)("git", ["--no-optional-locks", ...args], { cwd }).then(
    ({ stdout }) => stdout.trimEnd(),
    () => undefined,
  );
}
