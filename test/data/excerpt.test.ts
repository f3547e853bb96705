import fc from "fast-check";
import { expect, test } from "vitest";
import { excerpt } from "../../src/data/excerpt.js";

test("a value that fits is not changed", () => {
  const value = { a: [1, "two", null], b: "x".repeat(50) };
  expect(excerpt(value, 100)).toBe(value);
});

test("a long text keeps its start and its end, and says how much is left out", () => {
  expect(excerpt(`start${"x".repeat(10_000)}end`, 102)).toMatch(/^startx{25}\[… 9948 characters left out …\]x{27}end$/);
});

test("short fields stay whole beside long ones, which share the room", () => {
  const cut = excerpt({ body: "x".repeat(1e6), queue: "billing", total: 12.5, log: "y".repeat(1e6) }, 1000);
  expect(cut).toMatchObject({ queue: "billing", total: 12.5 });
  expect(Math.min(cut.body.length, cut.log.length)).toBeGreaterThan(450);
});

test("a long list keeps its first and last items, each with its keys", () => {
  const turns = Array.from({ length: 1000 }, (_, at) => ({ at, role: "assistant", content: "x".repeat(2000) }));
  expect(excerpt(turns, 1700)).toMatchObject([
    { at: 0, role: "assistant" },
    { at: 1 },
    "[… 996 items left out …]",
    { at: 998 },
    { at: 999, role: "assistant" },
  ]);
});

test("no character is cut in half", () => {
  for (const room of [21, 22, 200, 202]) expect(excerpt("😀".repeat(500), room)).not.toMatch(/\p{Cs}/u);
});

test("an excerpt keeps to its length", () => {
  const text = fc.nat(3000).map((length) => "x".repeat(length));
  const key = fc.stringMatching(/^[a-z]{1,12}$/);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, text, fc.nat(), fc.array(tie("value")), fc.dictionary(key, tie("value"))),
  }));
  fc.assert(
    fc.property(value, fc.integer({ min: 200, max: 5000 }), (one, room) => {
      expect(JSON.stringify(excerpt(one, room)).length).toBeLessThanOrEqual(room * 1.1);
    }),
    { seed: 1, numRuns: 300 },
  );
});
