import { expect, test } from "vitest";
import { lowerBound, passHatK } from "../../src/core.js";
import { groupBy } from "../../src/data/group-by.js";
import { wilson } from "../../src/verdict/statistics.js";
import { readJson, readJsonLines } from "./reference-data.js";

const vectors = readJson("public-data/statistics-vectors.json");
const close = (value) => (value === null ? null : expect.closeTo(value, 9));

test("pass^k matches exact fractions", () => {
  expect(vectors.passHatK.map(({ n, c, k }) => passHatK(n, c, k))).toEqual(
    vectors.passHatK.map((one) => close(one.passHatK)),
  );
});

test("bounds match SciPy's", () => {
  for (const { n, c, confidence, oneSidedLower } of vectors.intervals)
    expect(lowerBound(n, c, confidence)).toEqual(close(oneSidedLower));
  for (const { n, oneSided95 } of vectors.allPassBounds) expect(lowerBound(n, n, 0.95)).toEqual(close(oneSided95));
  for (const { n, c, wilson: bounds } of vectors.intervals.filter(({ confidence }) => confidence === 0.95)) {
    expect(wilson({ n, hits: c })).toMatchObject({ low: close(bounds[0]), high: close(bounds[1]) });
  }
});

test("tau-bench's published pass^k for gpt-4o on the airline tasks is reproduced", () => {
  const tasks = [...groupBy(readJsonLines("public-data/tau-airline-rewards.jsonl"), ({ task }) => task).values()];
  const passes = tasks.map((trials) => trials.filter(({ reward }) => reward === 1).length);
  const means = [1, 2, 3, 4].map((k) => passes.reduce((sum, own) => sum + passHatK(4, own, k), 0) / tasks.length);
  expect(means.map((mean) => mean.toFixed(3))).toEqual(["0.420", "0.273", "0.220", "0.200"]);
});
