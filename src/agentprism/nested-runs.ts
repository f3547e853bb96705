import { relative } from "node:path";
import { glob } from "tinyglobby";
import { parseScript } from "../baseline/script.js";
import { workflowsCalled } from "../baseline/script-facts.js";
import { readTextFile } from "../data/json-file.js";
import { portableRequest } from "../model/request.js";
import type { RunOptions } from "../model/runner.js";
import { agentInputsHash } from "./call-hash.js";
import { embeddedEngine } from "./embedded/run-workflow.js";
import type { Recording } from "./recording.js";
import { givesHash, type Rehearsal, rehearse, type Setting } from "./rehearse.js";

/** A workflow that makes no call, and returns a value with any field that its parent reads. A list has one item. */
const STAND_IN = `export const meta = { name: "stand-in", description: "Stands in for a nested workflow" };
const any = new Proxy(() => {}, {
  apply: () => any,
  get: (_, key) => {
    if (key === "then") return undefined;
    if (key === Symbol.toPrimitive || key === "toJSON") return () => "1";
    if (key === Symbol.iterator) return () => [any].values();
    return key === "map" || key === "flatMap" ? (each) => [any][key](each) : any;
  },
});
return any;`;

/** The scripts in `project` of the workflows that `script` calls by name. A name with differing scripts has none. */
export async function childScripts(script: string, project: string): Promise<Record<string, string>> {
  const found: [string, string][] = [];
  for (const name of workflowsCalled(script)) {
    const where = {
      cwd: project,
      absolute: true,
      dot: true,
      deep: 6,
      ignore: ["**/node_modules", "**/.git", "**/worktrees"],
    };
    const files = await glob(`**/${name}.{workflow.js,workflow.mjs,js,mjs}`, where);
    const [text, ...others] = new Set((await Promise.all(files.map(workflowIn))).flat());
    if (text !== undefined && others.length === 0) found.push([name, text]);
  }
  return Object.fromEntries(found);
}

async function workflowIn(file: string): Promise<string[]> {
  try {
    const text = await readTextFile(file);
    parseScript(text);
    return [text];
  } catch {
    return [];
  }
}

/**
 * Rehearses a run whose nested workflows cannot be run. The prompts of the parent's later calls are recorded, so only
 * their options are needed: those of any call that the script makes will do, if they give both recorded hashes.
 */
export async function rehearseAroundChildren(recording: Recording, setting: Setting): Promise<Rehearsal> {
  const standIn = { value: STAND_IN, configurable: true };
  const workflows = new Proxy({}, { get: () => STAND_IN, getOwnPropertyDescriptor: () => standIn });
  const { captures, ...rest } = await rehearse(recording, embeddedEngine, { ...setting, workflows });
  const { script, effectiveCwd, calls } = recording;
  const { backends } = parseScript(script).meta;
  for (const row of calls) {
    const { index, prompt, label, isolation, inputsHash } = row;
    if (row.nested || prompt === undefined || captures.get(index)?.proven) continue;
    const isAlike = (options: RunOptions): boolean =>
      [undefined, options.cwd, relative(effectiveCwd, options.cwd ?? "")].some(
        (cwd) =>
          (cwd !== undefined || options.cwd === effectiveCwd) &&
          agentInputsHash({ ...options, cwd, label, isolation, backends }) === inputsHash,
      );
    const options = [...rest.requests, { cwd: effectiveCwd }].find((one) => givesHash(row, one) && isAlike(one));
    const request = options && portableRequest(prompt, { ...options, model: row.modelRequested }, effectiveCwd);
    if (request) captures.set(index, { ...request, proven: true });
    else captures.delete(index);
  }
  return { captures, ...rest };
}
