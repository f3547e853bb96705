import { existsSync, lstatSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import type { FilePart } from "./change.js";
import { commitsBetween, type Head, headOf } from "./commits.js";
import { itemsOf } from "./git.js";
import { smallFiles } from "./paths.js";
import { NO_FILES, type Snapshot, type Snapshots } from "./snapshots.js";

/** What to follow in a folder, beside its files. */
interface Following {
  place: string;
  /** The files at the start. */
  from: Snapshot;
  /** The head at the start, if commits are followed. */
  head?: Head;
  ignored: boolean;
  /** It had no ignored files at the start, so any that are there now are new. */
  wasClean?: boolean;
  /** Gets an ignored file or folder that has grown too large to keep. */
  onTooLarge?(path: string): void;
}

/** A folder whose changes are read one after another. */
export interface Changes {
  /** The files at the last `next`. */
  files(): Snapshot;
  /** Whether any ignored file has been met, kept or not. */
  hadIgnored(): boolean;
  /** What has changed since the last time. */
  next(): Promise<FilePart[]>;
}

/** Follows the changes of the folder `top`. */
export async function changesOf(top: string, snapshots: Snapshots, following: Following): Promise<Changes> {
  const { place, ignored } = following;
  let files = following.from;
  let { head } = following;
  const stamps = new Map<string, string>();
  const unwatched = new Set<string>();
  let hadIgnored = false;

  /** The ignored files that are new or changed. A folder that once proved too large is not read again. */
  async function ignoredNews(isFirst: boolean): Promise<string[]> {
    const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    const news: string[] = [];
    if (snapshots.isUnused()) return news;
    for (const entry of itemsOf(await snapshots.run(listing))) {
      hadIgnored = true;
      const path = join(top, entry);
      if (unwatched.has(entry) || /^(node_modules|\.agentprism(-evals)?)$/.test(basename(path))) continue;
      if (
        lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ||
        (entry.endsWith("/") && existsSync(join(path, ".git")))
      )
        continue;
      const isNew = (file: string, stamp: string): boolean => stamps.get(file) !== stamp;
      const found = await smallFiles(path, isNew, isFirst ? Number.POSITIVE_INFINITY : undefined);
      if (!found) unwatched.add(entry);
      if (!found && !isFirst) following.onTooLarge?.(entry);
      for (const [file, stamp] of found ?? []) {
        stamps.set(file, stamp);
        news.push(relative(top, file).replaceAll(sep, "/"));
      }
    }
    return news;
  }

  const atStart = new Set(ignored && !following.wasClean ? await ignoredNews(true) : []);
  return {
    files: () => files,
    hadIgnored: () => hadIgnored,
    async next() {
      const [filesNow, headNow] = await Promise.all([snapshots.take(), head && headOf(top)]);
      const made = ignored ? await snapshots.takeOnly(await ignoredNews(false)) : NO_FILES;
      const parts: FilePart[] = [
        ...(await snapshots.diff(files, filesNow)).map((one) => ({ ...one, place, kind: "files" as const })),
        ...(await snapshots.diff(NO_FILES, made)).map((one) => ({
          ...one,
          place,
          kind: "ignored" as const,
          wasThere: atStart.has(one.file),
        })),
        ...(await commitsBetween(snapshots.run, head, headNow)).map((part) => ({ ...part, place })),
      ];
      [files, head] = [filesNow, headNow ?? head];
      return parts;
    },
  };
}
