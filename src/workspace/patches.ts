import { isUtf8 } from "node:buffer";
import { type GitOptions, itemsOf } from "./git.js";

/** Runs git on one repository. */
export type Git = (args: string[], options?: GitOptions) => Promise<Buffer>;

/** The patch of one file. */
export interface FilePatch {
  file: string;
  patch: string;
}

/** The files in which two trees differ. */
export async function filesBetween(run: Git, from: string, to: string): Promise<string[]> {
  return from === to ? [] : itemsOf(await run(["diff-tree", "-r", "-z", "--name-only", from, to]));
}

/** What leads from one tree to another, binary files included. */
export async function patchesBetween(run: Git, from: string, to: string): Promise<FilePatch[]> {
  const files = await filesBetween(run, from, to);
  if (files.length === 0) return [];
  const args = ["-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--binary", from, to];
  const patches = byFile(await run(args));
  // A patch is kept as text, so a file in another encoding goes in as a binary one.
  const binary = patches.every(isUtf8) ? [] : byFile(await run(["-c", "diff.default.binary=true", ...args]));
  return patches.map((patch, at) => ({ file: files[at] ?? "", patch: String(isUtf8(patch) ? patch : binary[at]) }));
}

/** Some files' patches as one. */
export function joined(patches: { patch: string }[]): string {
  return patches.map(({ patch }) => patch).join("");
}

/** The files that a patch changes. */
export async function filesOf(run: Git, patch: string): Promise<string[]> {
  const rows = itemsOf(await run(["apply", "--numstat", "-z"], { input: patch }));
  return rows.map((row) => row.replace(/^\S+\t\S+\t/, ""));
}

/** A file that becomes a link is removed and added under one header, which stay together. */
function byFile(patch: Buffer): Buffer[] {
  const files = new Map<string, string>();
  for (const part of patch.toString("latin1").split(/(?<=\n)(?=diff --git )/)) {
    const header = part.slice(0, part.indexOf("\n"));
    files.set(header, (files.get(header) ?? "") + part);
  }
  return [...files.values()].map((part) => Buffer.from(part, "latin1"));
}
