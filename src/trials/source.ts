import type { NamedBaseline } from "../baseline/find-baselines.js";
import { canonicalJson, sha256 } from "../engine/json.js";

/** A baseline that trials are made on. */
export interface Source extends Omit<NamedBaseline, "file"> {
  /** Keeps its answers apart from those of other baselines. It survives a new recording on the same arguments. */
  sample: string;
}

/** Makes sources of a suite's baselines. Two runs on the same arguments are two samples, and share no answer. */
export function sourceMaker(): (named: Omit<Source, "sample">) => Source {
  const copies = new Map<string, number>();
  return (named) => {
    const input = sha256(canonicalJson([named.baseline.workflow, named.baseline.args])).slice(0, 16);
    const copy = copies.get(input) ?? 0;
    copies.set(input, copy + 1);
    return { ...named, sample: `${input}.${copy}` };
  };
}
