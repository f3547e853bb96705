import { canonicalJson, isRecord, type Json, type JsonObject, own } from "../../data/json.js";
import type { Difference } from "../score.js";
import { checkFieldPaths } from "./check-field-paths.js";
import type { FieldsCompared } from "./comparison.js";
import type { FieldRule, Fields } from "./field.js";
import { findingLists, measureOf, needsPairing } from "./finding-lists.js";
import { isFreeText } from "./has-free-text.js";
import { isWithin } from "./is-within.js";
import { unitOf } from "./noise.js";
import { pairItems } from "./pair-items.js";
import {
  type FieldOptions,
  isBelow,
  itemPlace,
  listKind,
  memberPlace,
  normalText,
  optionalMembers,
  type Place,
  rootPlace,
  type Shape,
  stringKind,
} from "./place.js";
import { TOOL_CALL, toolCallsOf } from "./tool-calls.js";
import { visible, walk } from "./walk.js";
import { bareWord } from "./words.js";

/** How an answer's fields compare with its reference's. `needs-judge`: nothing differs but `freeText`. */
export interface FieldComparison extends Omit<FieldsCompared, "lists" | "loose"> {
  outcome: "pass" | "fail" | "needs-judge";
}

/**
 * Compares an answer with its reference, field by field. Any difference fails; nothing is averaged.
 * Throws if a path in `fields` matches nothing in either value or in the schema.
 */
export function compareFields<T = unknown>(
  reference: unknown,
  answer: unknown,
  options: Shape & { fields?: NoInfer<Fields<T>> } = {},
): FieldComparison {
  const { schema, tools, fields } = options as FieldOptions;
  checkFieldPaths(fields, [{ reference, schema, tools }, { reference: answer }]);
  return compareCase(reference, answer, { schema, tools, fields });
}

/** `compareFields` for one case of many, where a path may belong to another case. */
export function compareCase(reference: unknown, answer: unknown, options: FieldOptions): FieldComparison {
  const { lists, loose: _, ...found } = compareAnswers(reference, answer, options);
  for (const list of lists) {
    const { place, rest, reference, answer } = list;
    const lost = (side: "reference" | "answer", describe: typeof missing): Difference[] =>
      rest[side].map((at) => describe(list[side][at] ?? null, itemPlace(place, at)));
    if (needsPairing(list)) {
      found.freeText.push({ path: place.path, reference, answer });
      continue;
    }
    if (measureOf(place) !== "precision") found.differences.push(...lost("reference", missing));
    if (measureOf(place) !== "recall") found.differences.push(...lost("answer", extra));
  }
  const outcome = found.differences.length > 0 ? "fail" : found.freeText.length > 0 ? "needs-judge" : "pass";
  return { outcome, ...found };
}

/** Compares two whole answers. Their lists of findings are left to be scored. */
export function compareAnswers(reference: unknown, answer: unknown, options: FieldOptions): FieldsCompared {
  const [referenceJson, answerJson] = [JSON.stringify(reference) ?? "null", JSON.stringify(answer) ?? "null"];
  const isWeighed = Object.values(options.fields ?? {}).some((rule) => rule?.kind === "findings" || isLoosened(rule));
  if (referenceJson === answerJson && !isWeighed) return nothingFound();
  const [left, right, place] = [JSON.parse(referenceJson), JSON.parse(answerJson), rootPlace(options)];
  if (options.tools?.length && !toolCallsOf(left) !== !toolCallsOf(right))
    return { ...nothingFound(), differences: [changed(left, right, place)] };
  const found = compareAt(left, right, place);
  return { ...found, notes: [...new Set(found.notes)] };
}

/** Compares the two values at one place. */
export function compareAt(reference: Json, answer: Json, place: Place): FieldsCompared {
  const found = nothingFound();
  compare(reference, answer, place, found);
  return found;
}

function nothingFound(): FieldsCompared {
  return { differences: [], freeText: [], notes: [], lists: [], loose: [] };
}

function isLoosened(rule: FieldRule | undefined): boolean {
  return rule?.kind === "number" ? !!rule.noise : rule?.kind === "ignore" && !!rule.pattern;
}

