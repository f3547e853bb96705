import { resolve } from "node:path";
import { checkoutGuard } from "./checkout-guard.js";
import { ownFolders } from "./git-state.js";
import { openRepository, type Repository } from "./repository.js";
import { openScratch } from "./scratch.js";
import { openWorkspace, type Workspace } from "./workspace.js";
import type { Shared } from "./workspace-files.js";
import {
  providesState,
  type WorkspaceChoice,
  type WorkspaceSource,
  type WorkspaceSubject,
  workspaceProblem,
} from "./workspace-source.js";

/** Options of `openWorkspaces`. */
export interface WorkspacesOptions {
  /** A folder in the user's checkout. Default: the current one. */
  repository?: string;
  option?: WorkspaceChoice;
  /** Paths, from `repository`, whose changes during a run are no agent's. `fixtures` and the report folder always are. */
  own?: string[];
}

/** Where the trials of one suite work. */
export interface Workspaces {
  /** A fresh workspace for one trial. Without a baseline it is an empty folder, as a judge needs. */
  open(recorded?: WorkspaceSubject & { secrets?: string[] }): Workspace;
  /** Why agents cannot be given the files that the baseline (or its `call`) worked on, and what to do about it. */
  problem(recorded: WorkspaceSubject): Promise<string | undefined>;
  /** Whether the `workspace` option brings back the edits of earlier calls. */
  readonly providesState: boolean;
  /** Removes all that is on disk. Without it, that happens when the process ends. */
  close(): Promise<void>;
}

/** Opening them touches neither disk nor git. */
export function openWorkspaces({ repository: folder = ".", option, own = [] }: WorkspacesOptions = {}): Workspaces {
  const repository = openRepository(resolve(folder));
  const others = new Map<string, Repository>();
  const repositoryAt = (path: string): Repository => {
    others.set(path, others.get(path) ?? openRepository(path));
    return others.get(path) as Repository;
  };
  const scratch = openScratch();
  const guard = checkoutGuard(repository, scratch, [
    ...ownFolders(folder),
    ...own.map((path) => resolve(folder, path)),
  ]);
  const shared: Shared = { scratch, guard, met: new Set(), lent: new Map(), spare: new Map() };
  const sourceOf = ({
    baseline,
    call,
    secrets = [],
  }: WorkspaceSubject & { secrets?: string[] } = {}): WorkspaceSource => ({
    baseline,
    call,
    secrets,
    repository,
    repositoryAt,
    option: baseline && option,
  });
  return {
    open: (recorded) => openWorkspace(sourceOf(recorded), shared),
    problem: (recorded) => workspaceProblem(sourceOf(recorded)),
    providesState: providesState(option),
    close: async () => scratch.close(),
  };
}
