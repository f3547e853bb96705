import { groupBy } from "../data/group-by.js";
import { shorten } from "../data/shorten.js";
import { describeDifference } from "../scoring/fields/describe-difference.js";
import type { Case } from "../verdict/study.js";
import type { Trial } from "../verdict/trial.js";
import { count, whole } from "./figures.js";

const MOST_SHOWN = 3;
const LONGEST_REASON = 240;

/** What went wrong most often, a line for each field or kind of reason: the field, both values and the baseline. */
export function failureLines(results: Trial[], cases: Case[]): string[] {
  const baselines = new Map(cases.map(({ id, baseline }) => [id, baseline]));
  const faults = results
    .filter(({ outcome }) => outcome === "fail")
    .flatMap(({ case: id, differences, fault, code, reason = "failed" }) =>
      differences.length > 0
        ? differences.map((one) => ({ id, kind: `field ${one.field}`, text: () => describeDifference(one) }))
        : [
            {
              id,
              kind: fault ?? code ?? "other",
              text: () => shorten(reason.replace(/\.$/, ""), LONGEST_REASON),
            },
          ],
    );
  const kinds = largestFirst(faults, (fault) => fault.kind);
  const lines = kinds.slice(0, MOST_SHOWN).map((kind) => {
    const others = new Set(kind.map(({ id }) => id)).size - 1;
    return `${kind[0].text()}, in ${baselines.get(kind[0].id)}${others > 0 ? ` and ${whole(others)} more` : ""}`;
  });
  return kinds.length > MOST_SHOWN ? [...lines, `and ${count(kinds.length - MOST_SHOWN, "other fault")}`] : lines;
}

/** The notes on some trials, one line for each kind. */
export function noteLines(results: Trial[]): string[] {
  const notes = results.flatMap((result, trial) => result.notes.map((text) => ({ text, trial })));
  return largestFirst(notes, ({ text }) => text.replace(/[\d.]+/g, "0"))
    .slice(0, MOST_SHOWN)
    .map((kind) => `${kind[0].text} (${count(new Set(kind.map(({ trial }) => trial)).size, "trial")})`);
}

/** `items` grouped by key, the largest group first. */
export function largestFirst<T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] {
  return [...groupBy(items, keyOf).values()].sort((a, b) => b.length - a.length);
}
