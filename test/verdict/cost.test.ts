import { expect, test } from "vitest";
import { costOf, isSaving } from "../../src/verdict/cost.js";

/** Each input is `[recorded, candidate, more]`. One without a candidate's cost was not tried. */
function costWith(inputs, perRun = {}) {
  const cases = inputs.map(([cost, , more], at) => ({ id: `${at}`, recorded: { cost }, weight: 1, ...more }));
  const trials = inputs.flatMap(([, cost], at) =>
    cost === undefined ? [] : { case: `${at}`, ...(cost === "unable" ? { unable: true } : { price: { cost } }) },
  );
  const cost = cases.reduce((all, one) => all + (one.lent ? 0 : one.recorded.cost * one.weight), 0);
  return costOf({ cases, perRun: { cost, calls: 1, ...perRun } }, trials);
}
const times = (count, input) => Array.from({ length: count }, () => input);

test("the recorded cost is scaled by the candidate's on the same inputs, with Student's interval", () => {
  const { candidate, delta, high } = costWith([0.4, 0.5, 0.6].map((cost) => [1, cost]));
  expect(candidate).toBeCloseTo(1.5);
  expect(high - delta).toBeCloseTo((3 * 4.303 * 0.1) / Math.sqrt(3), 1);
  expect(costWith([0.4, null].map((cost) => [1, cost])).candidate).toBeNull();
});

test("an input counts for all the calls that it stands for", () => {
  expect(costWith([[1, 2, { weight: 60 }], ...times(40, [1, 0.5])]).delta).toBeCloseTo(60 - 20);
});

test("a heavy input says nothing of the light ones that were not tried", () => {
  expect(costWith([[100, 10], ...times(30, [1, 0.9]), ...times(70, [1])]).delta).toBeCloseTo(-90 - 10);
});

test("nothing is saved on an input that the candidate cannot answer, or that cannot be tested", () => {
  const light = [...times(30, [1, 0.1]), ...times(67, [1])];
  expect(costWith([...times(3, [500, "unable"]), ...light]).delta).toBeCloseTo(-87.3);
  expect(costWith(light, { cost: 1597, untestable: 1500 }).delta).toBeCloseTo(-87.3);
});

test("the interval allows that nothing is saved on inputs larger than any that was tried", () => {
  const { low, high } = costWith([...times(97, [1, 0.1]), ...times(3, [500])]);
  expect([low, high]).toEqual([expect.closeTo(-1437.3), expect.closeTo(-87.3)]);
});

test("an ordinary cheaper candidate saves, on as few inputs as a first round has", () => {
  const tried = [0.3, 0.4, 0.2, 0.35, 0.3, 0.5, 0.25, 0.3].map((cost) => [1, cost]);
  expect(isSaving(costWith([...tried, ...times(992, [1])]))).toBe(true);
});

test("an input that an older run lent has no say in the cost", () => {
  expect(costWith([...times(10, [1, 0.5]), ...times(40, [5, 0.5, { lent: true }])]).delta).toBeCloseTo(-5);
});