function compare(reference: Json, answer: Json, place: Place, found: FieldsCompared): void {
  const { rule, path } = place;
  if (isLoosened(rule) ? reference === null && answer === null : reference === answer || rule?.kind === "ignore")
    return;
  if (reference === null || answer === null) {
    found.differences.push(reference === null ? extra(answer, place) : missing(reference, place));
  } else if (isLoosened(rule)) {
    if (!passesLoosely(reference, answer, place, found)) found.differences.push(changed(reference, answer, place));
  } else if (rule?.kind === "custom") {
    if (canonicalJson(reference) === canonicalJson(answer)) return;
    const matches: unknown = rule.matches(reference, answer);
    if (typeof matches !== "boolean") {
      throw new Error(`field.custom at "${place.field}" must return true or false, and cannot be async.`);
    }
    if (!matches) found.differences.push(changed(reference, answer, place));
  } else if (typeof reference === "string" && typeof answer === "string") {
    const kind = stringKind(reference, place);
    if (kind !== "exact" && normalText(reference) === normalText(answer)) return;
    if (kind === "text" || (kind === "token" && bareWord(reference) === bareWord(answer)))
      found.freeText.push({ path, reference, answer });
    else found.differences.push(changed(reference, answer, place));
  } else if (rule?.kind === "text" && !(isEmptyList(reference) && Array.isArray(answer))) {
    if (compareCase(reference, answer, {}).outcome !== "pass") found.freeText.push({ path, reference, answer });
  } else if (Array.isArray(reference) && Array.isArray(answer)) {
    compareLists(reference, answer, place, found);
  } else if (isRecord(reference) && isRecord(answer)) {
    compareObjects(reference, answer, place, found);
  } else if (typeof reference !== "number" || typeof answer !== "number" || !isClose(reference, answer, place)) {
    found.differences.push(changed(reference, answer, place));
  }
}

/** Whether an id is of its kind, or a number within its tolerance. The two values are kept for the verdict. */
function passesLoosely(reference: Json, answer: Json, { rule, field }: Place, { loose }: FieldsCompared): boolean {
  if (rule?.kind === "ignore" && typeof reference === "string" && typeof answer === "string") {
    loose.push({ field, reference, answer });
    const kind = new RegExp(rule.pattern ?? "", "i");
    // The first ids may not have shown every kind that was recorded.
    return kind.test(answer.trim()) || (!kind.test(reference.trim()) && !answer.trim() === !reference.trim());
  }
  if (rule?.kind !== "number" || !rule.noise || typeof reference !== "number" || typeof answer !== "number")
    return canonicalJson(reference) === canonicalJson(answer);
  const { power, usual, isAlone } = rule.noise;
  const unit = unitOf({ reference, answer }, power);
  loose.push({ field, reference, answer, usual: usual * unit, isAlone });
  return isWithin(reference, answer, rule.tolerance * unit);
}

function compareObjects(reference: JsonObject, answer: JsonObject, place: Place, found: FieldsCompared): void {
  for (const key of new Set([...Object.keys(reference), ...Object.keys(answer)])) {
    const [left = null, right = null] = [own(reference, key), own(answer, key)];
    if (left === null && right === null) continue;
    const inside = memberPlace(place, key, reference);
    const optional =
      (left === null || right === null) && optionalMembers(place, reference).find((one) => one.key === key);
    // The schema's default stands in for what is left out, but not for a null that was written.
    const isLeftOut = !Object.hasOwn(reference, key) || !Object.hasOwn(answer, key);
    const standIn = optional && isLeftOut ? optional.default : undefined;
    if (standIn !== undefined) compare(left ?? standIn, right ?? standIn, inside, found);
    else if (isFindingsList(left ?? right, inside) && (optional || inside.rule?.kind === "findings"))
      compare(left ?? [], right ?? [], inside, found);
    else if (!optional || inside.rule?.kind === "exact" || inside.rule?.kind === "ignore")
      compare(left, right, inside, found);
    else found.freeText.push({ path: inside.path, reference: visible(left, inside), answer: visible(right, inside) });
  }
}

