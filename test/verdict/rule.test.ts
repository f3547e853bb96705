import fc from "fast-check";
import { expect, test } from "vitest";
import { createBudget } from "../../src/model/money/budget.js";
import { runStudy } from "../../src/study/rounds/run-study.js";
import { checkRareOutcomes } from "../../src/verdict/checks.js";
import { Comparison } from "../../src/verdict/comparison.js";
import { isSaving } from "../../src/verdict/cost.js";
import { evidence, evidenceUnder, fewestInputs, lowerLimit, SHOWN, upperLimit } from "../../src/verdict/evidence.js";
import { nextRound } from "../../src/verdict/next-round.js";
import { cheapestPlan } from "../../src/verdict/plan.js";
import { slotsOf, Trials } from "../../src/verdict/study.js";
import { generator } from "../random.js";
import { measure } from "./real-models.js";
import { simulator } from "./simulation.js";

const gaps = (counts) => Object.entries(counts).flatMap(([gap, count]) => Array(count).fill(Number(gap)));

test("29 faultless inputs are the fewest that show a gap within 0.1", () => {
  expect([fewestInputs(0.1), fewestInputs(0.05)]).toEqual([29, 59]);
  expect([28, 29].map((count) => evidenceUnder(gaps({ 0: count }), 0.1) >= SHOWN)).toEqual([false, true]);
});

test("for passes and failures, the evidence is the binomial likelihood ratio", () => {
  const ratio = 4 * Math.log(0.04 / 0.1) + 96 * Math.log(0.96 / 0.9);
  expect(evidenceUnder(gaps({ 0: 96, 1: 4 }), 0.1)).toBeCloseTo(ratio, 8);
  expect(evidence(gaps({ 0: 3, 1: 5 }), 1)).toBeCloseTo(5 * Math.LN2, 6);
  expect(evidence(gaps({ "-1": 3, 1: 2 }), 1)).toBe(0);
});

test("the interval holds the mean, and its ends are where a claim is just shown", () => {
  const seen = gaps({ "-1": 2, 0: 50, 0.5: 3, 1: 5 });
  expect(lowerLimit(seen)).toBeLessThan(4.5 / 60);
  expect(evidenceUnder(seen, upperLimit(seen))).toBeCloseTo(SHOWN, 5);
});

/** The verdict on some trials by hand: one for each input, on each side. */
function verdictOn(outcomes) {
  const cases = outcomes.map((_, at) => ({
    id: `${at}`,
    baseline: `${at}`,
    input: `${at}`,
    recorded: {},
    outcomes: [],
  }));
  const [candidate, trials] = [{ name: "c", judge: null }, new Trials()];
  for (const [at, [own, control]] of outcomes.entries()) {
    trials.add({ candidate: "c" }, { case: `${at}`, trial: 1, outcome: own });
    trials.add({ controlFor: null }, { case: `${at}`, trial: 1, outcome: control });
  }
  const rules = { margin: 0.1, control: true, byHand: true };
  return nextRound({ subject: { kind: "step" }, cases, rules }, candidate, trials).verdict;
}

test("no verdict depends on how a trial without a score would have gone", () => {
  const outcome = (passes) =>
    fc.oneof({ weight: passes, arbitrary: fc.constant("pass") }, fc.constantFrom("fail", "fail", "error"));
  const study = fc
    .constantFrom(1, 60)
    .chain((passes) => fc.array(fc.tuple(outcome(passes), outcome(60)), { minLength: 40, maxLength: 120 }));
  const decided = new Set();
  fc.assert(
    fc.property(study, fc.boolean(), fc.boolean(), (outcomes, ...passes) => {
      const verdict = verdictOn(outcomes);
      const settled = outcomes.map((pair) =>
        pair.map((one, side) => (one === "error" ? (passes[side] ? "pass" : "fail") : one)),
      );
      decided.add(verdict);
      return verdict === "inconclusive" || verdictOn(settled) === verdict;
    }),
    { seed: 1, numRuns: 150 },
  );
  expect([...decided].sort()).toEqual(["comparable", "inconclusive", "not-comparable"]);
});

