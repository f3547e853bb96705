import { existsSync } from "node:fs";
import { mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isWithin } from "./paths.js";

/** By path, a file's new text, one passage to replace in it, or `null` to delete it. */
export type ChangedFiles = Record<string, string | { replace: string; with: string } | null>;

/** Makes some changes in a trial's folder, before anyone works there. No path or link may lead out of it. */
export async function changeFiles(folder: string, changes: ChangedFiles): Promise<void> {
  for (const [name, change] of Object.entries(changes)) {
    const path = resolve(folder, name);
    let known = dirname(path);
    while (!existsSync(known)) known = dirname(known);
    if (!isWithin(await realpath(known), await realpath(folder)))
      throw new Error(`A challenge changes ${name}, which is outside the workflow's folder.`);
    const text = typeof change === "object" && change ? replaced(name, await readFile(path, "utf8"), change) : change;
    // A link is replaced, and not followed.
    await rm(path, { force: text !== null });
    if (text === null) continue;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
}

function replaced(name: string, text: string, change: { replace: string; with: string }): string {
  if (!text.includes(change.replace)) throw new Error(`A challenge replaces a passage that ${name} does not have.`);
  return text.replace(change.replace, () => change.with);
}
