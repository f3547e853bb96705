import { isDeepStrictEqual } from "node:util";
import type { CallPart, Usage } from "../runner.js";

/** A runner's report of the model that answers, or of what it has used. */
export type Reported = { id: string } | { usage: Usage };

/**
 * The model calls behind one call, where a runner has handed its callbacks on to several others. Some name the model
 * before they report its usage, and some after.
 */
export function partsIn(reports: Reported[]): CallPart[] | undefined {
  const ids = reports.flatMap((one) => ("id" in one ? one.id : []));
  const usages = reports.flatMap((one) => ("usage" in one ? one.usage : []));
  if (usages.length < 2) return undefined;
  if (ids.length < 2) {
    // A model that is named after all the usage is the one that answered last.
    if (reports.slice(0, -1).some((one) => "id" in one) || !areSeparate(usages)) return undefined;
    return usages.map((usage, at) => ({ modelResolved: ids[at + 1 - usages.length], usage }));
  }
  if (ids.length === usages.length) return usages.map((usage, at) => ({ modelResolved: ids[at], usage }));
  const parts: CallPart[] = [];
  let at = "id" in (reports[0] ?? {}) ? -1 : 0;
  for (const report of reports) {
    if ("id" in report) at++;
    else parts[at] = { modelResolved: ids[at], usage: report.usage };
  }
  return parts.flat();
}

/** Where no model is named, a later report may be a running total or a correction. One that is neither is of another call. */
function areSeparate(usages: Usage[]): boolean {
  const growth = usages.slice(1).map(({ total }, at) => total - (usages[at]?.total ?? 0));
  if (growth.every((more) => more >= 0) && growth.some(Boolean)) return false;
  return (
    usages.every(({ cost }) => cost > 0) || usages.every((one) => one.total > 0 && isDeepStrictEqual(one, usages[0]))
  );
}
