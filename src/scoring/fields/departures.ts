import { groupBy } from "../../data/group-by.js";
import { isRecord, type Json } from "../../data/json.js";
import type { Fields } from "./field.js";
import { type FieldOptions, isLabel, memberPlace, rootPlace, type Shape } from "./place.js";
import { type Node, walk } from "./walk.js";
import { bareWord } from "./words.js";

const USUAL_SHARE = 2 / 3;
const MOST_SHOWN = 40;

/**
 * Makes the function that finds where an answer departs from a value that most of `references` have, such as `null`, 0
 * or "LGTM". A model that never departs from it agrees with nearly all of them.
 */
export function departureReader(
  references: ({ reference: unknown } & Shape)[],
  fields: Fields | undefined,
): (answer: unknown, options: FieldOptions) => { field: string; usual: string }[] {
  const values = references.flatMap(({ reference, schema, tools }) =>
    plainValues(reference, { schema, tools, fields }),
  );
  const common = [...groupBy(values, ({ field, text }) => `${field} ${text}`).values()]
    .filter(({ length }) => length >= references.length * USUAL_SHARE)
    .map(([{ field, text }]) => [field, text] as const);
  const usualOf = new Map(common);
  return (answer, options) =>
    plainValues(answer, options).flatMap(({ field, text }) => {
      const usual = usualOf.get(field);
      return usual && usual !== text ? { field, usual: usual.slice(0, MOST_SHOWN) } : [];
    });
}

/** The values outside lists that have no rule and are no labels, `null` among them. */
function plainValues(answer: unknown, options: FieldOptions): { field: string; text: string | undefined }[] {
  const root = rootPlace(options);
  const nodes =
    answer === null ? [{ value: null, place: root }] : walk(answer, root, ({ value }) => Array.isArray(value));
  return [...nodes]
    .flatMap((node) => [node, ...nullsIn(node)])
    .filter(({ value, place }) => !place.rule && (value === null || !isLabel(value, place)))
    .map(({ value, place }) => ({ field: place.field, text: textOf(value) }));
}

function nullsIn({ value, place }: Node): Node[] {
  if (!isRecord(value)) return [];
  return Object.keys(value).flatMap((key) =>
    value[key] === null ? { value: null, place: memberPlace(place, key, value) } : [],
  );
}

/** An object or a list has no text. */
function textOf(value: Json): string | undefined {
  if (typeof value === "string") return bareWord(value) || "an empty text";
  return typeof value === "object" && value !== null ? undefined : String(value);
}
