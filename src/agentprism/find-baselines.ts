import { existsSync, statSync } from "node:fs";
import { basename, relative, resolve, sep } from "node:path";
import { glob } from "tinyglobby";
import type { Baseline } from "../baseline/baseline.js";
import { nameSteps } from "../baseline/steps.js";
import { groupBy } from "../data/group-by.js";
import type { RehearsalOptions } from "./from-recording.js";
import { loadBaseline } from "./load-baseline.js";

/** A baseline with the name by which reports know it: its file's, without the extension. */
export interface NamedBaseline {
  name: string;
  file: string;
  baseline: Baseline;
}

/** The baselines that some globs match below `root`, in sorted order. Each has its steps named as if it were alone. */
export async function findBaselines(
  globs: string[],
  root: string,
  options: RehearsalOptions = {},
): Promise<NamedBaseline[]> {
  const files = await findFiles(globs, root, "json");
  const byName = groupBy(files, (file) => basename(file, ".json"));
  const found: NamedBaseline[] = [];
  for (const file of files) {
    const short = basename(file, ".json");
    const name =
      byName.get(short)?.length === 1
        ? short
        : relative(root, file)
            .replaceAll(sep, "/")
            .replace(/\.json$/, "");
    found.push({ baseline: await loadBaseline(file, { project: root, ...options }), file, name });
  }
  return found;
}

/** The baselines of one suite, with their steps named alike. */
export function withStepsAlike(named: NamedBaseline[]): NamedBaseline[] {
  const baselines = nameSteps(named.map(({ baseline }) => baseline));
  return named.map((one, at) => ({ ...one, baseline: baselines[at] ?? one.baseline }));
}

/** The files that some globs, files or folders name, sorted. One that matches nothing is an error. */
export async function findFiles(globs: string[], root: string, extensions: string): Promise<string[]> {
  const ignore = globs.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  const files = new Set<string>();
  for (const pattern of globs.filter((one) => !one.startsWith("!"))) {
    const path = resolve(root, pattern);
    const isFolder = existsSync(path) && statSync(path).isDirectory();
    const [cwd, within] = isFolder ? [path, `**/*.@(${extensions})`] : [root, pattern];
    const found =
      existsSync(path) && !isFolder
        ? [path]
        : await glob(within, { cwd, ignore, absolute: true, caseSensitiveMatch: !isFolder });
    if (found.length === 0)
      throw new Error(`No file matches "${pattern}". Paths start at the project's root, ${root}.`);
    for (const file of found) files.add(resolve(file));
  }
  return [...files].sort();
}
