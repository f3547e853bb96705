import { groupBy } from "../../data/group-by.js";
import { canonicalJson, isRecord, type Json } from "../../data/json.js";
import { departureReader } from "./departures.js";
import type { Fields } from "./field.js";
import { type FieldOptions, isLabel, optionalMembers, type Place, rootPlace, type Shape, stringKind } from "./place.js";
import { TOOL_CALLS, TOOL_NAME, toolCallsOf } from "./tool-calls.js";
import { type Node, walk } from "./walk.js";
import { bareWord, isPlainWord } from "./words.js";

/** One decision that an answer holds. A list's is `"empty"` or `"not empty"`; calling no tool is a name of `null`. */
export interface Outcome {
  field: string;
  value: Json;
  /** A wrong answer can have it too, as a list with some other item is not empty. */
  isLoose?: boolean;
}

/** A field that takes more values than this holds names or ids, not labels. */
const MOST_LABELS = 20;

/**
 * Makes the function that gives the outcomes of one step's answers: each boolean, each enum, each list's being empty or
 * not, each tool called and each departure from a usual value. A token that takes few and repeating values in
 * `references` counts as an enum. It takes an answer's own schema and tools, or else those of the first reference.
 */
export function outcomeReader(
  references: ({ reference: unknown } & Shape)[],
  fields?: Fields,
): (value: unknown, shape?: Shape) => Outcome[] {
  const tokens = references
    .flatMap(({ reference, schema, tools }) => [...walk(reference, rootPlace({ schema, tools, fields }))])
    .filter(isToken);
  const labels = new Set<string>();
  for (const [field, nodes] of groupBy(tokens, ({ place }) => place.field)) {
    const values = nodes.map(({ value }) => bareWord(String(value)));
    // The items of a list repeat their file names too.
    const mayBeLabel = !field.includes("[]") || values.every(isPlainWord);
    if (mayBeLabel && new Set(values).size <= Math.min(MOST_LABELS, values.length / 2)) labels.add(field);
  }
  const departures = departureReader(references, fields);
  // Where most inputs call a tool of their own, each mistake would miss an outcome, so calls are left to the mean.
  const called = references.flatMap(({ reference }) => toolCallsOf(reference)?.map(({ name }) => name) ?? []);
  const areOneOffs = new Set(called).size > Math.max(MOST_LABELS, references.length / 2);
  return (value, shape = references[0]) => {
    if (areOneOffs && toolCallsOf(value)?.length) return [];
    const options = { schema: shape?.schema, tools: shape?.tools, fields };
    const unusual = departures(value, options).map(({ field, usual }) => ({ field, value: `other than ${usual}` }));
    const loose = (one: Outcome): Outcome => ({ ...one, isLoose: true });
    return [...read(value, options, labels).map((one) => (isOfList(one) ? loose(one) : one)), ...unusual.map(loose)];
  };
}

function isOfList({ field, value }: Outcome): boolean {
  return value === "not empty" || (field.includes("[]") && field !== TOOL_NAME);
}

/** The nodes of `value`, with the schema's default in place of each optional property that it leaves out. */
export function withDefaults(value: unknown, place: Place): Node[] {
  return [...walk(value, place)].flatMap((node) => {
    const holder = node.value;
    if (!isRecord(holder) || isWhole(node)) return [node];
    const absent = optionalMembers(node.place, holder).filter(({ key }) => !Object.hasOwn(holder, key));
    return [node, ...absent.flatMap((member) => [...walk(member.default, member.place)])];
  });
}

function read(answer: unknown, options: FieldOptions, labels: Set<string>): Outcome[] {
  const found = withDefaults(answer, rootPlace(options)).flatMap((node): Outcome[] => {
    const { value, place } = node;
    const { field } = place;
    if (Array.isArray(value)) {
      const isCompared = place.rule?.kind !== "custom" && !(options.tools?.length && field === TOOL_CALLS);
      return isCompared ? [{ field, value: value.length > 0 ? "not empty" : "empty" }] : [];
    }
    if (isWhole(node)) return [];
    if (isLabel(value, place)) return [{ field, value }];
    return labels.has(field) && isToken(node) ? [{ field, value: bareWord(String(value)) }] : [];
  });
  if (options.tools?.length && !toolCallsOf(answer)?.length) found.push({ field: TOOL_NAME, value: null });
  return [...groupBy(found, canonicalJson).values()].map(([first]) => first);
}

function isWhole({ place }: Node): boolean {
  return place.rule?.kind === "custom" || place.rule?.kind === "text";
}

function isToken({ value, place }: Node): boolean {
  return typeof value === "string" && stringKind(value, place) !== "text";
}
