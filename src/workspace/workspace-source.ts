import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { GitState } from "./git-state.js";
import { copyRepository, isWithin, type Repository } from "./repository.js";

/** What a workspace needs to know of a recorded call. */
interface RecordedCall {
  kind: string;
  wrote?: boolean;
  tools?: unknown[];
}

/** What a workspace is for. `call` is the case in isolation, and absent when the whole workflow runs. */
export interface Recorded {
  baseline?: { git?: GitState; calls: RecordedCall[] };
  call?: RecordedCall;
}

/** A folder of the user's making. It is never deleted for them: `dispose` is called when the trial ends. */
type SuppliedFolder = string | { path: string; dispose?(): unknown };

/** Where agents work, if not in a plain copy of the repository at the recorded commit. */
export type WorkspaceChoice<Context = never> =
  | "empty"
  | {
      /** Prepares each copy, such as by installing dependencies. */
      setup(folder: string, context: Context): unknown;
      /** Set if `setup` also brings back what the commit lacks: uncommitted changes, and earlier calls' edits. */
      providesState?: boolean;
    }
  | ((context: Context) => SuppliedFolder | Promise<SuppliedFolder>);

/** What a workspace is made from. */
export interface WorkspaceSource extends Recorded {
  option?: WorkspaceChoice;
  repository: Repository;
  /** Texts to redact in its patches, beyond those that look like secrets. */
  secrets: string[];
}

/** A workspace's files on disk. `folder` is the run's, at or below `top`. */
export interface Site {
  top: string;
  folder: string;
  release?(): unknown;
}

/** Whether `option` gives a case the files as the recorded run had them, edits of earlier calls included. */
export function providesState(option: WorkspaceChoice | undefined): boolean {
  return typeof option === "function" || (typeof option === "object" && option.providesState === true);
}

/** Why agents cannot be given the files that the baseline (or its `call`) worked on, and what to do about it. */
export async function workspaceProblem(source: WorkspaceSource): Promise<string | undefined> {
  const { baseline, option } = source;
  if (option !== undefined && option !== "empty" && typeof hookOf(option) !== "function") {
    return '`workspace` must be "empty", `{ setup(folder) {…} }` or a function that returns a folder.';
  }
  const commit = commitToCopy(source);
  if (!commit || !callsOf(source).some(usedFiles)) return undefined;
  if (!(await source.repository.has(commit))) {
    return (
      `The baseline was recorded at commit ${commit.slice(0, 12)}, which ${source.repository.folder} does not have. ` +
      "Fetch it (`git fetch --unshallow`, or `fetch-depth: 0` on actions/checkout), or set `workspace` to a " +
      'function that supplies the folder, or to "empty".'
    );
  }
  if (!baseline?.git?.dirty || providesState(option)) return undefined;
  return (
    `The baseline was recorded on uncommitted changes, which a copy at commit ${commit.slice(0, 12)} lacks. ` +
    "Commit them and record it again, or set `workspace` to a function that supplies the folder, or to " +
    "`{ setup, providesState: true }` with a hook that brings them back."
  );
}

/** The user's function in `option`, if it has one. */
export function hookOf(option: WorkspaceChoice | undefined): unknown {
  return typeof option === "object" ? option?.setup : typeof option === "function" ? option : undefined;
}

/** The commit to copy, unless the folder is supplied or the recording shows that no file was needed. */
export function commitToCopy(source: WorkspaceSource): string | undefined {
  const { baseline, option } = source;
  if (option === "empty" || typeof option === "function" || !baseline?.git) return undefined;
  const calls = callsOf(source);
  const mayNeedFiles =
    option !== undefined || calls.length === 0 || calls.some((call) => usedFiles(call) || !call.tools);
  return mayNeedFiles ? baseline.git.commit : undefined;
}

/** Puts a workspace's files in place: in the folder `scratch`, unless the user supplies one. */
export async function makeSite(source: WorkspaceSource, scratch: string): Promise<Site> {
  const { baseline, call, option } = source;
  const problem = await workspaceProblem(source);
  if (problem) throw new Error(problem);
  const checkout = await source.repository.checkout();
  if (typeof option === "function") return suppliedSite(await option({ baseline, call } as never), checkout);

  const top = join(await realpath(scratch), "workspace");
  const commit = commitToCopy(source);
  const copied = commit !== undefined && (await source.repository.has(commit));
  if (isWithin(top, checkout) && (copied || existsSync(join(checkout, ".git")))) {
    throw new Error(`The temporary folder ${dirname(scratch)} is inside your checkout. Point TMPDIR outside it.`);
  }
  const folder = join(top, (copied && baseline?.git?.folder) || ".");
  if (!isWithin(folder, top)) throw new Error("The baseline's `git.folder` leaves the repository. Import it again.");
  await mkdir(top);
  if (copied) await copyRepository(checkout, commit, top);
  await mkdir(folder, { recursive: true });
  if (typeof option === "object") await option.setup(folder, { baseline, call } as never);
  return { top, folder };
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

function callsOf({ baseline, call }: WorkspaceSource): RecordedCall[] {
  return call ? [call] : (baseline?.calls.filter(({ kind }) => kind === "agent") ?? []);
}

function usedFiles(call: RecordedCall): boolean {
  return call.wrote === true || Boolean(call.tools?.length);
}
