import { groupBy } from "../data/group-by.js";
import { isRecord, type Json } from "../data/json.js";
import { shorten } from "../data/shorten.js";
import { describeDifference } from "../scoring/fields/describe-difference.js";
import type { FindingsScore } from "../scoring/score.js";
import { meanOf } from "../verdict/comparison.js";
import type { Case } from "../verdict/study.js";
import type { Trial } from "../verdict/trial.js";
import { count, percent } from "./figures.js";
import { fileName } from "./wording.js";

const MOST_SHOWN = 3;
const LONGEST_REASON = 240;
const EXAMPLES_LENGTH = 56;

/** What went wrong most often, a line for each field or kind of reason: the field, both values and the baseline. */
export function failureLines(results: Trial[], cases: Case[]): string[] {
  const baselines = new Map(cases.map((one) => [one.id, fileName(one)]));
  const faults = results
    .filter(({ outcome, fault }) => outcome === "fail" && fault !== "findings")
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
    const inputs = inputsAmong(kind).length;
    return `${kind[0].text()}, in ${baselines.get(kind[0].id)}${inputs > 1 ? ` (${count(inputs, "input")} in all)` : ""}`;
  });
  return kinds.length > MOST_SHOWN ? [...lines, `and ${count(kinds.length - MOST_SHOWN, "other fault")}`] : lines;
}

/** The distinct cases of some faults. A run is left out where one of its own calls has the same fault. */
export function inputsAmong(faults: { id: string }[]): string[] {
  const ids = [...new Set(faults.map(({ id }) => id))];
  const runs = new Set(ids.map((id) => /^(.*)#\d+$/.exec(id)?.[1]));
  return ids.filter((id) => !runs.has(id));
}

/** For each list of findings: its recall and precision beside the control's, and one item that was missed and one added. */
export function findingsLines(results: Trial[], control: Trial[]): string[] {
  const listsOf = (trials: Trial[]): FindingsScore[] => trials.flatMap(({ findings = [] }) => findings);
  return [...groupBy(listsOf(results), ({ field }) => field)].flatMap(([field, lists]) => {
    const others = listsOf(control).filter((list) => list.field === field);
    const figure = (name: "recall" | "precision"): string => {
      const of = (some: FindingsScore[]): string => percent(meanOf(some.map((list) => list[name])));
      return `${name} ${of(lists)}${others.length > 0 ? ` (control ${of(others)})` : ""}`;
    };
    const examples = (["missed", "added"] as const).flatMap((kind) =>
      lists
        .flatMap((list) => list[kind])
        .slice(0, 1)
        .map((item) => ({ kind, item })),
    );
    const shown = examples.map(
      ({ kind, item }) => `${kind} "${shorten(gistOf(item), EXAMPLES_LENGTH / examples.length)}"`,
    );
    return [[`${field || "findings"}: ${figure("recall")}, ${figure("precision")}`, ...shown].join("; ")];
  });
}

/** A finding's longest text. */
function gistOf(item: Json): string {
  const texts = (isRecord(item) ? Object.values(item) : [item]).filter((value) => typeof value === "string");
  return texts.sort((a, b) => b.length - a.length)[0] ?? JSON.stringify(item);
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
