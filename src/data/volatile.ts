import { mapStrings } from "./json.js";

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\\.?";
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?";
const DAY = "\\d{1,2}(?:st|nd|rd|th)?";
const DATES = [
  "\\d{4}[-/]\\d\\d[-/]\\d\\d",
  "\\d{1,2}[./]\\d{1,2}[./]\\d{4}",
  `${MONTH} {1,2}${DAY},? \\d{4}`,
  `${DAY} ${MONTH},? \\d{4}`,
];
const ZONE = "(?: ?(?:Z|UTC|GMT))?(?: ?[+-]\\d\\d:?\\d\\d)?";
const CLOCK = `\\d{1,2}:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?(?:\\s?[AP]M)?${ZONE}`;
/** Seconds or milliseconds since 1970, in the years 2020 to 2033. */
const EPOCH = "1[6-9]\\d{8}(?:\\d{3})?(?:\\.\\d+)?";
const TIMESTAMP = new RegExp(
  `\\b(?:${WEEKDAY}(?:${DATES.join("|")})(?:(?:T|,? | at )${CLOCK})?|(?=\\d\\d:\\d\\d:\\d\\d)${CLOCK}|${EPOCH})(?!\\d)`,
  "g",
);
const UUID = /(?<![\da-f])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![\da-f])/gi;

/** Each is found many times sooner than the whole pattern, which cannot match without it. */
const MAY_HAVE = { timestamp: /\d(?:\d{3}|:\d\d)/, uuid: /-[\da-f]{4}-/i };

/** `text` with one mark in place of each date or time. */
export function withoutTimestamps(text: string): string {
  return MAY_HAVE.timestamp.test(text) ? text.replace(TIMESTAMP, "<time>") : text;
}

/** `text` without what changes from one run to the next by itself: timestamps and UUIDs. */
export function withoutVolatile(text: string): string {
  return withoutTimestamps(MAY_HAVE.uuid.test(text) ? text.replace(UUID, "<uuid>") : text);
}

/** The timestamps and UUIDs in a value's texts, in order. */
export function volatileIn(value: unknown): string[] {
  const found: string[] = [];
  mapStrings(value, (text) => {
    found.push(...(text.match(UUID) ?? []), ...(text.replace(UUID, " ").match(TIMESTAMP) ?? []));
    return text;
  });
  return found;
}

/** `value` with each of the `old` timestamps and UUIDs replaced by the one at its place in `now`, or else removed. */
export function renewed<T>(value: T, old: string[] = [], now: string[] = []): T {
  if (old.every((token, at) => token === now[at])) return value;
  const longestFirst = old.toSorted((a, b) => b.length - a.length);
  const any = new RegExp(longestFirst.map((token) => token.replace(/[^\w\s]/g, "\\$&")).join("|"), "g");
  return mapStrings(value, (text) => text.replace(any, (token) => now[old.indexOf(token)] ?? ""));
}
