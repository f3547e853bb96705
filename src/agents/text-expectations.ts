import { shorten } from "../data/shorten.js";
import { isWithin } from "../scoring/fields/is-within.js";
import { contains } from "./contains.js";
import { demand, hasOnly, isText } from "./expectation-input.js";
import { lastNumber } from "./last-number.js";
import { type BuiltExpectation, finding, type UnnamedResult } from "./observed.js";

function onText(name: string, check: (text: string, quoted: string) => UnnamedResult): BuiltExpectation {
  return {
    name,
    check: ({ finalText }, { redact = String }) =>
      typeof finalText === "string"
        ? check(finalText, `said ${JSON.stringify(shorten(redact(finalText), 300))}`)
        : finding(false, "gave no final text"),
  };
}

/** The final text contains `text`. */
export function finalTextContains(text: string, options: { ignoreCase?: boolean } = {}): BuiltExpectation {
  demand(isText(text) && hasOnly(options, ["ignoreCase"]), "finalTextContains", "some text and { ignoreCase? }");
  const fold = (value: string): string => (options.ignoreCase ? value.toLowerCase() : value).normalize();
  const name = `finalTextContains(${JSON.stringify(text)}${options.ignoreCase ? ", ignoring case" : ""})`;
  return onText(name, (said, quoted) => finding(fold(said).includes(fold(text)), quoted));
}

/** The final text is `text`, both trimmed. */
export function finalTextEquals(text: string): BuiltExpectation {
  demand(typeof text === "string", "finalTextEquals", "a string");
  return onText(`finalTextEquals(${JSON.stringify(text)})`, (said, quoted) =>
    finding(said.trim().normalize() === text.trim().normalize(), quoted),
  );
}

/** The final text matches `regex`. */
export function finalTextMatches(regex: RegExp | string): BuiltExpectation {
  demand(Boolean(regex), "finalTextMatches", "a regular expression");
  const pattern = new RegExp(regex);
  // Unlike `test`, `search` always starts at 0, so the flags g and y carry nothing from one trial to the next.
  return onText(`finalTextMatches(${pattern})`, (said, quoted) => finding(said.search(pattern) >= 0, quoted));
}

/** The last number in the final text, read with its sign and separators, is `value`. */
export function finalNumberEquals(value: number, options: { tolerance?: number } = {}): BuiltExpectation {
  const { tolerance = 0 } = options;
  const valid = Number.isFinite(value) && tolerance >= 0 && hasOnly(options, ["tolerance"]);
  demand(valid, "finalNumberEquals", "a number and { tolerance? }, which is 0 or more");
  return onText(`finalNumberEquals(${value}${tolerance > 0 ? ` ± ${tolerance}` : ""})`, (said, quoted) => {
    const last = lastNumber(said);
    if (last === undefined) return finding(false, `gave no number; ${quoted}`);
    return finding(isWithin(value, last, tolerance), `the last number is ${last}; ${quoted}`);
  });
}

/** The final text is JSON, bare or in one code fence, that contains `expected`: objects by key, lists whole. */
export function finalJsonMatches(expected: unknown): BuiltExpectation {
  demand(expected !== undefined, "finalJsonMatches", "a JSON value");
  return onText(`finalJsonMatches(${JSON.stringify(expected)})`, (said, quoted) => {
    try {
      const json = said.trim().replace(/^```(?:json)?(.*)```$/is, "$1");
      return finding(contains(JSON.parse(json), expected), quoted);
    } catch {
      return finding(false, `not JSON; ${quoted}`);
    }
  });
}
