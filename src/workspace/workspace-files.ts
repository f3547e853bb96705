import { join } from "node:path";
import { toLocal, toPortable } from "../data/folder.js";
import type { MetSecrets } from "../secrets/patch-secrets.js";
import { hideRepositoryVariables } from "./git.js";
import { removeScratch, type Scratch } from "./scratch.js";
import { type Snapshot, snapshotsOf } from "./snapshots.js";
import { makeSite, type Site, type WorkspaceSource } from "./workspace-source.js";

/** A workspace once it is on disk. Patches go in and come out with the folder as the placeholder. Use it serially. */
export interface WorkspaceFiles extends Pick<Site, "top" | "folder"> {
  apply(patch: string): Promise<void>;
  /** Accepts what changed since the last patch, and returns it as one. */
  keep(): Promise<string>;
  /** Undoes what changed since the last patch. */
  undo(): Promise<void>;
  /** All patches as one. */
  total(): Promise<string>;
  remove(): Promise<void>;
}

/** What the workspaces of one suite share. */
export interface Shared {
  scratch: Scratch;
  met: MetSecrets;
  /** By supplied folder: that a trial has it, or the changed state in which one left it. */
  lent: Map<string, Snapshot | "in use">;
}

/** Makes a workspace's files, in and beside the new folder `scratch`. Leaves nothing behind if that fails. */
export async function makeFiles(source: WorkspaceSource, shared: Shared, scratch: string): Promise<WorkspaceFiles> {
  const { lent, met } = shared;
  await shared.scratch.make(scratch);
  const showVariables = hideRepositoryVariables();
  const undoSteps: (() => unknown)[] = [];
  const remove = async (): Promise<void> => {
    try {
      await removeScratch(scratch);
      for (const step of undoSteps) await step();
    } finally {
      showVariables();
    }
  };
  try {
    const { top, folder, release } = await makeSite(source, scratch);
    const left = lent.get(top);
    if (left === "in use") throw notFresh(top, "is in use by another trial");
    let changed = left;
    lent.set(top, "in use");
    undoSteps.push(() => (changed && typeof source.option === "function" ? lent.set(top, changed) : lent.delete(top)));
    if (release) undoSteps.push(release);

    const snapshots = snapshotsOf(top, join(scratch, "snapshots"));
    const first = await snapshots.take();
    if (first === left) throw notFresh(top, "still holds the changes of an earlier trial");
    let last = first;
    const accept = async (): Promise<void> => {
      last = await snapshots.take();
      changed = last === first ? undefined : last;
    };
    return {
      top,
      folder,
      remove,
      apply: (patch) => snapshots.apply(toLocal(patch, folder), source.secrets, met).then(accept),
      async keep() {
        const before = last;
        await accept();
        return toPortable(await snapshots.diff(before, last), folder);
      },
      undo: () => snapshots.restore(last),
      total: async () => toPortable(await snapshots.diff(first, last), folder),
    };
  } catch (error) {
    await remove();
    throw error;
  }
}

function notFresh(folder: string, why: string): Error {
  return new Error(`${folder} ${why}. The \`workspace\` function must supply a fresh folder each time it is called.`);
}
