import type { Baseline } from "../../baseline/baseline.js";
import { groupBy } from "../../data/group-by.js";
import { isRecord } from "../../data/json.js";

/** A key that takes more values than this holds names or ids, and does not sort runs into kinds. */
const MOST_VALUES = 30;
const LONGEST_VALUE = 40;

/** For each of some runs, the values of its arguments and attributes that it shares with some others: `language: "de"`. */
export function traitsOf(baselines: Baseline[]): Map<Baseline, string[]> {
  const all = [...new Set(baselines)].flatMap((baseline) =>
    [...scalarsIn(baseline.args), ...scalarsIn(baseline.attributes)].map((scalar) => ({ baseline, ...scalar })),
  );
  const shared = [...groupBy(all, ({ key }) => key).values()].flatMap((own) => {
    const kinds = [...groupBy(own, ({ value }) => value).values()];
    const isSorting = kinds.length <= Math.min(MOST_VALUES, own.length / 2);
    return isSorting ? kinds.filter(({ length }) => length > 1).flat() : [];
  });
  const byRun = [...groupBy(shared, ({ baseline }) => baseline)];
  return new Map(byRun.map(([baseline, own]) => [baseline, own.map(({ key, value }) => `${key}: ${value}`)]));
}

function scalarsIn(holder: unknown, path = ""): { key: string; value: string }[] {
  if (!isRecord(holder)) return [];
  return Object.entries(holder).flatMap(([name, item]) => {
    const key = path + name;
    if (typeof item === "object") return scalarsIn(item, `${key}.`);
    const value = JSON.stringify(item);
    return value.length <= LONGEST_VALUE ? [{ key, value }] : [];
  });
}
