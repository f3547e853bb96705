import type { Baseline } from "../baseline/baseline.js";
import { lacking } from "./lacks.js";

/** A new name for the steps that `from` matches, in which `*` stands for any text. */
export interface Rename {
  from: RegExp;
  to: string;
  /** As the user wrote it. */
  text: string;
}

/** Reads `old=new`. `undefined` if the text is not of that form. */
export function parseRename(text: string): Rename | undefined {
  const [, from, to] = /^\s*(\S.*?)\s*=\s*([^=\s][^=\n]*?)\s*$/.exec(text) ?? [];
  if (!from || !to) return undefined;
  const pattern = from.replace(/[^*\w]/g, "\\$&").replace(/\*+/g, ".*");
  return { from: new RegExp(`^${pattern}$`, "s"), to, text: `${from}=${to}` };
}

/** A step's name after each of `renames` in turn. `onUse` hears of those that match. */
export function newName(step: string, renames: Rename[], onUse?: (rename: Rename) => void): string {
  return renames.reduce((name, rename) => {
    if (!rename.from.test(name)) return name;
    onUse?.(rename);
    return rename.to;
  }, step);
}

/** A trace's baseline with its steps renamed. */
export function renamed(baseline: Baseline, renames: Rename[], onUse?: (rename: Rename) => void): Baseline {
  const calls = baseline.calls.map((call) => {
    const step = newName(call.step, renames, onUse);
    return call.lacks ? lacking({ ...call, label: step, step }, call.lacks) : { ...call, label: step, step };
  });
  return { ...baseline, calls };
}
