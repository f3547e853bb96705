import { resolve } from "node:path";
import { FOLDER } from "../data/folder.js";
import type { ToolUse } from "../model/calls/tool-use.js";
import type { RequestOptions } from "../model/runner.js";
import { serversOf } from "../secrets/credentials.js";
import { marksIn, unredacted } from "../secrets/secrets.js";
import { formatChange, MAIN, parseChange } from "./change.js";
import type { CallFiles, FileHistory } from "./file-history.js";
import type { GitState } from "./git-state.js";
import { outsidePaths } from "./outside.js";
import { isWithin } from "./paths.js";
import type { Repository } from "./repository.js";
import type { WorkPlace } from "./watch-run.js";

/** What a workspace needs to know of a recorded call. */
export interface WorkspaceCall extends CallFiles {
  kind: string;
  prompt: string;
  options: RequestOptions;
  tools?: ToolUse[];
  inCopy?: boolean;
}

/** What a workspace is for. `call` is the case in isolation, and absent when the whole workflow runs. */
export interface WorkspaceSubject {
  baseline?: { git?: GitState; files?: FileHistory; filesLost?: string; calls: WorkspaceCall[] };
  call?: WorkspaceCall;
}

/** A folder of the user's making. It is never deleted for them: `dispose` is called when the trial ends. */
export type SuppliedFolder = string | { path: string; dispose?(): unknown };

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
export interface WorkspaceSource extends WorkspaceSubject {
  option?: WorkspaceChoice;
  repository: Repository;
  /** Opens another repository of the user's. */
  repositoryAt(path: string): Repository;
  /** Texts to redact in its patches, beyond those that look like secrets. */
  secrets: string[];
}

/** How to get a baseline that holds its files. */
export const RECORD_FILES =
  "Record it with recordBaseline, or with recordingRunner around your runner, which keep the files";

/** Whether `option` gives a case the files as the recorded run had them, edits of earlier calls included. */
export function providesState(option: WorkspaceChoice | undefined): boolean {
  return typeof option === "function" || (typeof option === "object" && option.providesState === true);
}

/** Why agents cannot be given the files that the baseline (or its `call`) worked on, and what to do about it. */
export async function workspaceProblem(source: WorkspaceSource): Promise<string | undefined> {
  const { baseline, option, repository } = source;
  if (option !== undefined && option !== "empty" && typeof hookOf(option) !== "function") {
    return '`workspace` must be "empty", `{ setup(folder) {…} }` or a function that returns a folder.';
  }
  const calls = callsOf(source);
  const problem = source.call && (await callProblem(source, source.call));
  if (problem) return problem;
  for (const { path, commit = "" } of otherCheckouts(source)) {
    const why = await (await repositoryWith(source, path, commit)).whyNoCopy(commit);
    if (why) return `${path}: ${why}`;
  }
  const commit = commitToCopy(source);
  if (!commit || !calls.some(usedFiles)) return undefined;
  const why = await repository.whyNoCopy(commit);
  if (why) return `${why} Or set \`workspace\` to a function that supplies the folder, or to "empty".`;
  if (!baseline?.git?.dirty || baseline.files || providesState(option)) return undefined;
  return (
    `The baseline was recorded on uncommitted changes, which a copy at commit ${commit.slice(0, 12)} lacks` +
    (baseline.filesLost ? ` (${baseline.filesLost}). Commit them and record it again` : `. ${RECORD_FILES}`) +
    ". Or set `workspace` to a function that supplies the folder, or to `{ setup, providesState: true }` with a hook " +
    "that brings them back."
  );
}

/** Why one call cannot run in a workspace. In a rerun, that matters only if the call runs live. */
export async function callProblem(
  source: WorkspaceSource,
  call: Omit<WorkspaceCall, "kind">,
): Promise<string | undefined> {
  if (marksIn(unredacted(serversOf(call.options), source.secrets)).length > 0) {
    return (
      `An MCP server or backend of "${call.options.label}" needs a credential, which was redacted. ` +
      "Put the same value in an environment variable whose name ends in _KEY, _TOKEN or _SECRET."
    );
  }
  const { cwd = FOLDER, label } = call.options;
  const checkout = await source.repository.checkout();
  const places = source.baseline?.files?.places.filter(({ path }) => path !== MAIN) ?? [];
  const known = [checkout, ...places.map(({ path }) => resolve(path))];
  if (!cwd.startsWith(FOLDER) && !known.some((folder) => isWithin(resolve(source.repository.folder, cwd), folder))) {
    return `"${label}" worked in ${cwd}, outside the workflow's folder, and the baseline lacks those files. ${RECORD_FILES}.`;
  }
  const large = call.wrote && (await outsidePaths(call, [call], known)).find(({ files }) => !files);
  if (!large) return undefined;
  return `"${label}" may write to ${large.path}, which is outside the workflow's folder and too large to copy. Name a smaller folder in its prompt, and record it again.`;
}

/** The user's function in `option`, if it has one. */
export function hookOf(option: WorkspaceChoice | undefined): unknown {
  return typeof option === "object" ? option?.setup : typeof option === "function" ? option : undefined;
}

/** The commit to copy, unless the folder is supplied or the recording shows that no file was needed. */
export function commitToCopy(source: WorkspaceSource): string | undefined {
  const { baseline, option } = source;
  return option !== "empty" && typeof option !== "function" && needsFiles(source) ? baseline?.git?.commit : undefined;
}

/** The checkouts beside the run's own that need a copy. */
export function otherCheckouts(source: WorkspaceSource): WorkPlace[] {
  const places = (needsFiles(source) && source.baseline?.files?.places) || [];
  return places.filter(({ path, commit }) => path !== MAIN && commit);
}

/** The repository to copy another checkout from. A worktree's commits outlive it, in the repository it was made from. */
export async function repositoryWith(source: WorkspaceSource, path: string, commit: string): Promise<Repository> {
  const there = source.repositoryAt(path);
  return !(await source.repository.has(commit)) && (await there.has(commit)) ? there : source.repository;
}

/** Whether the baseline's changes to the run's own folder are made again, and not left to the user's option. */
export function redoesChanges({ baseline, option }: Pick<WorkspaceSource, "baseline" | "option">): boolean {
  return baseline?.files !== undefined && option !== "empty" && !providesState(option);
}

/** The recorded changes that come before the trial. */
export function changesBefore(source: WorkspaceSource): string[] {
  const { start = "", changes = [] } = (needsFiles(source) && source.baseline?.files) || {};
  const all = [start, ...changes.slice(0, source.call?.saw ?? 0).map(({ change }) => change)];
  const elsewhere = (change: string): string => formatChange(parseChange(change).filter(({ place }) => place !== MAIN));
  return (redoesChanges(source) ? all : all.map(elsewhere)).filter(Boolean);
}

/** The recorded calls that the trial stands for. */
export function callsOf({ baseline, call }: WorkspaceSubject): WorkspaceCall[] {
  return call ? [call] : (baseline?.calls.filter(({ kind }) => kind === "agent") ?? []);
}

/** Whether a call is known to have used files. */
export function usedFiles(call: WorkspaceCall): boolean {
  return call.wrote === true || Boolean(call.tools?.length);
}

function needsFiles(source: WorkspaceSource): boolean {
  const calls = callsOf(source);
  const mayUse = (call: WorkspaceCall): boolean => usedFiles(call) || !call.tools || call.inCopy === true;
  return source.option !== undefined || calls.length === 0 || calls.some(mayUse);
}
