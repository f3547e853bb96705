import { expect, test } from "vitest";
import { compareFields } from "../../../src/scoring/fields/compare-fields.js";
import { describeDifference } from "../../../src/scoring/fields/describe-difference.js";

const line = (reference, answer) => describeDifference(compareFields(reference, answer).differences[0]);

test.each([
  [{ refund: { amount: 120 } }, { refund: { amount: 12 } }, "refund.amount: 120 → 12"],
  [12, "12", '12 → "12"'],
  [{ tags: ["a"] }, { tags: [] }, 'tags[0]: missing "a"'],
  [{}, { note: "two\nlines" }, 'note: null → "two\\nlines"'],
])("%j against %j is one line", (reference, answer, expected) => {
  expect(line(reference, answer)).toBe(expected);
});

test("long values are shown where they part", () => {
  const path = (name) => `${"dir/".repeat(50)}${name}/${"x".repeat(200)}`;
  expect(line(path("old"), path("new"))).toMatch(/^….*old.{0,50}… → ….*new.{0,50}…$/);
});
