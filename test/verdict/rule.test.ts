import { describe, expect, test } from "vitest";
import { defaultTrials, runStudy } from "../../src/study/waves.js";
import { assess } from "../../src/verdict/assess.js";
import { costAtFirstShare } from "../../src/verdict/cache-share.js";
import { perRunChange } from "../../src/verdict/cost.js";
import { cheapestPlan } from "../../src/verdict/plan.js";
import { decide, trialsToSettle } from "../../src/verdict/rule.js";
import { simulator } from "./simulation.js";

const tally = (pass, fail = 0, more = {}) => ({ pass, fail, error: 0, unscored: 0, skipped: 0, ...more });

test.each([
  ["all pass", tally(5), null, "comparable"],
  ["a few failures in many trials", tally(97, 3), null, "comparable"],
  ["failures that the control shares", tally(850, 150), tally(850, 150), "comparable"],
  ["a control that fails most of its own trials", tally(400, 600), tally(400, 600), "inconclusive"],
  ["clearly worse", tally(11, 9), tally(20), "not-comparable"],
  ["too close", tally(91, 9), tally(96, 4), "inconclusive"],
  ["errors that could have been failures", tally(25, 0, { error: 5 }), null, "inconclusive"],
  ["unscored trials that could have been passes", tally(5, 1, { unscored: 24 }), null, "inconclusive"],
  ["a control's errors that could have been failures", tally(11, 9), tally(10, 0, { error: 10 }), "inconclusive"],
  ["nothing", tally(0), null, "inconclusive"],
])("%s", (_name, candidate, control, verdict) => {
  expect(decide({ candidate, control, margin: 0.1 })).toBe(verdict);
});

test("the trials that are said to settle a close call do, at the same rates", () => {
  const trials = trialsToSettle({ candidate: tally(91, 9), control: tally(96, 4), margin: 0.1 }, 5);
  const grown = (fail) => tally(trials * 20 - Math.round((fail * trials) / 5), Math.round((fail * trials) / 5));
  expect(decide({ candidate: grown(9), control: grown(4), margin: 0.1 })).toBe("comparable");
});

describe.each([
  [1, false],
  [8, false],
  [8, true],
  [20, false],
  [20, true],
])("simulated, %i cases, uneven %s", (cases, uneven) => {
  const simulate = (control, candidate) =>
    simulator({ runStudy, defaultTrials, assess })({ cases, uneven, control, candidate, runs: 1000 });

  test.each([0.97, 0.7])(
    "a model that passes %d, swapped for itself, is rejected in at most 5% of runs",
    async (rate) => {
      expect((await simulate(rate, rate)).notComparable).toBeLessThanOrEqual(0.05);
    },
  );

  test("a model 11 points worse than a 99% control is accepted in at most 5% of runs", async () => {
    expect((await simulate(0.99, 0.88)).comparable).toBeLessThanOrEqual(0.05);
  });

  test("a far worse model is rejected", async () => {
    expect((await simulate(0.97, 0.6)).notComparable).toBeGreaterThan(0.9);
  });
});

test("cost per run scales the recorded cost by the ratio on the cases that were answered", () => {
  const cases = [
    { id: "a", recorded: { cost: 2 } },
    { id: "b", recorded: { cost: 100 } },
  ];
  const change = (cost) => perRunChange("cost", { cost: 10, calls: 1 }, cases, [{ case: "a", price: { cost } }]);
  expect([change(1), change(null)]).toEqual([
    { baseline: 10, candidate: 5 },
    { baseline: 10, candidate: null },
  ]);
});

test("a repeat that hit the prompt cache is priced like the first trial", () => {
  const costs = [10, 1, 12];
  const first = { price: { cost: 15 }, cache: { tokens: [100, 0, 0], costs } };
  expect(costAtFirstShare({ price: { cost: 6 }, cache: { tokens: [0, 100, 0], costs } }, first)).toBe(15);
});

test("the plan takes the cheapest comparable candidate, and never an unknown or negative saving", () => {
  const one = (model, verdict, delta) => ({ model, verdict, cost: { delta } });
  const steps = [
    { step: "a", candidates: [one("x", "comparable", -1), one("y", "comparable", -2), one("z", "inconclusive", -3)] },
    { step: "b", candidates: [one("x", "comparable", null), one("y", "comparable", 1)] },
  ];
  expect(cheapestPlan(steps)).toEqual([{ step: "a", model: "y", saving: 2 }]);
});
