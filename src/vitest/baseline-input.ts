import { basename, resolve } from "node:path";
import { loadBaseline } from "../agentprism/load-baseline.js";
import type { Baseline } from "../baseline/baseline.js";
import { redactBaseline } from "../baseline/save-baseline.js";
import type { Lab } from "../study/lab.js";
import { type Source, sourceMaker } from "../study/source.js";

/** A baseline, or the path of one or of a recording, from the project's root. */
export type BaselineInput = Baseline | string;

/** Makes the function that gives one harness its sources. Each baseline is loaded once, and has a name of its own. */
export function sourceLoader({ root, engine }: Lab): (input: BaselineInput) => Promise<Source> {
  const makeSource = sourceMaker();
  const sources = new Map<string, Promise<Source>>();
  const names = new Set<string>();
  return (input) => {
    const key = typeof input === "string" ? resolve(root, input) : `${input.workflow} ${input.id}`;
    const load = async (): Promise<Source> => {
      const short = basename(key, ".json");
      const name = names.has(short) && typeof input === "string" ? input : short;
      names.add(name);
      return makeSource({
        name,
        baseline:
          typeof input === "string" ? await loadBaseline(key, { engine, project: root }) : redactBaseline(input),
      });
    };
    const source = sources.get(key) ?? load();
    sources.set(key, source);
    return source;
  };
}
