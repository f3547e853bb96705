import { resolve } from "node:path";
import { openRepository } from "./repository.js";
import { openScratch } from "./scratch.js";
import { openWorkspace, type Workspace } from "./workspace.js";
import type { Shared } from "./workspace-files.js";
import { type Recorded, type WorkspaceChoice, type WorkspaceSource, workspaceProblem } from "./workspace-source.js";

/** Options of `openWorkspaces`. */
export interface WorkspacesOptions {
  /** A folder in the user's checkout. Default: the current one. */
  repository?: string;
  option?: WorkspaceChoice;
}

/** Where the trials of one suite work. */
export interface Workspaces {
  /** A fresh workspace for one trial. Without a baseline it is an empty folder, as a judge needs. */
  open(recorded?: Recorded & { secrets?: string[] }): Workspace;
  /** Why agents cannot be given the files that the baseline (or its `call`) worked on, and what to do about it. */
  problem(recorded: Recorded): Promise<string | undefined>;
  /** Removes all that is on disk. Without it, that happens when the process ends. */
  close(): Promise<void>;
}

/** Opening them touches neither disk nor git. */
export function openWorkspaces({ repository: folder = ".", option }: WorkspacesOptions = {}): Workspaces {
  const repository = openRepository(resolve(folder));
  const shared: Shared = { scratch: openScratch(), met: new Set(), lent: new Map() };
  const sourceOf = ({ baseline, call, secrets = [] }: Recorded & { secrets?: string[] } = {}): WorkspaceSource => ({
    baseline,
    call,
    secrets,
    repository,
    option: baseline && option,
  });
  return {
    open: (recorded) => openWorkspace(sourceOf(recorded), shared),
    problem: (recorded) => workspaceProblem(sourceOf(recorded)),
    close: async () => shared.scratch.close(),
  };
}
