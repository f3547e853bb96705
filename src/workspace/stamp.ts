import { lstatSync, readdirSync } from "node:fs";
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

  function stamp(skipped: Set<string>): string | undefined {
    const settled = Date.now() - SETTLED_AFTER_MS;
    const folders = [""];
    const rows: string[] = [];
    for (const folder of folders) {
      for (const name of readdirSync(`${top}/${folder}`)) {
        const file = folder + name;
        if (name === ".git" || skipped.has(file) || isLeftOut(file)) continue;
        const facts = lstatSync(`${top}/${file}`);
        if (facts.isDirectory()) folders.push(`${file}/`);
        else if (Math.max(facts.ctimeMs, facts.mtimeMs) > settled) return undefined;
        else rows.push(`${file}\0${facts.ino} ${facts.size} ${facts.mtimeMs} ${facts.ctimeMs}`);
        isLarge = rows.length + folders.length > MOST_ENTRIES;
        if (isLarge) return undefined;
      }
    }
    return rows.join("\0");
  }

  return async () => {
    try {
      if (isLarge) return undefined;
      ignored ??= await listIgnored();
      return stamp(ignored);
    } catch {
      // A file went while it was looked at, or a folder cannot be read. Git copes with both.
      return undefined;
    }
  };
}
