import { resolve } from "node:path";
import { parseScript } from "../baseline/script.js";
import { errorMessage } from "../data/errors.js";
import { toPortableInRepository } from "../data/folder.js";
import { readTextFile } from "../data/json-file.js";
import { redactedLike } from "../secrets/secrets.js";
import { folderInRepository } from "../workspace/git-state.js";
import type { Setup } from "./experiment.js";
import type { Log } from "./log.js";
import { nestedWorkflows } from "./nested-workflows.js";

/** Today's script, in the form that a baseline of it would have. */
export interface ChangedScript {
  path: string;
  text: string;
  /** Today's nested workflows, by name. */
  workflows: Record<string, string>;
}

/** Reads the script at `path`, and its nested workflows: from the option `workflows`, or else from beside it. */
export async function readChangedScript(
  { lab, sources, options }: Setup,
  path: string,
  log: Log,
): Promise<ChangedScript> {
  const { root } = lab;
  const below = await folderInRepository(root);
  const recorded = sources.map(({ baseline }) => [baseline.script, baseline.workflows]);
  const read = async (file: string): Promise<string> => {
    const text = redactedLike(toPortableInRepository(await readTextFile(resolve(root, file)), root, below), recorded);
    try {
      parseScript(text);
    } catch (cause) {
      throw new Error(`${file}: ${errorMessage(cause)}`, { cause });
    }
    return text;
  };
  const text = await read(path);
  const names = [...new Set(sources.flatMap(({ baseline }) => Object.keys(baseline.workflows ?? {})))];
  const given = options.workflows;
  const workflows = await nestedWorkflows({ root, script: { text, path }, given, recorded: names, read });
  for (const name of names.filter((one) => !Object.hasOwn(workflows, one)))
    log({ kind: "note", text: `The nested workflow ${name} ran as recorded. Give today's file in workflows.` });
  return { path, text, workflows };
}
