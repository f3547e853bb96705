import { excerpt } from "../data/excerpt.js";
import { canonicalJson, isRecord, type Json } from "../data/json.js";
import { credentialsIn } from "../secrets/credentials.js";
import { redactor } from "../secrets/secrets.js";

/** A world as it was before a run, and after it. */
export type WorldChange = { before: Json; after: Json };

/** A world may hold a database's client, and through it half of the process. */
const MOST = { depth: 8, values: 50_000 };

/** What a world holds now, as JSON without its credentials. No getter or method of the user's is called. */
export function snapshot(world: unknown): Json {
  let values = 0;
  const copy = (value: unknown, within: unknown[]): Json => {
    values++;
    if (value === null || value === undefined) return null;
    if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value as Json;
    if (typeof value === "function") return "[function]";
    if (typeof value !== "object") return String(value);
    if (value instanceof Date) return value.toJSON();
    if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`;
    if (within.includes(value) || within.length >= MOST.depth || values > MOST.values) return "[…]";
    const inner = (item: unknown): Json => copy(item, [...within, value]);
    if (Array.isArray(value) || value instanceof Set) return [...value].map(inner);
    const fields = Object.entries(Object.getOwnPropertyDescriptors(value))
      .filter(([, field]) => field.enumerable && "value" in field)
      .map(([key, field]) => [key, field.value]);
    const name = (key: unknown): string => (typeof key === "string" ? key : JSON.stringify(inner(key)));
    return Object.fromEntries(
      [...(value instanceof Map ? value : fields)].map(([key, one]) => [name(key), inner(one)]),
    );
  };
  const json = copy(world, []);
  return redactor(credentialsIn(json))(json);
}

/** Both states in `room` characters each. What the run left alone is the first to go. */
export function worldExcerpt(world: WorldChange, room: number): WorldChange {
  const { before, after } = world;
  if (excerpt(world, 2 * room) === world) return world;
  return { before: excerpt(changed(before, after), room), after: excerpt(changed(after, before), room) };
}

function changed(value: Json, other: Json | undefined): Json {
  if (Array.isArray(value) && Array.isArray(other)) {
    const others = new Set(other.map((item) => canonicalJson(item)));
    const own = value.filter((item) => !others.has(canonicalJson(item)));
    return own.length < value.length ? [...own, `[… ${value.length - own.length} unchanged items …]`] : own;
  }
  if (!isRecord(value) || !isRecord(other)) return value;
  const all = Object.entries(value);
  const own = all.filter(([key, item]) => !(key in other) || canonicalJson(item) !== canonicalJson(other[key]));
  const note = own.length < all.length && { "…": `[… ${all.length - own.length} unchanged keys …]` };
  return { ...Object.fromEntries(own.map(([key, item]) => [key, changed(item, other[key])])), ...note };
}
