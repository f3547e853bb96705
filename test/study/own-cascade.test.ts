import { expect, test } from "vitest";
import { simulated, USAGE } from "../simulated.js";
import { numberIn, projectWith } from "./project.js";

/** A user's cascade, which asks `sim/big` on every second input. Each model call reports as `report` has it. */
function cascade(report) {
  const inner = simulated();
  const run = async (prompt, options) => {
    if (options.model !== "own/cascade") return inner.run(prompt, options);
    for (const id of numberIn(prompt) % 2 ? ["small"] : ["small", "big"]) report(options, id);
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

test("a call with two usages of models that nobody names has no known price", async () => {
  const { run } = await projectWith({ baselines: 6 });
  const prices = { "sim/big": { input: 10, output: 10 }, "own/cascade": { input: 1, output: 1 } };
  const runner = cascade((to) => to.onUsage(USAGE));
  const { finding } = await run({ candidates: ["own/cascade"], steps: ["classify"], confirm: false, prices, runner });
  expect(finding.cost.candidate).toBeNull();
});
