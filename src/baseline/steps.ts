import { groupBy } from "../engine/group-by.js";
import { canonicalJson } from "../engine/json.js";
import type { Baseline } from "./baseline.js";

const COUNTER = /[\s#_-]{1,4}\d[\d./]*$/;

/** The two names that a label's step can have: its stem, and the stem with the next segment. */
export function stepNames(label: string): { stem: string; split: string } {
  const [head, next] = label.split(":", 2).map((segment) => segment.trim().replace(COUNTER, ""));
  const stem = head || label;
  return { stem, split: head && next ? `${head}:${next}` : stem };
}

/** Copies of `baselines` whose steps are named alike: a stem splits if it has several schemas across all of them. */
export function nameSteps<T extends Baseline>(baselines: T[]): T[] {
  // An untestable call's schema may be unknown, so it is no evidence.
  const known = baselines.flatMap(({ calls }) => calls.filter((call) => call.kind === "agent" && !call.untestable));
  const splitStems = new Set<string>();
  for (const [stem, calls] of groupBy(known, (call) => stepNames(call.label).stem)) {
    if (new Set(calls.map((call) => canonicalJson(call.options.schema))).size > 1) splitStems.add(stem);
  }
  return baselines.map((baseline) => ({
    ...baseline,
    calls: baseline.calls.map((call) => {
      const { stem, split } = stepNames(call.label);
      return { ...call, step: splitStems.has(stem) ? split : stem };
    }),
  }));
}
