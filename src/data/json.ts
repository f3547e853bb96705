import { hash } from "node:crypto";

/** Any value that JSON can hold. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** A JSON Schema, with its keys in their authored order. */
export type JsonSchema = { [key: string]: unknown };

/** Whether `value` is an object with keys: not null, and not a list. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value of an own key, so that `__proto__` and `constructor` are keys like any other. */
export function own<T>(holder: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(holder, key) ? holder[key] : undefined;
}

/** SHA-256 of UTF-8 text, in lower-case hex. */
export function sha256(text: string): string {
  return hash("sha256", text);
}

/** JSON text with keys sorted as strings at every depth, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isRecord(value)) return JSON.stringify(value) ?? "null";
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
    .join(",")}}`;
}

/** A copy of a JSON-like value with `change` applied to every string, keys included. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isRecord(value)) return value;
  const copy: Record<string, unknown> = {};
  for (const own of Object.keys(value)) {
    const key = change(own);
    const item = mapStrings(value[own], change);
    // Assigning to this one key would set the prototype.
    if (key === "__proto__")
      Object.defineProperty(copy, key, { value: item, enumerable: true, writable: true, configurable: true });
    else copy[key] = item;
  }
  return copy as T;
}

/** The value that a text holds as JSON; `undefined` if it is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
