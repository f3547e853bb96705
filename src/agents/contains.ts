import { canonicalJson, isRecord, own } from "../data/json.js";

/** Whether `actual` has all of `expected`: objects by key at any depth, lists and everything else whole. */
export function contains(actual: unknown, expected: unknown): boolean {
  if (actual === undefined || expected === undefined) return actual === expected;
  if (!isRecord(expected)) return canonicalJson(actual) === canonicalJson(expected);
  return isRecord(actual) && Object.entries(expected).every(([key, item]) => contains(own(actual, key), item));
}
