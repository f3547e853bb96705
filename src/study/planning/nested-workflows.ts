import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { workflowsCalled } from "../../baseline/script-facts.js";

/** How AgentPrism finds a saved workflow by its name, in order of preference. */
const EXTENSIONS = [".workflow.js", ".workflow.mjs", ".js", ".mjs"];

/** Where today's nested workflows come from. */
interface Nesting {
  root: string;
  /** Without a `path`, nothing is beside it. */
  script: { text: string; path?: string };
  /** By name, what to `read` in place of a file beside the script. */
  given?: Record<string, string>;
  /** Names that a run has called, which the script may compute. */
  recorded?: string[];
  read(file: string): Promise<string>;
}

/** The texts of the workflows that a script can call, by name: those given, and the others from beside it. */
export async function nestedWorkflows(nesting: Nesting): Promise<Record<string, string>> {
  const { root, script, recorded = [], read } = nesting;
  const given = new Map(Object.entries(nesting.given ?? {}));
  const beside = (name: string): string[] =>
    EXTENSIONS.flatMap((extension) => (script.path ? join(dirname(script.path), name + extension) : []));
  const called = workflowsCalled(script.text);
  const texts = new Map<string, string>();
  for (const name of new Set([...given.keys(), ...recorded, ...called])) {
    const file = given.get(name) ?? beside(name).find((one) => existsSync(resolve(root, one)));
    if (file !== undefined) texts.set(name, await read(file));
  }
  return Object.fromEntries(texts);
}
