import { expect, test } from "vitest";
import { numberIn, oneStep, projectWith, shape, verdicts } from "./project.js";

const ISO = "Write dates as YYYY-MM-DD.";
const script = oneStep(shape({ due: { type: "string" } }));

/** The small model writes a date its own way unless it is told. */
function change(prompt, { model, instructions }) {
  const year = 1900 + numberIn(prompt);
  return { due: model === "sim/small" && !instructions?.includes(ISO) ? `1/2/${year}` : `${year}-01-02` };
}

test("a model that fails only on a format holds with one more sentence, which the advice quotes", async () => {
  const project = await projectWith({ baselines: 40, script, change });
  const { suite, calls } = await project.run({ candidates: ["sim/small", { model: "sim/small", instructions: ISO }] });
  expect(Object.values(verdicts(suite))).toEqual(["not-comparable", "comparable"]);
  expect(suite.advice).toMatch(/^Move/);
  expect(suite.advice).toContain(`system prompt of step: "${ISO}"`);
  expect(suite.plan.swaps).toMatchObject([{ step: "step", instructions: ISO }]);
  expect(calls.filter(({ model, instructions }) => model === "sim/big" && instructions)).toEqual([]);
});

test("instructions with no model are tried on the recorded one, which without them is still the control", async () => {
  const answers = (prompt, call) => (call.instructions === "Guess." ? { due: "soon" } : change(prompt, call));
  const project = await projectWith({ baselines: 30, script, change });
  const { suite, bought } = await project.run({
    answers,
    candidates: [{ instructions: ISO }, { instructions: "Guess." }],
  });
  expect(Object.values(verdicts(suite))).toEqual(["comparable", "not-comparable"]);
  expect(Object.keys(bought)).toEqual(["sim/big"]);
  expect(suite.spend.usd.control).toBeCloseTo(0.08);
  const { workflow } = (await project.run({ answers, plan: { step: { instructions: "Guess." } } })).suite;
  expect(workflow.verdict).toBe("not-comparable");
});

test.each([{ mode: "plan" }, { model: "sim/small", instructions: " " }])("the candidate %j is refused", async (one) => {
  await expect((await projectWith()).run({ candidates: [one] })).rejects.toThrow(/candidates/);
});
