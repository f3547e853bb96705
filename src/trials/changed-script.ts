import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { toPortableInRepository } from "../baseline/folder.js";
import { folderInRepository } from "../baseline/git-state.js";
import { readTextFile } from "../baseline/json-file.js";
import { redactedLike } from "../baseline/secrets.js";
import { errorMessage } from "../engine/errors.js";
import { parseScript } from "../engine/script.js";
import type { Setup } from "./experiment.js";
import type { Log } from "./log.js";

/** Today's script, in the form that a baseline of it would have. */
export interface ChangedScript {
  path: string;
  text: string;
  /** Today's nested workflows, by name. */
  workflows: Record<string, string>;
}

/** How AgentPrism finds a saved workflow by its name, in order of preference. */
const EXTENSIONS = [".workflow.js", ".workflow.mjs", ".js", ".mjs"];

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
  const files = new Map(Object.entries(options.workflows ?? {}));
  for (const name of new Set(sources.flatMap(({ baseline }) => Object.keys(baseline.workflows ?? {})))) {
    const beside = EXTENSIONS.map((extension) => join(dirname(path), name + extension));
    const file = files.get(name) ?? beside.find((one) => existsSync(resolve(root, one)));
    if (file) files.set(name, file);
    else log({ kind: "note", text: `The nested workflow ${name} ran as recorded. Give today's file in workflows.` });
  }
  const workflows = await Promise.all([...files].map(async ([name, file]) => [name, await read(file)]));
  return { path, text, workflows: Object.fromEntries(workflows) };
}
