import { munkres } from "munkres";
import { groupBy } from "../../data/group-by.js";
import type { Json } from "../../data/json.js";
import type { FieldsCompared } from "./comparison.js";
import { itemPlace, type Place } from "./place.js";
import { signature } from "./signature.js";
import { wordDistance, wordsOf } from "./words.js";

/** An item of the reference's list and one of the answer's, by index, with how they compare. */
interface Pair {
  reference: number;
  answer: number;
  comparison: FieldsCompared;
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
  compare: (reference: number, answer: number) => FieldsCompared,
): { pairs: Pair[]; approximate: boolean } {
  const inside = itemPlace(place, 0);
  const distance = textDistance();
  let approximate = false;

  // In order of weight: whether the items match, in how many fields they differ, how alike their text is.
  const cost = ({ differences, freeText, lists }: FieldsCompared): number =>
    (differences.length > 0 ? 1e6 + 100 * differences.length : 0) +
    [...freeText, ...lists.filter(({ rest }) => rest.reference.length + rest.answer.length > 0)].reduce(
      (sum, { reference, answer }) => sum + 0.1 + distance(reference, answer),
      0,
    );

  const inOrder = (group: Item[]): Pair[] => {
    const [references, answers] = sides(group);
    return references.flatMap(({ index }, at) => {
      const answer = answers[at]?.index;
      return answer === undefined ? [] : [{ reference: index, answer, comparison: compare(index, answer) }];
    });
  };

  const optimally = (group: Item[]): Pair[] => {
    const [references, answers] = sides(group);
    if (references.length * answers.length <= 1) return inOrder(group);
    const tieBreak = (row: number, column: number): number => 1e-4 * ((row - column) / group.length) ** 2;
    const costs = references.map((left, row) =>
      answers.map((right, column) => cost(compare(left.index, right.index)) + tieBreak(row, column)),
    );
    return munkres(costs).flatMap(([row, column]) => inOrder([references[row], answers[column]] as Item[]));
  };

  const assign = (group: Item[]): Pair[] => {
    if (isSearchable(group)) return optimally(group);
    const twins = [...groupBy(group, ({ value }) => signature(value, inside, "whole")).values()].flatMap(inOrder);
    const rest = unpaired(group, twins);
    const first = [...twins, ...(isSearchable(rest) ? optimally(rest) : inOrder(sorted(rest, inside)))];
    if (isSearchable(rest) && first.every(isMatch)) return first;
    approximate ||= !isSearchable(rest);
    const total = (pairs: Pair[]): number => pairs.reduce((sum, { comparison }) => sum + cost(comparison), 0);
    const others = [inOrder(group), inOrder(sorted(group, inside))];
    return others.reduce((best, pairs) => (total(pairs) < total(best) ? pairs : best), first);
  };

  const items = (["reference", "answer"] as const).flatMap((side) =>
    lists[side].map((value, index) => ({ side, index, value })),
  );
  const matched = [...groupBy(items, ({ value }) => signature(value, inside, "strict-parts")).values()]
    .flatMap(assign)
    .filter(isMatch);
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

function isMatch({ comparison }: Pair): boolean {
  return comparison.differences.length === 0;
}

function isSearchable(group: Item[]): boolean {
  const [references, answers] = sides(group);
  return references.length * answers.length <= BLOCK ** 2;
}

/** Jaccard distance on words. It only chooses between pairings that the fields allow, and never scores. */
function textDistance(): (reference: Json, answer: Json) => number {
  const known = new Map<Json, Set<string>>();
  const words = (value: Json): Set<string> => {
    const found = known.get(value) ?? wordsOf(value);
    known.set(value, found);
    return found;
  };
  return (reference, answer) => wordDistance(words(reference), words(answer));
}
