import { groupBy } from "../data/group-by.js";
import { canonicalJson } from "../data/json.js";
import { stepNames } from "../model/label.js";
import type { Baseline } from "./baseline.js";

/**
 * Copies of `baselines` whose steps are named alike: a stem splits if it has several schemas across all of them.
 * A baseline without a script comes from a trace, which has named its steps already.
 */
export function nameSteps<T extends Baseline>(baselines: T[]): T[] {
  // An untestable call's schema may be unknown, so it is no evidence.
  const scripted = baselines.filter(({ script }) => script !== undefined);
  const known = scripted.flatMap(({ calls }) => calls.filter((call) => call.kind === "agent" && !call.untestable));
  const splitStems = new Set<string>();
  for (const [stem, calls] of groupBy(known, (call) => stepNames(call.label).stem)) {
    if (new Set(calls.map((call) => canonicalJson(call.options.schema))).size > 1) splitStems.add(stem);
  }
  return baselines.map((baseline) => ({
    ...baseline,
    calls: baseline.calls.map((call) => {
      if (baseline.script === undefined) return { ...call };
      const { stem, split } = stepNames(call.label);
      return { ...call, step: splitStems.has(stem) ? split : stem };
    }),
  }));
}
