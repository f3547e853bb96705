import { resolve } from "node:path";
import { parseScript } from "../../baseline/script.js";
import type { Source } from "../../baseline/source.js";
import { errorMessage } from "../../data/errors.js";
import { toPortableInRepository } from "../../data/folder.js";
import { readTextFile } from "../../data/json-file.js";
import { redactedLike } from "../../secrets/secrets.js";
import { folderInRepository } from "../../workspace/git-state.js";
import { nestedWorkflows } from "./nested-workflows.js";

/** Today's script, in the form that a baseline of it would have. */
export interface ChangedScript {
  path: string;
  text: string;
  /** Today's nested workflows, by name. */
  workflows: Record<string, string>;
  /** The nested workflows that have no file today, and run as they were recorded. */
  asRecorded: string[];
}

interface Project {
  root: string;
  sources: Source[];
  textOf?(file: string): Promise<string>;
}

/** Stands for today's app in a guard. What has changed in it shows only when it runs. */
export const TODAYS_APP: ChangedScript = { path: "Today's app", text: "", workflows: {}, asRecorded: [] };

/** Reads the script at `path`, and its nested workflows: from the option `workflows`, or else from beside it. */
export async function readChangedScript(
  { root, sources, textOf = (file) => readTextFile(resolve(root, file)) }: Project,
  path: string,
  given: Record<string, string> | undefined,
): Promise<ChangedScript> {
  const below = await folderInRepository(root);
  const recorded = sources.map(({ baseline }) => [baseline.script, baseline.workflows]);
  const read = async (file: string): Promise<string> => {
    const text = redactedLike(toPortableInRepository(await textOf(file), root, below), recorded);
    try {
      parseScript(text);
    } catch (cause) {
      throw new Error(`${file}: ${errorMessage(cause)}`, { cause });
    }
    return text;
  };
  const text = await read(path);
  const names = [...new Set(sources.flatMap(({ baseline }) => Object.keys(baseline.workflows ?? {})))];
  const workflows = await nestedWorkflows({ root, script: { text, path }, given, recorded: names, read });
  return { path, text, workflows, asRecorded: names.filter((name) => !Object.hasOwn(workflows, name)) };
}
