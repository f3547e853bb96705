import type { Json } from "../../data/json.js";

/** A token in lower case, without the punctuation around it. The sign and the point of a number stay. */
export function bareWord(token: string): string {
  const lower = token.trim().toLowerCase();
  return lower.replace(/^(?:(?![-.]+\d)[\p{P}`])+|(?<![\p{P}`])[\p{P}`]+$/gu, "") || lower;
}

/** Whether a token reads as a label, such as `high` or `needs_work`, and not as an id or a path. */
export function isPlainWord(token: string): boolean {
  return /^[a-z]+(?:[_-][a-z]+)*$/i.test(token);
}

/** The distinct words of a value, in lower case. */
export function wordsOf(value: Json): Set<string> {
  return new Set((typeof value === "string" ? value : JSON.stringify(value)).toLowerCase().match(/[\p{L}\p{N}]+/gu));
}

/** The Jaccard distance of two sets of words: 0 for the same words, 1 for none in common. */
export function wordDistance(left: Set<string>, right: Set<string>): number {
  let shared = 0;
  for (const word of left) if (right.has(word)) shared++;
  return 1 - shared / (left.size + right.size - shared || 1);
}