/** How often, in 100 seeds, the check of rare outcomes rejects a candidate that gives each of four with this chance. */
function rejectionsAt(chance) {
  const random = generator(1);
  const cases = Array.from({ length: 20 }, (_, at) => ({ id: `${at}`, input: `${at}`, outcomes: [`kind: ${at % 4}`] }));
  const study = { subject: { kind: "step" }, cases, rules: { margin: 0.1, control: true } };
  const rejects = () => {
    const trials = new Trials();
    for (const [side, own] of [
      [{ candidate: "c" }, chance],
      [{ controlFor: null }, 0.5],
    ])
      for (const slot of slotsOf(cases, 3))
        trials.add(side, { case: slot.case.id, trial: slot.trial, outcome: random() < own ? "pass" : "fail" });
    const { value } = checkRareOutcomes(new Comparison(study, { name: "c", judge: null }, trials)).next();
    return value?.verdict === "not-comparable";
  };
  return Array.from({ length: 100 }, rejects).filter(Boolean).length;
}

test("an outcome that both sides give half of the time seldom rejects a candidate, and one that it never gives does", () => {
  expect(rejectionsAt(0.5)).toBeLessThanOrEqual(5);
  expect(rejectionsAt(0)).toBeGreaterThanOrEqual(95);
});

test.each([
  [0.02, "comparable", 0.9, 1],
  [0.12, "comparable", 0, 0.04],
  [0.3, "not-comparable", 0.98, 1],
])(
  "a model that is always wrong on a share %f of 200 inputs is %s in %f to %f of runs",
  async (share, verdict, least, most) => {
    const random = generator(1);
    const draw = () => Array.from({ length: 200 }, () => ({ control: 1, candidate: Number(random() >= share) }));
    const found = await measure(simulator({ runStudy, createBudget }), draw, 100, random);
    expect([found[verdict] >= least, found[verdict] <= most]).toEqual([true, true]);
  },
);

/** Runs a study in which each model fails the inputs that its function picks. */
const runOn = (inputs, models) =>
  simulator({ runStudy, createBudget })(
    Array.from({ length: inputs }, (_, at) =>
      Object.fromEntries(Object.entries(models).map(([name, fails]) => [name, Number(!fails(at))])),
    ),
    () => 0.5,
  );

test("a candidate with one early mistake is comparable after 60 inputs and 10 repeats", async () => {
  const { verdict, calls } = await runOn(200, { control: () => false, candidate: (at) => at === 7 });
  expect([verdict, calls]).toEqual(["comparable", { control: 1, candidate: 70 }]);
});

test("a control that fails only where the candidate does is not asked for the other inputs", async () => {
  const hard = (at) => at === 7 || at === 9;
  const { verdict, calls } = await runOn(200, { control: hard, candidate: (at) => hard(at) || at % 25 === 11 });
  expect([verdict, calls.candidate > 100, calls.control < 40]).toEqual(["comparable", true, true]);
});

test("a control that often fails where the candidate passes answers those inputs too, and excuses it", async () => {
  const control = (at) => at % 10 === 3 || at % 20 === 6;
  const { verdict } = await runOn(200, { control, candidate: (at) => at % 10 === 6 || at % 20 === 3 });
  expect(verdict).toBe("comparable");
});

test("the plan takes the cheapest candidate that holds, and never a saving that is unknown or may be noise", () => {
  const one = (model, verdict, delta, high = delta) => ({ model, verdict, cost: { delta, high } });
  const steps = [
    {
      step: "a",
      candidates: [
        one("w", "promising", -5),
        one("x", "comparable", -1),
        one("y", "comparable", -2),
        one("z", "inconclusive", -3),
      ],
    },
    {
      step: "b",
      candidates: [one("x", "comparable", null), one("y", "comparable", 1), one("z", "comparable", -1, 0.5)],
    },
  ];
  expect(cheapestPlan(steps)).toEqual([{ step: "a", model: "y", saving: 2 }]);
  expect(isSaving({ delta: -1, high: null })).toBe(false);
});
