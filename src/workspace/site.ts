import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { MAIN } from "./change.js";
import type { Head } from "./commits.js";
import { git } from "./git.js";
import { isWithin } from "./paths.js";
import { CHECK_OUT, type Repository } from "./repository.js";
import { commitToCopy, type SuppliedFolder, type WorkspaceSource, workspaceProblem } from "./workspace-source.js";

/** The folder of a workspace. `folder` is the run's, at or below `top`. */
export interface Site {
  top: string;
  folder: string;
  /** Set if it is a copy, whose files have yet to be written. */
  head?: Head;
  release?(): unknown;
}

/** Equal for two sources for which `makeSite` makes the same. */
export function siteKey(source: WorkspaceSource): string {
  return JSON.stringify([commitToCopy(source), source.baseline?.git?.folder, branchOf(source)]);
}

/** Makes a workspace's folder: in `scratch`, unless the user supplies one or it `isMade` there already. */
export async function makeSite(source: WorkspaceSource, scratch: string, isMade: boolean): Promise<Site> {
  const { baseline, call, option, repository } = source;
  const problem = await workspaceProblem(source);
  if (problem) throw new Error(problem);
  const checkout = await repository.checkout();
  if (typeof option === "function") return suppliedSite(await option({ baseline, call } as never), checkout);

  const top = join(scratch, "workspace");
  const wanted = commitToCopy(source);
  const commit = wanted && !(await repository.whyNoCopy(wanted)) ? wanted : undefined;
  if (isWithin(top, checkout) && (commit || existsSync(join(checkout, ".git")))) {
    throw new Error(`The temporary folder ${dirname(scratch)} is inside your checkout. Point TMPDIR outside it.`);
  }
  const folder = join(top, (commit && baseline?.git?.folder) || ".");
  if (!isWithin(folder, top)) throw new Error("The baseline's `git.folder` leaves the repository. Import it again.");
  const head = commit ? { id: commit, branch: branchOf(source) } : undefined;
  if (isMade) return { top, folder, head };
  await mkdir(folder, { recursive: true });
  if (head) await repository.copyTo(top, head);
  return { top, folder, head };
}

function branchOf({ baseline }: WorkspaceSource): string | undefined {
  return baseline?.files?.places.find(({ path }) => path === MAIN)?.branch;
}

/** Writes the files of a copy, and copies the submodules that the user has checked out. */
export async function checkOut(repository: Repository, top: string, id: string): Promise<void> {
  await git(top, CHECK_OUT);
  for (const { path, commit, repository: inner } of await repository.submodules(id)) {
    await inner?.copyTo(join(top, path), { id: commit });
    if (inner) await git(join(top, path), CHECK_OUT);
  }
}

async function suppliedSite(supplied: SuppliedFolder, checkout: string): Promise<Site> {
  const { path, dispose } = typeof supplied === "string" ? { path: supplied, dispose: undefined } : { ...supplied };
  if (typeof path !== "string") {
    throw new Error("The `workspace` function returned no folder. To prepare a copy, use `{ setup(folder) {…} }`.");
  }
  const folder = await realpath(path);
  // A refused folder is not disposed of: that would run the user's clean-up on their checkout.
  if (isWithin(folder, checkout) || isWithin(checkout, folder)) {
    throw new Error(`${path} is, holds or lies inside your checkout ${checkout}. Supply a folder outside it.`);
  }
  return { top: folder, folder, release: dispose?.bind(supplied) };
}
