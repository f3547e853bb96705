import { existsSync, realpathSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import type { ChangePart } from "./change.js";
import { type Changes, changesOf } from "./changes-of.js";
import { commitMaker, type Head, headOf, moveHead } from "./commits.js";
import { filesOf, joined } from "./patches.js";
import { isWithin } from "./paths.js";
import type { Repository } from "./repository.js";
import { type Snapshot, snapshotsOf } from "./snapshots.js";

/** One folder of a trial: its copy of a checkout, or its stand-ins for paths outside. */
export interface TrackedFolder {
  /** The files that a patch is about. */
  filesOf(patch: string): Promise<string[]>;
  /** `whole` puts back a patch's secrets, given the texts of the files that it changes. */
  apply(part: ChangePart, whole: (patch: string, originals: string[]) => string): Promise<void>;
  /** Starts to track it. Giving the copy that it is spares reading its files. */
  begin(copy?: { repository: Repository; head: Head; patches?: string[] }): Promise<void>;
  /** Accepts what changed since the last time, and returns it. */
  keep(): Promise<ChangePart[]>;
  undo(): Promise<void>;
  hadIgnored(): boolean;
  /** The files at the start, and now. */
  span(): [Snapshot, Snapshot];
  /** The patch over that span. */
  total(): Promise<string>;
}

/** Options of `trackedFolder`. */
interface Tracking {
  place: string;
  /** A new path, for its snapshots. */
  store: string;
  /** The other tracked folders of the trial, which may lie in this one. */
  others: string[];
  commits: boolean;
  ignored: boolean;
}

/** Tracks the folder `top`. */
export function trackedFolder(top: string, { store, others, commits, ...following }: Tracking): TrackedFolder {
  const without = others.filter((one) => one !== top && isWithin(one, top));
  const snapshots = snapshotsOf(top, store, { without: without.map((one) => relative(top, one).replaceAll(sep, "/")) });
  const makeCommit = commitMaker(top, `${store}-commits`);
  let tracking: { first: Snapshot; changes: Changes } | undefined;
  let head: Head | undefined;
  const span = (): [Snapshot, Snapshot] => [tracking?.first ?? "", tracking?.changes.files() ?? ""];

  return {
    span,
    hadIgnored: () => tracking?.changes.hadIgnored() ?? false,
    filesOf: (patch) => filesOf(snapshots.run, patch),
    async apply(part, whole) {
      const isRead = part.patch.includes("[redacted:") || part.kind === "ignored";
      const files = (isRead ? await filesOf(snapshots.run, part.patch) : []).map((file) => join(top, file));
      const inside = files.filter((file) => existsSync(file) && isWithin(realpathSync(file), top));
      const patch = whole(part.patch, await Promise.all(inside.map((file) => readFile(file, "utf8").catch(() => ""))));
      if ("id" in part) return makeCommit({ ...part, patch });
      if (part.kind === "ignored") for (const file of inside) await rm(file, { force: true });
      await snapshots.run(["apply", "--whitespace=nowarn"], { input: patch });
    },
    async begin(copy) {
      const first = await (copy ? snapshots.ofCommit(copy.repository, copy.head.id, copy.patches) : snapshots.take());
      if (commits) head = copy?.head ?? (await headOf(top));
      tracking = {
        first,
        changes: await changesOf(top, snapshots, { ...following, from: first, head, wasClean: !!copy }),
      };
    },
    async keep() {
      const parts = (await tracking?.changes.next()) ?? [];
      head = parts.find((part) => part.kind === "head") ?? head;
      return parts;
    },
    async undo() {
      if (!tracking) return;
      await snapshots.restore(tracking.changes.files());
      const now = head && (await headOf(top));
      if (head && now && (now.id !== head.id || now.branch !== head.branch)) await moveHead(top, head);
    },
    total: async () => joined(await snapshots.diff(...span())),
  };
}
