import { groupBy } from "../../data/group-by.js";
import { canonicalJson, type Json, own } from "../../data/json.js";
import { sum } from "../../data/sum.js";
import { compareAt } from "../fields/compare-fields.js";
import type { FindingLists, ItemPair } from "../fields/comparison.js";
import { measureOf } from "../fields/finding-lists.js";
import { unitOf } from "../fields/noise.js";
import { withDefaults } from "../fields/outcomes.js";
import { isBelow, isLabel, itemPlace, type Place } from "../fields/place.js";
import { walk } from "../fields/walk.js";
import { bareWord, isPlainWord } from "../fields/words.js";
import type { FindingsScore, LooseValue } from "../score.js";

/** A number inside a finding has no noise of its own to go by. One that strays by this share of itself is near enough. */
const NEAR = 0.1;

/** The score of an answer's findings, from 0 to 1. */
export interface ScoredFindings {
  score: number;
  findings: FindingsScore[];
  /** The numbers inside the paired items. */
  loose: LooseValue[];
  /** What was lost, as one line; `undefined` at a score of 1. */
  reason?: string;
}

/**
 * Scores an answer's lists of findings, given the pairs that a judge found in each. The worst field gives the score,
 * so that a long list of nits cannot make up for a short list of bugs.
 */
export function scoreFindings(lists: FindingLists[], judged: Map<FindingLists, ItemPair[]>): ScoredFindings {
  const scored = lists.map((list) => ({
    ...scoreList(list, judged.get(list) ?? []),
    list,
    size: list.reference.length + list.answer.length,
  }));
  const fields = [...groupBy(scored, ({ result }) => result.field).values()];
  // A field inside a list has a list of findings for each item, and the empty ones must not outweigh the rest.
  const pooled = (group: typeof scored): number =>
    1 - sum(group.map((one) => (1 - one.score) * one.size)) / (sum(group.map((one) => one.size)) || 1);
  const score = Math.min(1, ...fields.map(pooled));
  const [worst] = scored.filter((one) => one.score < 1).sort((a, b) => a.score - b.score);
  const loose = scored.flatMap(({ list, result }) => result.pairs.flatMap((pair) => numbersIn(list, pair)));
  return { score, findings: scored.map(({ result }) => result), loose, ...(worst && { reason: worst.reason }) };
}

function scoreList(list: FindingLists, judged: ItemPair[]): { score: number; result: FindingsScore; reason: string } {
  const { place, reference, answer } = list;
  const pairs = [
    ...list.twins.map((pair) => ({ ...pair, credit: 1 })),
    ...judged.map((pair) => ({ ...pair, credit: creditOf(list, pair) })),
  ]
    .filter(({ credit }) => credit > 0)
    .sort((a, b) => a.reference - b.reference || a.answer - b.answer);
  const bestCredits = (side: "reference" | "answer"): Map<number, number> =>
    new Map(pairs.toSorted((a, b) => a.credit - b.credit).map((pair) => [pair[side], pair.credit]));
  const [found, backed] = [bestCredits("reference"), bestCredits("answer")];
  const missed = reference.filter((_, at) => !found.has(at));
  const added = answer.filter((_, at) => !backed.has(at));

  const recall = reference.length > 0 ? sum(found.values()) / reference.length : 1;
  // The parts of a split finding count as one, or saying it many times would hide what was made up.
  const points = Math.min(found.size, backed.size);
  const earned = points > 0 ? (sum(backed.values()) / backed.size) * points : 0;
  const precision = answer.length > 0 ? earned / (points + added.length) : 1;
  const f1 = (2 * recall * precision) / (recall + precision || 1);

  const halved = pairs.filter(({ credit }) => credit < 1).length;
  const losses = [
    missed.length > 0 && `missed ${missed.length} of ${reference.length}`,
    added.length > 0 && `added ${added.length}`,
    halved > 0 && `labelled ${halved} differently`,
  ];
  const { field, path } = place;
  const items = reference.map((item, at) => ({
    credit: found.get(at) ?? 0,
    labels: [...labelsOf(item, itemPlace(place, at), true)].map(([name, values]) => `${name} = ${values.slice(1, -1)}`),
  }));
  return {
    score: { f1, recall, precision }[measureOf(place)],
    result: {
      field,
      path,
      recall,
      precision,
      pairs: pairs.map(({ credit: _, ...pair }) => pair),
      missed,
      added,
      ...(measureOf(place) !== "precision" && { items }),
    },
    reason: `${path || "findings"}: ${losses.filter(Boolean).join(", ")}`,
  };
}

/** The numbers without a rule that both items of a pair have. */
function numbersIn(list: FindingLists, pair: ItemPair): LooseValue[] {
  const inside = itemPlace(list.place, pair.reference);
  const answers = new Map([...walk(list.answer[pair.answer], inside)].map(({ value, place }) => [place.path, value]));
  return [...walk(list.reference[pair.reference], inside)].flatMap(({ value: reference, place }) => {
    const answer = answers.get(place.path);
    if (typeof reference !== "number" || typeof answer !== "number" || place.rule || isLabel(reference, place))
      return [];
    return { field: place.field, reference, answer, usual: NEAR * unitOf({ reference, answer }, 1) };
  });
}

/** Nothing for a pair that breaks one of the user's rules for its items, and half where a label differs. */
function creditOf(list: FindingLists, pair: ItemPair): number {
  const place = itemPlace(list.place, pair.reference);
  const [reference = null, answer = null] = [list.reference[pair.reference], list.answer[pair.answer]];
  const { fields = {} } = place.options;
  const ruled = Object.keys(fields).filter((path) => own(fields, path) && isBelow(path, list.place.field));
  const breaksRule = compareAt(reference, answer, place).differences.some(({ field }) =>
    ruled.some((path) => field === path || isBelow(field, path)),
  );
  if (breaksRule) return 0;
  const [left, right] = [labelsOf(reference, place), labelsOf(answer, place)];
  const differs = [...left].some(([field, values]) => right.has(field) && right.get(field) !== values);
  return differs ? 0.5 : 1;
}

/** An item's booleans and enums, by field. A plain word counts with `anyWord`, or where no schema tells it from an id. */
function labelsOf(item: Json, inside: Place, anyWord = false): Map<string, string> {
  const labels = withDefaults(item, inside).flatMap(({ value, place }) => {
    if (place.rule?.kind === "custom" || place.rule?.kind === "text" || place.rule?.kind === "number") return [];
    if (isLabel(value, place)) return [{ field: place.field, value }];
    const word =
      typeof value === "string" && place !== inside && (anyWord || place.schemas.length === 0) && bareWord(value);
    return word && isPlainWord(word) ? [{ field: place.field, value: word }] : [];
  });
  return new Map(
    [...groupBy(labels, ({ field }) => field)].map(([field, group]) => [
      field,
      canonicalJson([...new Set(group.map(({ value }) => value))].sort()),
    ]),
  );
}
