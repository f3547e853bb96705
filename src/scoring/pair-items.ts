import { munkres } from "munkres";
import { groupBy } from "../engine/group-by.js";
import { isRecord, type Json } from "../engine/json.js";
import { itemPlace, listKind, memberPlace, normalText, type Place, stringKind } from "./place.js";
import type { Findings } from "./score.js";

/** An item of the reference's list and one of the answer's, by index, with how they compare. */
export interface Pair {
  reference: number;
  answer: number;
  findings: Findings;
}

interface Item {
  side: "reference" | "answer";
  index: number;
  value: Json;
}

/** Optimal assignment compares every item with every other, so it is done on at most this many a side. */
const BLOCK = 300;

/**
 * Pairs the items of two lists so that as many as can match do, and the rest differ least. Items are first grouped
 * by the parts that have to be equal, which leaves little to compare however long the lists are. `approximate` says
 * that a group was too large to search whole: that can miss a match, and never makes one up.
 */
export function pairItems(
  lists: { reference: Json[]; answer: Json[] },
  place: Place,
  compare: (reference: number, answer: number) => Findings,
): { pairs: Pair[]; approximate: boolean } {
  const inside = itemPlace(place, 0);
  const distance = textDistance();
  let approximate = false;

  const assign = (group: Item[]): Pair[] => {
    const [references, answers] = sides(group);
    if (references.length * answers.length <= BLOCK ** 2)
      return assignOptimally(references, answers, compare, distance);
    const twins = [...groupBy(group, ({ value }) => signature(value, inside, "whole")).values()].flatMap((same) => {
      const [left, right] = sides(same);
      return left.flatMap((item, at) => assignOptimally([item], right.slice(at, at + 1), compare, distance));
    });
    const rest = unpaired(group, twins);
    const [left, right] = sides(rest);
    if (left.length * right.length <= BLOCK ** 2) return [...twins, ...assignOptimally(left, right, compare, distance)];
    approximate = true;
    const [first, second] = sides(sorted(rest, inside));
    return [
      ...twins,
      ...first.flatMap((item, at) => assignOptimally([item], second.slice(at, at + 1), compare, distance)),
    ];
  };

  const items = (["reference", "answer"] as const).flatMap((side) =>
    lists[side].map((value, index) => ({ side, index, value })),
  );
  const matched = [...groupBy(items, ({ value }) => signature(value, inside, "strict-parts")).values()]
    .flatMap(assign)
    .filter(({ findings }) => findings.differences.length === 0);
  const pairs = [...matched, ...assign(unpaired(items, matched))].sort((a, b) => a.reference - b.reference);
  return { pairs, approximate };
}

function sides(items: Item[]): [Item[], Item[]] {
  return [items.filter(({ side }) => side === "reference"), items.filter(({ side }) => side === "answer")];
}

function unpaired(items: Item[], pairs: Pair[]): Item[] {
  const taken = {
    reference: new Set(pairs.map(({ reference }) => reference)),
    answer: new Set(pairs.map(({ answer }) => answer)),
  };
  return items.filter(({ side, index }) => !taken[side].has(index));
}

function sorted(items: Item[], place: Place): Item[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return items
    .map((item) => ({ ...item, key: signature(item.value, place, "whole") }))
    .sort((a, b) => compare(a.key, b.key));
}

function assignOptimally(
  references: Item[],
  answers: Item[],
  compare: (reference: number, answer: number) => Findings,
  distance: (reference: Json, answer: Json) => number,
): Pair[] {
  const pair = (row: number, column: number): Pair[] => {
    const [reference, answer] = [references[row]?.index, answers[column]?.index];
    if (reference === undefined || answer === undefined) return [];
    return [{ reference, answer, findings: compare(reference, answer) }];
  };
  if (references.length * answers.length <= 1) return pair(0, 0);
  // In order of weight: whether the items match, in how many fields they differ, how alike their text is, position.
  const costs = references.map((left, row) =>
    answers.map((right, column) => {
      const { differences, freeText } = compare(left.index, right.index);
      const fields = differences.length > 0 ? 1e6 + 100 * differences.length : 0;
      const text = freeText.reduce((sum, { reference, answer }) => sum + 0.1 + distance(reference, answer), 0);
      return fields + text + 1e-4 * ((row - column) / (references.length + answers.length)) ** 2;
    }),
  );
  return munkres(costs).flatMap(([row, column]) => pair(row, column));
}

/** Jaccard distance on words. It only chooses between pairings that the fields allow, and never scores. */
function textDistance(): (reference: Json, answer: Json) => number {
  const known = new Map<Json, Set<string>>();
  const wordsOf = (value: Json): Set<string> => {
    const words =
      known.get(value) ??
      new Set((typeof value === "string" ? value : JSON.stringify(value)).toLowerCase().match(/[\p{L}\p{N}]+/gu));
    known.set(value, words);
    return words;
  };
  return (reference, answer) => {
    const [left, right] = [wordsOf(reference), wordsOf(answer)];
    let shared = 0;
    for (const word of left) if (right.has(word)) shared++;
    return 1 - shared / (left.size + right.size - shared || 1);
  };
}

/** Text that is the same for values that match. `strict-parts` blanks whatever can match without being equal. */
function signature(value: Json, place: Place, extent: "whole" | "strict-parts"): string {
  const rule = place.rule?.kind;
  if (value === null || rule === "ignore") return "";
  const blank = extent === "strict-parts";
  if (blank && (rule === "text" || rule === "custom" || rule === "subset" || rule === "superset")) return "?";
  if (typeof value === "number") {
    if (blank && rule === "number") return "?";
    return String(Number.isInteger(value) || rule === "exact" ? value : Number(value.toPrecision(13)));
  }
  if (typeof value === "string") {
    const kind = stringKind(value, place);
    return blank && kind === "text" ? "?" : JSON.stringify(kind === "exact" ? value : normalText(value));
  }
  if (Array.isArray(value)) {
    const kind = listKind(value, value, place);
    if (blank && kind === "text") return "?";
    const items = value.map((item, index) => signature(item, itemPlace(place, index), extent));
    return `[${kind === "ordered" ? items : items.sort()}]`;
  }
  if (!isRecord(value)) return String(value);
  const members = Object.entries(value).flatMap(([key, item]) => {
    const text = signature(item, memberPlace(place, key, value), extent);
    return text ? [`${JSON.stringify(key)}:${text}`] : [];
  });
  return `{${members.sort()}}`;
}
