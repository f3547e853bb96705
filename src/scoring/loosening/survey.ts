import { groupBy } from "../../data/group-by.js";
import { isRecord, type Json } from "../../data/json.js";
import { compareAnswers } from "../fields/compare-fields.js";
import type { Fields } from "../fields/field.js";
import { isFreeText } from "../fields/has-free-text.js";
import { isBelow, isLabel, listKind, rootPlace, type Shape } from "../fields/place.js";
import { TOOL_CALLS } from "../fields/tool-calls.js";
import { type Node, walk } from "../fields/walk.js";
import { isPlainWord } from "../fields/words.js";
import type { Difference } from "../score.js";

/** An answer and the reference that it is held against. */
export type Sample = { reference: unknown; answer: unknown } & Shape;

/** A sample, compared without a judge. */
export interface Compared {
  /** The values on each side, by field. */
  reference: Map<string, Node[]>;
  answer: Map<string, Node[]>;
  differences: Difference[];
  /** The fields whose text differs. */
  reworded: string[];
}

/** What some samples show of one field. */
export interface Surveyed {
  field: string;
  /** How it could be loosened. `fixed` is never: a boolean, an enum, free text, or what the user gave a rule. */
  kind: "number" | "id" | "findings" | "fixed";
  /** Its values, on both sides. */
  nodes: Node[];
  /** The samples that have it on either side. An empty list does not count. */
  held: Compared[];
  /** Where its two values are both there and differ. */
  changes: Difference[];
}

/** A commit id or a UUID. Digits alone are more likely the number of something. */
export const HASH = /^(?=.*[a-f])[\da-f-]{7,64}$/i;

/** Compares each sample without a judge, and sorts the fields by how they could be loosened. */
export function survey(samples: Sample[], fields: Fields | undefined): { compared: Compared[]; found: Surveyed[] } {
  const compared = samples.map(({ reference, answer, schema, tools }): Compared => {
    const options = { schema, tools, fields };
    const byField = (value: unknown): Map<string, Node[]> =>
      groupBy(walk(value, rootPlace(options), isPaired), ({ place }) => place.field);
    const { differences, freeText } = compareAnswers(reference, answer, options);
    const reworded = freeText.map(({ path }) => path.replace(/\[\d+\]/g, "[]"));
    return { reference: byField(reference), answer: byField(answer), differences, reworded };
  });
  const paths = new Set(compared.flatMap(({ reference, answer }) => [...reference.keys(), ...answer.keys()]));
  const found = [...paths].map((field): Surveyed => {
    const nodesIn = ({ reference, answer }: Compared): Node[] =>
      [reference, answer].flatMap((side) => side.get(field) ?? []);
    const nodes = compared.flatMap(nodesIn);
    return {
      field,
      kind: kindOf(nodes),
      nodes,
      held: compared.filter((sample) => nodesIn(sample).some(({ value }) => lengthOf(value) !== 0)),
      changes: compared.flatMap(({ differences }) => differences.filter((one) => isChangeOf(field, one))),
    };
  });
  return { compared, found };
}

/** Whether a difference is in the value of `field` itself. */
export function isChangeOf(field: string, { kind, field: at, reference, answer }: Difference): boolean {
  return at === field && kind === "changed" && typeof reference === typeof answer;
}

/** Whether `field` is `outer` or lies inside it. */
export function isAtOrBelow(field: string, outer: string): boolean {
  return field === outer || isBelow(field, outer);
}

/** Whether the field is a list of plain texts. Such a list never fails without a judge, however much it differs. */
export function isTextList({ kind, nodes }: Surveyed): boolean {
  return kind === "findings" && nodes.flatMap(({ value }) => value).every((item) => typeof item === "string");
}

/** Whether setting `aside` aside would leave nothing to compare in the answer, or in the items of a list. */
export function leavesNothing(aside: string[], found: Surveyed[]): boolean {
  const left = found.filter(({ field, nodes }) => !aside.includes(field) && nodes.some(isLeaf));
  return aside.some((field) => {
    // A list of hashes says no more than one hash does, so it counts as one field of what holds it.
    const path = isListOfHashes(found.find((one) => one.field === field)) ? field.slice(0, -2) : field;
    const item = path.slice(0, path.includes("[]") ? path.lastIndexOf("[]") + 2 : 0);
    // A tool's name says nothing of whether its arguments are right.
    const holder = field.startsWith(`${item}.arguments.`) && item === `${TOOL_CALLS}[]` ? `${item}.arguments` : item;
    return !left.some((other) => isAtOrBelow(other.field, holder));
  });
}

/** The length of a list; `undefined` for any other value. */
export function lengthOf(value: Json | undefined): number | undefined {
  return Array.isArray(value) ? value.length : undefined;
}

function isListOfHashes(one: Surveyed | undefined): boolean {
  return !!one?.field.endsWith("[]") && one.nodes.every(({ value }) => HASH.test(String(value)));
}

function isPaired({ place }: Node): boolean {
  return place.rule?.kind === "findings";
}

function isLeaf({ value, place }: Node): boolean {
  const rule = place.rule?.kind;
  return (!isRecord(value) && !lengthOf(value)) || rule === "findings" || rule === "text" || rule === "custom";
}

function kindOf(nodes: Node[]): Surveyed["kind"] {
  if (nodes.every(mayHoldFindings)) return nodes.some(holdsText) ? "findings" : "fixed";
  if (nodes.some(({ value, place }) => place.rule || isLabel(value, place))) return "fixed";
  if (nodes.every(({ value }) => typeof value === "number")) return "number";
  if (!nodes.every((node) => typeof node.value === "string" && !isFreeText(node))) return "fixed";
  // Without a schema, only its values tell an enum from an id. A slug has more words than a label.
  const isWord = ({ value }: Node): boolean => isPlainWord(String(value)) && String(value).split("-").length < 3;
  return nodes.every(isWord) ? "fixed" : "id";
}

function mayHoldFindings({ value, place }: Node): boolean {
  if (!Array.isArray(value) || (place.field === TOOL_CALLS && place.options.tools?.length)) return false;
  const rule = place.rule?.kind;
  return (!rule || rule === "subset" || rule === "superset") && listKind(value, value, place) !== "ordered";
}

/** Whether a list's items are texts or have one of their own. A text in a list inside an item is that list's. */
function holdsText(list: Node): boolean {
  const isInnerList = ({ value, place }: Node): boolean => place !== list.place && Array.isArray(value);
  return [...walk(list.value, list.place, isInnerList)].some(isFreeText);
}
