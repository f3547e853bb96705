import { rmSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { readBytes } from "../../data/bytes.js";
import { type AnswerPlace, answerFiles, readAnswerFile, type StoredAnswer } from "./answer-file.js";
import type { LastRun } from "./last-run.js";

type Listed = AnswerPlace & Pick<StoredAnswer, "role" | "model" | "label">;

/** A file of answers, of which a run left some unused. */
export interface PrunableFile {
  file: string;
  size: number;
  kept: AnswerPlace[];
  unused: Listed[];
}

/**
 * The answers that a run did not use, those that a newer answer has replaced included. What came into the folder after
 * the run started, and any file that has changed since it ended, was never offered to it, and is kept.
 */
export function unusedAnswers(root: string, { folders, startedAt }: LastRun): PrunableFile[] {
  return folders.flatMap(({ folder, sizes, used }) => {
    const files = answerFiles(resolve(root, folder))
      .filter(([file, { size }]) => sizes[basename(file)] === size)
      .map(([file, { size }]) => ({
        file,
        size,
        all: Array.from(readAnswerFile(file, size), ([{ role, model, label }, at]) => ({ ...at, role, model, label })),
      }));
    const newest = new Map(used.map((key) => [key, ""]));
    for (const { key, at } of files.flatMap(({ all }) => all)) if (at > (newest.get(key) ?? at)) newest.set(key, at);
    const isKept = ({ key, at }: AnswerPlace): boolean => at >= startedAt || at === newest.get(key);
    return files
      .map(({ all, ...file }) => ({ ...file, kept: all.filter(isKept), unused: all.filter((one) => !isKept(one)) }))
      .filter(({ unused }) => unused.length > 0);
  });
}

/** Writes a file anew, whole or not at all, with the answers that are kept exactly as they were written. */
export function removeUnused({ file, size, kept }: PrunableFile): void {
  const bytes = readBytes(file, 0, size);
  const rest = Buffer.concat(kept.flatMap(({ start, end }) => [bytes.subarray(start, end), Buffer.from("\n")]));
  if (statSync(file).size !== size) throw new Error(`${file}: a run is writing to it. Prune when that run has ended.`);
  if (kept.length === 0) rmSync(file);
  else writeFileAtomic.sync(file, rest);
}
