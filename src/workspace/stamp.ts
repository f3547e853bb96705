import { existsSync, lstatSync, readdirSync } from "node:fs";
import { itemsOf } from "./git.js";
import type { Git } from "./patches.js";

/** Past this many files and folders, git looks at them sooner than Node does. */
const MOST_ENTRIES = 1000;
/** The coarsest clock of a file system. A file that is younger could change again and keep its times. */
const SETTLED_AFTER_MS = 2000;

/** A text that is the same only while a folder's files are. There is none for a large folder, or one with a very new file. */
export type Stamp = () => Promise<string | undefined>;

/**
 * Tells without starting git that the small folder `top` has not changed. It passes over the files that `isLeftOut`, and
 * those that its tracker `git` ignores at the first call.
 */
export function stampOf(top: string, git: Git, isLeftOut: (file: string) => boolean): Stamp {
  let ignored: Set<string> | undefined;
  let isLarge = false;

  async function listIgnored(): Promise<Set<string>> {
    const rows = itemsOf(await git(["status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal"]));
    return new Set(rows.flatMap((row) => (row.startsWith("!! ") ? row.slice(3).replace(/\/$/, "") : [])));
  }

  return async () => {
    try {
      if (isLarge) return undefined;
      ignored ??= await listIgnored();
      const skipped = ignored;
      const rows = rowsOf(
        top,
        readdirSync(top),
        (file) => /(^|\/)\.git$/.test(file) || skipped.has(file) || isLeftOut(file),
      );
      isLarge = rows === "large";
      return Array.isArray(rows) ? rows.join("\0") : undefined;
    } catch {
      // A file went while it was looked at, or a folder cannot be read. Git copes with both.
      return undefined;
    }
  };
}

/** The same for the files in which the git directory `common` keeps its branches, tags and stash. */
export function refsStamp(common: string): string | undefined {
  try {
    const stores = ["refs", "packed-refs", "reftable", "logs/refs/stash"].filter((one) =>
      existsSync(`${common}/${one}`),
    );
    const rows = rowsOf(common, stores, (file) => file === "refs/remotes");
    return Array.isArray(rows) ? rows.join("\0") : undefined;
  } catch {
    return undefined;
  }
}

/** A row for each file at or below some `entries` of `top`, unless they are too many or one is too new. */
function rowsOf(top: string, entries: string[], isSkipped: (file: string) => boolean): string[] | "large" | "new" {
  const settled = Date.now() - SETTLED_AFTER_MS;
  const rows: string[] = [];
  let seen = 0;
  for (const file of entries) {
    if (isSkipped(file)) continue;
    if (++seen > MOST_ENTRIES) return "large";
    const facts = lstatSync(`${top}/${file}`);
    if (facts.isDirectory()) for (const name of readdirSync(`${top}/${file}`)) entries.push(`${file}/${name}`);
    else if (Math.max(facts.ctimeMs, facts.mtimeMs) > settled) return "new";
    else rows.push(`${file}\0${facts.ino} ${facts.size} ${facts.mtimeMs} ${facts.ctimeMs}`);
  }
  return rows;
}
