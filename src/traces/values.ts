import { isRecord, jsonIn } from "../data/json.js";

/** The attributes of a span, or any other object in a trace. Nothing about their types can be taken on trust. */
export type Attributes = Record<string, unknown>;

/** `value` if it is a text that is not empty. */
export function asText(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** `value` if it is a number, or a number written as text. */
export function asNumber(value: unknown): number | undefined {
  const number = typeof value === "number" ? value : Number(asText(value));
  return Number.isFinite(number) ? number : undefined;
}

/** `value` if it is an object, else an empty one. */
export function asFields(value: unknown): Attributes {
  return isRecord(value) ? value : {};
}

/** `value` if it is a list, else an empty one. */
export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A structure, which an attribute may hold as it is or as JSON text. `undefined` for text that is not JSON. */
export function parsed(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return jsonIn(/NaN|Infinity/.test(value) ? nonFiniteRemover()(value) : value);
}

/** Turns the `NaN` and `Infinity` that Python writes into `null`, in a JSON text that may come in pieces. */
export function nonFiniteRemover(): (piece: string) => string {
  let isInText = false;
  let unfinished = "";
  return (piece) => {
    const whole = unfinished + piece;
    unfinished = "";
    return whole.replace(/\\.|"|(-?Infinity|NaN)|(\\|[-IN][A-Za-z]{0,7})$/g, (token, number, last) => {
      if (token === '"') isInText = !isInText;
      if (last) unfinished = last;
      return last ? "" : number && !isInText ? "null" : token;
    });
  };
}

/** The list that attributes such as `prefix.0.role` and `prefix.1.role` spell out. */
export function flattenedList(fields: Attributes, prefix: string): Attributes[] {
  const items = new Map<number, [string, unknown][]>();
  for (const [key, value] of Object.entries(fields)) {
    const [, index, rest = ""] = (key.startsWith(prefix) && /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length))) || [];
    if (index) items.set(Number(index), [...(items.get(Number(index)) ?? []), [rest, value]]);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, entries]) => Object.fromEntries(entries));
}

/** `fields` without the keys that are undefined. */
export function defined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

/** A structure that may be JSON text, even twice over. Any other text is returned as it is. */
export function unpacked(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*["[{]/.test(value)) return value;
  const inner = parsed(value);
  return inner === undefined ? value : unpacked(inner);
}

/** The object that `value` is or holds as JSON text, else an empty one. */
export function fieldsIn(value: unknown): Attributes {
  return asFields(unpacked(value));
}

/** An object's fields that have a value, by their names in snake case. */
export function snakeKeys(value: unknown): Attributes {
  const fields: Attributes = Object.create(null);
  for (const [key, one] of Object.entries(asFields(value)))
    if (one != null) fields[key.replace(/(?<=[a-z])[A-Z]+/g, (upper) => `_${upper.toLowerCase()}`)] = one;
  return fields;
}

/** The fields whose names start with a prefix, by the rest of their names. */
export function under(fields: Attributes, prefix: RegExp): Attributes {
  const keys = Object.keys(fields).filter((key) => prefix.test(key));
  return Object.fromEntries(keys.map((key) => [key.replace(prefix, ""), fields[key]]));
}