/** A list of findings that is left out is an empty one, so that no judge can excuse an invented finding. */
function isFindingsList(value: Json, place: Place): boolean {
  if (!Array.isArray(value)) return false;
  return (
    place.rule?.kind === "findings" || (!isBelow(place.field, TOOL_CALL) && [...walk(value, place)].some(isFreeText))
  );
}

function isEmptyList(value: Json): boolean {
  return Array.isArray(value) && value.length === 0;
}

function isClose(reference: number, answer: number, { rule }: Place): boolean {
  if (rule?.kind === "exact") return false;
  const allowed = rule?.kind === "number" ? Math.max(rule.tolerance, rule.relative * Math.abs(reference)) : 0;
  return isWithin(reference, answer, allowed);
}

function compareLists(reference: Json[], answer: Json[], place: Place, found: FieldsCompared): void {
  if (place.rule?.kind === "findings") {
    found.lists.push(findingLists(reference, answer, place));
    return;
  }
  const kind = listKind(reference, answer, place);
  if (kind === "text") {
    compareTextLists(reference, answer, place, found);
    return;
  }
  const compareItems = (left: number, right: number): FieldsCompared =>
    compareAt(reference[left] ?? null, answer[right] ?? null, itemPlace(place, left));
  const inOrder = (_: Json, at: number) => ({ reference: at, answer: at, comparison: compareItems(at, at) });
  const { pairs, approximate } =
    kind === "ordered" || (reference.length === 1 && answer.length === 1)
      ? { pairs: reference.slice(0, answer.length).map(inOrder), approximate: false }
      : pairItems({ reference, answer }, place, compareItems);

  for (const { comparison } of pairs) {
    for (const difference of comparison.differences) found.differences.push(difference);
    for (const text of comparison.freeText) found.freeText.push(text);
    for (const note of comparison.notes) found.notes.push(note);
    for (const list of comparison.lists) found.lists.push(list);
    for (const value of comparison.loose) found.loose.push(value);
  }
  const matching = pairs.filter(({ comparison }) => comparison.differences.length === 0);
  if (matching.some((pair, at) => pair.answer < (matching[at - 1]?.answer ?? 0))) found.notes.push(reordered(place));
  if (approximate) found.notes.push(`${nameOf(place)}: too many unequal items to try every pairing`);

  // A list of ids may have any length, but must not be left empty.
  const { rule } = itemPlace(place, 0);
  if (rule?.kind === "ignore" && (!rule.pattern || answer.length > 0)) return;
  const leftOver = (items: Json[], side: "reference" | "answer", describe: typeof missing): void => {
    const paired = new Set(pairs.map((pair) => pair[side]));
    for (const [at, item] of items.entries()) {
      if (!paired.has(at)) found.differences.push(describe(item, itemPlace(place, at)));
    }
  };
  if (place.rule?.kind !== "subset") leftOver(reference, "reference", missing);
  if (place.rule?.kind !== "superset") leftOver(answer, "answer", extra);
}

function compareTextLists(reference: Json[], answer: Json[], place: Place, found: FieldsCompared): void {
  const normal = (items: Json[]): string[] => items.map((item) => normalText(String(item)));
  const [left, right] = [normal(reference), normal(answer)];
  if (canonicalJson(left) === canonicalJson(right)) return;
  if (canonicalJson(left.sort()) === canonicalJson(right.sort())) found.notes.push(reordered(place));
  else found.freeText.push({ path: place.path, reference, answer });
}

function nameOf({ field }: Place): string {
  return field || "the answer";
}

function reordered(place: Place): string {
  return `${nameOf(place)}: in another order`;
}

function changed(reference: Json, answer: Json, { path, field }: Place): Difference {
  return { path, field, kind: "changed", reference, answer };
}

function missing(reference: Json, { path, field }: Place): Difference {
  return { path, field, kind: "missing", reference };
}

function extra(answer: Json, { path, field }: Place): Difference {
  return { path, field, kind: "extra", answer };
}
