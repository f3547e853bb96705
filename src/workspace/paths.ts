import { existsSync } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { extname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";

/** The most that is kept of one ignored file or folder, or of one that lies outside the checkout. */
export const SMALL = { bytes: 4 * 2 ** 20, entries: 2000, text: "4 MiB or 2,000 files" };

const PATH_START = /(?<![\p{L}\p{N}_./\\:>*~-])(?:~?\/|[A-Za-z]:[\\/])(?=[\p{L}\p{N}_.])/gu;
const UNSPACED = /^[^\s"'`<>|*?,;:()[\]{}]*/;
const SYSTEM = /^\/(dev|proc|sys|usr|s?bin|lib\d*|etc|System|Library)(\/|$)|^\w:\\(Windows|Program Files)/i;

/** Whether `path` is `folder` or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** An absolute path without its root, and with `/` as git writes it. */
export function belowRoot(path: string): string {
  return path.slice(parse(path).root.length).replaceAll(sep, "/");
}

/** A path as it is written, with `~` as the home folder. */
export function expanded(written: string): string {
  return resolve(written.replace(/^~(?=\/)/, homedir));
}

/**
 * The absolute paths in a text that an agent could write to on this machine, as they are written. The disk tells where
 * a path with spaces ends, and that `/api/users` is none.
 */
export function realPathsIn(text: string): string[] {
  const found = [...text.matchAll(PATH_START)].flatMap(
    ({ 0: root, index }) => pathAt(root, text.slice(index + root.length, index + 1024)) ?? [],
  );
  return [...new Set(found)].filter((written) => mayStandIn(expanded(written)));
}

/** Whether a path may get a stand-in. The system's folders, and the home and temporary folders as a whole, may not. */
export function mayStandIn(path: string): boolean {
  return !SYSTEM.test(path) && ![homedir(), tmpdir()].some((folder) => isWithin(folder, path));
}

function pathAt(root: string, text: string): string | undefined {
  let [known, rest, depth] = [root, text, root === "~/" ? 2 : 0];
  for (;;) {
    const segment = /^[^\\/\n"`]{0,255}/.exec(rest)?.[0] ?? "";
    const ends = [...segment.matchAll(/(?<=[^\s.])(?=\.*(?:[\s',;:)\]}>]|$))/g)].map(({ index }) => index);
    const end = ends.slice(0, 8).findLast((at) => existsSync(expanded(known + segment.slice(0, at))));
    if (end === undefined) break;
    [known, rest, depth] = [known + rest.slice(0, end), rest.slice(end), depth + 1];
    if (rest[0] !== "/" && rest[0] !== sep) return depth > 1 ? known : undefined;
    [known, rest] = [known + rest[0], rest.slice(1)];
  }
  const tail = UNSPACED.exec(rest)?.[0].replace(sep === "/" ? /\\.*/ : /$/, "") ?? "";
  const path = (known + tail).replace(/[./\\]+$/, "");
  const isReal = depth > 1 || (depth === 1 && (extname(path) !== "" || resolve(known) === tmpdir()));
  return isReal ? path : undefined;
}

/**
 * The files at or below `path`, each with a stamp that changes when it does; `undefined` if they are not `SMALL`. With
 * `isCounted`, only some files are listed and weighed. Links and other repositories are passed over.
 */
export async function smallFiles(
  path: string,
  isCounted: (file: string, stamp: string) => boolean = () => true,
  mostBytes = SMALL.bytes,
): Promise<Map<string, string> | undefined> {
  const files = new Map<string, string>();
  const queue = [path];
  let bytes = 0;
  for (const entry of queue) {
    const facts = await (entry === path ? stat(entry) : lstat(entry)).catch(() => undefined);
    const stamp = `${facts?.size} ${facts?.mtimeMs}`;
    if (facts?.isDirectory()) {
      const names = await readdir(entry).catch((): string[] => []);
      if (queue.length + names.length > SMALL.entries) return undefined;
      // A worktree's `.git` leads to the real repository.
      const inside = names.filter((name) => name !== ".git");
      if (entry === path || inside.length === names.length) queue.push(...inside.map((name) => join(entry, name)));
    } else if (facts?.isFile() && isCounted(entry, stamp)) {
      bytes += facts.size;
      if (bytes > mostBytes) return undefined;
      files.set(entry, stamp);
    }
  }
  return files;
}
