import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { Workspace } from "../workspace/workspace.js";

/** Whether the files of a rerun are still those of the recorded run. A call is served only on the files that it saw. */
export interface RerunFiles {
  /** Whether a recorded call's answer holds for the files as they are. */
  canServe(call: BaselineCall): boolean;
  /** Brings the files up to a call that is served, or that runs live in the place of `like`. */
  reach(like: BaselineCall | undefined, isServed: boolean): Promise<unknown>;
  /** Notes that a live call edited files. */
  changed(): void;
}

/** With `serve`, the changes of served calls are made again. Without, everything from the first writer runs live. */
export function rerunFiles({ files, calls }: Baseline, serve: Workspace["serve"]): RerunFiles {
  let hasChanged = false;
  const changed = (): void => {
    hasChanged = true;
  };
  if (!files || !serve) {
    return { changed, canServe: (call) => !hasChanged && !call.wrote, reach: async (like) => like?.wrote && changed() };
  }
  const changes = files.changes.map((one, at) => ({ ...one, at, isMade: false }));
  const edits = changes.filter(({ by }) => by !== undefined && calls[by]?.wrote);
  return {
    changed,
    canServe: ({ index, saw = 0, wrote, overlaps }) =>
      !hasChanged &&
      !(wrote && overlaps) &&
      // A call that began earlier may have been writing beside it, but one that began later cannot have ended before it.
      edits.every(({ at, by = 0, isMade }) => (at < saw ? isMade : !isMade || by < index)),
    reach(like, isServed) {
      const due = changes.filter(
        ({ at, by, isMade }) => !isMade && (by === undefined ? at < (like?.saw ?? 0) : isServed && by === like?.index),
      );
      for (const one of due) one.isMade = true;
      return Promise.all(due.map(({ change }) => serve(change)));
    },
  };
}
