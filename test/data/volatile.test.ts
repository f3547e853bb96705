import { expect, test } from "vitest";
import { withoutVolatile } from "../../src/data/volatile.js";

const [early, late] = [new Date("2026-03-01T08:05:09.120Z"), new Date("2026-11-22T17:45:30.999Z")];

test.each([
  ["ISO 8601", (at) => at.toISOString()],
  ["a date alone", (at) => at.toISOString().slice(0, 10)],
  ["Python's", (at) => `${at.toISOString().replace("T", " ").slice(0, -1)}123+00:00`],
  ["HTTP's", (at) => at.toUTCString()],
  ["American", (at) => at.toLocaleString("en-US", { timeZone: "UTC" })],
  ["long", (at) => at.toLocaleString("en-US", { timeZone: "UTC", dateStyle: "full", timeStyle: "short" })],
  ["German", (at) => at.toLocaleString("de-DE", { timeZone: "UTC" })],
  ["milliseconds", (at) => `${at.getTime()}`],
  ["seconds", (at) => `${at.getTime() / 1000}`],
  ["a UUID", (at) => `req_${at.getTime().toString(16).slice(-8)}-12ab-4cde-8f01-0123456789AB`],
])("two texts that differ only in a timestamp or a UUID are the same: %s", (_, written) => {
  expect(withoutVolatile(`Now: ${written(early)}. Go.`)).toBe(withoutVolatile(`Now: ${written(late)}. Go.`));
});

test.each(["order 12345678", "$1,700.50", "version 1.2.3", "John 3:16", "call 5551234567", "May I have 2 of 2026?"])(
  "%s is left as it is",
  (text) => expect(withoutVolatile(text)).toBe(text),
);
