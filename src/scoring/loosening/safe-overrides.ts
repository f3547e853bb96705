import type { Fields } from "../fields/field.js";
import { isBelow } from "../fields/place.js";
import { asFindings, neverRepeats } from "./loosen.js";
import type { Loosening } from "./loosening.js";
import { spreadOf, swallows } from "./spread.js";
import { leavesNothing, type Sample, type Surveyed, survey } from "./survey.js";

/**
 * The overrides that may be suggested for some failed answers, one for each field at most. None loosens a boolean or an
 * enum, or sets aside a whole list or a step's only field. Only a `findings` one needs a judge to be tried.
 */
export function safeOverrides(failures: Sample[], fields?: Fields): { field: string; loosening: Loosening }[] {
  const { found } = survey(failures, fields);
  const overrideOf = (one: Surveyed): Loosening | undefined => {
    const { field, kind, held, changes } = one;
    if (kind === "findings") {
      const unpaired = held.flatMap(({ differences }) => differences).filter((at) => at.field === `${field}[]`);
      // Items that are only ever missing, or only ever extra, are lost or made up, and not split another way.
      const isResplit = new Set(unpaired.map((at) => at.kind)).size > 1;
      return isResplit && !found.some((outer) => outer.kind === kind && isBelow(field, outer.field))
        ? asFindings(one)
        : undefined;
    }
    if (changes.length === 0) return undefined;
    const isOnly = field.endsWith("[]") || leavesNothing([field], found);
    if (kind === "id") return !isOnly && neverRepeats(one) ? { field, rule: "ignore" } : undefined;
    const spread = kind === "number" ? spreadOf(one) : undefined;
    return spread && !(isOnly && swallows(one, spread)) ? spread : undefined;
  };
  return found.flatMap((one) => {
    const loosening = overrideOf(one);
    return loosening ? [{ field: one.field, loosening }] : [];
  });
}
