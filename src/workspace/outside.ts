import { statSync } from "node:fs";
import { cp, mkdir } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import { toPortable } from "../data/folder.js";
import { mayWriteNamed, type ToolUse } from "../model/calls/tool-use.js";
import { names } from "./file-history.js";
import { belowRoot, expanded, isWithin, realPathsIn, smallFiles } from "./paths.js";

/** A real path that a request names. It has no `files` if it is too large to copy. */
interface OutsidePath {
  written: string;
  path: string;
  files: string[] | undefined;
}

/** Stand-ins, in a trial's scratch folder, for paths outside the run's folder. */
export interface Outside {
  /** The stand-in for the root. */
  root: string;
  pathOf(real: string): string;
  /** The real paths that have a stand-in. */
  known(): string[];
  /** Gives a path a stand-in, with copies of `files` as they are now. */
  add(written: string, contents?: { files?: string[]; isFolder?: boolean }): Promise<void>;
  /** `value` with the stand-ins in place of the real paths. */
  inward<T>(value: T): T;
  outward<T>(value: T): T;
}

/** The real paths in a request, outside the `known` folders, that calls like the `recorded` ones may write to. */
export async function outsidePaths(
  { prompt, options }: { prompt: string; options: { instructions?: string } },
  recorded: { tools?: ToolUse[] }[],
  known: string[],
): Promise<OutsidePath[]> {
  const writers = recorded.flatMap(({ tools = [] }) => tools.filter(mayWriteNamed));
  const isUnknown = recorded.length === 0 || recorded.some(({ tools }) => !tools) || writers.some(({ args }) => !args);
  const found: OutsidePath[] = [];
  for (const written of realPathsIn(`${prompt}\n${options.instructions ?? ""}`)) {
    const path = expanded(written);
    if (known.some((folder) => isWithin(path, folder))) continue;
    const facts = statSync(path, { throwIfNoEntry: false });
    if (facts && !isUnknown && !names(writers, parse(path).base)) continue;
    const files = await smallFiles(path);
    found.push({ written, path, files: files && [...files.keys()] });
  }
  return found;
}

/** Stand-ins below `root`. Each keeps its whole path there, so that neighbours stay neighbours. */
export function outsideOf(root: string): Outside {
  const paths = new Set<string>();
  const pathOf = (real: string): string => join(root, belowRoot(expanded(real)));
  const longestFirst = (): string[] => [...paths].sort((a, b) => b.length - a.length);
  return {
    root,
    pathOf,
    known: () => [...paths].map(expanded),
    async add(written, { files = [], isFolder } = {}) {
      paths.add(written);
      await mkdir(isFolder ? pathOf(written) : dirname(pathOf(written)), { recursive: true });
      for (const file of files) await cp(file, pathOf(file), { force: false, dereference: true });
    },
    inward: (value) => longestFirst().reduce((rest, path) => toPortable(rest, path, pathOf(path)), value),
    outward: (value) => longestFirst().reduce((rest, path) => toPortable(rest, pathOf(path), path), value),
  };
}
