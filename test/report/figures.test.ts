import { expect, test } from "vitest";
import { count, duration, percent, usd } from "../../src/report/figures.js";

test.each([
  [null, "unknown"],
  [0, "$0.00"],
  [1234.5, "$1,234.50"],
  [0.9999, "$1.00"],
  [0.1, "$0.100"],
  [0.0312, "$0.031"],
  [0.006, "$0.0060"],
  [0.000000042, "$0.000000042"],
  [-0.025, "−$0.025"],
])("%s dollars read %s", (amount, text) => {
  expect(usd(amount)).toBe(text);
});

test.each([
  [0, "0%"],
  [-1e-17, "0%"],
  [0.0001, "0.1%"],
  [0.861, "86%"],
  [0.9999, "99.9%"],
  [1 - 1e-16, "100%"],
  [-0.25, "−25%"],
  [-0.998, "−99.8%"],
  [12, "1,200%"],
])("the fraction %s reads %s", (fraction, text) => {
  expect(percent(fraction)).toBe(text);
});

test("counts agree with their noun, and durations pick a unit", () => {
  expect([count(1, "case"), count(1200, "case")]).toEqual(["1 case", "1,200 cases"]);
  expect([850, 999.7, 2140, 210_000].map(duration)).toEqual(["850 ms", "1.0 s", "2.1 s", "3.5 min"]);
});
