import { canonicalJson, sha256 } from "../data/json.js";
import type { Baseline } from "./baseline.js";

/** A baseline that trials are made on. */
export interface Source {
  /** How reports know it: its file's name, without the extension. */
  name: string;
  /** From the project's root. Absent for a baseline that was given as a value. */
  file?: string;
  baseline: Baseline;
  /** Set for a run from before the workflow last changed. `baseline` then has today's models in the calls that are `lent`. */
  older?: { recorded: Baseline; lent: Set<number> };
  /** Keeps its answers apart from those of other baselines. It survives a new recording on the same arguments. */
  sample: string;
  /** Like `sample`, for one prompt. It counts only the baselines with that prompt, so removing another moves nothing. */
  sampleOf(prompt: string): string;
}

/** Makes sources of a suite's baselines. Two runs on the same arguments are two samples, and share no answer. */
export function sourceMaker(): (named: Pick<Source, "name" | "file" | "baseline">) => Source {
  const copies = new Map<string, number>();
  return (named) => {
    const { workflow, args, git, calls } = named.baseline;
    const input = sha256(canonicalJson([workflow, args])).slice(0, 16);
    const next = (prompt?: string): string => {
      const key = JSON.stringify([input, git?.commit, prompt === undefined ? null : sha256(prompt)]);
      const copy = copies.get(key) ?? 0;
      copies.set(key, copy + 1);
      return `${input}.${copy}`;
    };
    const sample = next();
    const byPrompt = new Map([...new Set(calls.map(({ prompt }) => prompt))].map((prompt) => [prompt, next(prompt)]));
    return { ...named, sample, sampleOf: (prompt) => byPrompt.get(prompt) ?? sample };
  };
}
