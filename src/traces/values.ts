import { isRecord, jsonIn } from "../data/json.js";

/** The attributes of a span, or any other object in a trace. Nothing about their types can be taken on trust. */
export type Fields = Record<string, unknown>;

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
export function asFields(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

/** `value` if it is a list, else an empty one. */
export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A structure, which an attribute may hold as it is or as JSON text. `undefined` for text that is not JSON. */
export function parsed(value: unknown): unknown {
  return typeof value === "string" ? jsonIn(value) : value;
}

/** The list that attributes such as `prefix.0.role` and `prefix.1.role` spell out. */
export function flattenedList(fields: Fields, prefix: string): Fields[] {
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
