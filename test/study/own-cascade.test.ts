import { expect, test } from "vitest";
import { PRICES, simulated, USAGE } from "../simulated.js";
import { numberIn, projectWith } from "./project.js";

/** A user's cascade, which asks `sim/big` on every second input. Each model call reports as `report` has it. */
function cascade(report) {
  const inner = simulated();
  const run = async (prompt, options) => {
    if (options.model !== "own/cascade") return inner.run(prompt, options);
    for (const id of numberIn(prompt) % 2 ? ["small"] : ["small", "big"]) report(options, id, numberIn(prompt));
    return inner.run(prompt, { ...options, onUsage: undefined });
  };
  return { ...inner, run };
}

const cost = (id) => (id === "big" ? 0.01 : 0.001);

test.for([
  ["model and then usage", (to, id) => [to.onModelResolved(id), to.onUsage(USAGE)]],
  ["usage and then model", (to, id) => [to.onUsage(USAGE), to.onModelResolved(id)]],
  ["running totals", (to, id) => [to.onModelResolved(id), to.onUsage({ ...USAGE, output: 1 }), to.onUsage(USAGE)]],
  ["only costs", (to, id) => to.onUsage({ ...USAGE, cost: cost(id) })],
])("a runner that asks two models in one call is priced whole: %s", async ([name, report]) => {
  const { run } = await projectWith({ baselines: 6 });
  const prices = {
    "sim/big": { input: 10, output: 10 },
    "sim/small": { input: 1, output: 1 },
    "own/cascade": { input: 1, output: 1 },
  };
  const options = { candidates: ["own/cascade"], steps: ["classify"], confirm: false, trials: 5, prices };
  for (const mode of ["auto", "strict"]) {
    const { finding, suite } = await run({ ...options, runner: cascade(report), mode });
    expect([finding.verdict, finding.cause.kind]).toEqual(["promising", "too-few-inputs"]);
    expect(finding.cost.candidate, name).toBeCloseTo(0.006, 6);
    if (mode === "auto") expect(suite.spend.usd.candidates).toBeCloseTo(30 * 0.006, 6);
  }
});

const both = (to, id) => [to.onModelResolved(id), to.onUsage(USAGE)];
const isLast = (id, n) => id === "big" || n % 2 === 1;

test.for([
  ["each model, under a name with no price", both, undefined],
  [
    "each cost, and the last model",
    (to, id, n) => [to.onUsage({ ...USAGE, cost: cost(id) }), isLast(id, n) && to.onModelResolved(id)],
    undefined,
  ],
  [
    "the whole cost and the last model, under a name with a price",
    (to, id, n) =>
      isLast(id, n) && [to.onUsage({ ...USAGE, cost: id === "big" ? 0.011 : 0.001 }), to.onModelResolved(id)],
    { "own/cascade": { input: 1, output: 1 } },
  ],
])("a runner that reports %s is one candidate, and priced whole", async ([, report, more]) => {
  const { run } = await projectWith({ baselines: 6 });
  const options = { candidates: ["own/cascade"], steps: ["classify"], confirm: false, trials: 5 };
  const { finding } = await run({ ...options, prices: { ...PRICES, ...more }, runner: cascade(report) });
  expect([finding.verdict, finding.cost.candidate]).toEqual(["promising", expect.closeTo(0.006, 6)]);
});

test("one price for calls that two models answer gives no verdict", async () => {
  const { run } = await projectWith({ baselines: 6 });
  const runner = cascade((to, id, n) => isLast(id, n) && both(to, id));
  const prices = { ...PRICES, "own/cascade": { input: 1, output: 1 } };
  const { finding } = await run({ candidates: ["own/cascade"], steps: ["classify"], confirm: false, prices, runner });
  expect(finding.cause.kind).toBe("mixed-models");
});

test("a call with two usages of models that nobody names has no known price", async () => {
  const { run } = await projectWith({ baselines: 6 });
  const prices = { "sim/big": { input: 10, output: 10 }, "own/cascade": { input: 1, output: 1 } };
  const runner = cascade((to) => to.onUsage(USAGE));
  const { finding } = await run({ candidates: ["own/cascade"], steps: ["classify"], confirm: false, prices, runner });
  expect(finding.cost.candidate).toBeNull();
});
