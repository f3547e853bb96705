import { expect, test } from "vitest";
import { META, numberIn, oneStep, projectWith, shape } from "./project.js";

const flag = (name) => shape({ [name]: { type: "boolean" }, why: { type: "string" } });
const GATES = `${META}
const { passed } = await agent("Test " + args.n, { label: "test", schema: ${JSON.stringify(flag("passed"))} });
const { approve } = await agent("Review " + args.n, { label: "review", schema: ${JSON.stringify(flag("approve"))} });
return { n: args.n, passed, approve };`;
const saying =
  (yes) =>
  (prompt, { label }) => ({
    [label === "test" ? "passed" : "approve"]: yes(numberIn(prompt)),
    why: `It is about ${prompt}.`,
  });
const [always, mostly] = [saying(() => true), saying((n) => n % 8 > 0)];

test.each([
  ["candidates", { candidates: ["sim/small"] }],
  ["a named plan", { plan: "sim/small" }],
])("gates that never said no are only promising with %s, and the value is named", async (_, options) => {
  const adviceOn = async (change) =>
    (await (await projectWith({ baselines: 40, script: GATES, change })).run({ judge: "sim/judge", ...options })).suite;
  const { advice, workflow } = await adviceOn(always);
  expect(workflow).toMatchObject({ verdict: "promising", cause: { kind: "never-seen", values: ["passed: false"] } });
  expect(advice).toMatch(/^Promising.*test with passed: false, or review with approve: false/);
  expect((await adviceOn(mostly)).advice).toMatch(/^Move/);
});

test.each([
  ["an enum", { enum: ["ship", "hold"] }, "ship", 'found: "hold"'],
  ["an empty list", { type: "array", items: { type: "string" } }, [], 'found: "not empty"'],
  ["a count", { type: "integer" }, 0, "found: another value"],
  ["null", { type: ["string", "null"] }, null, "found: another value"],
])("%s that never varied beside free text is only promising", async (_, type, found, value) => {
  const script = oneStep(shape({ found: type, why: { type: "string" } }));
  const project = await projectWith({ baselines: 30, script, change: (prompt) => ({ found, why: `Of ${prompt}` }) });
  const { finding } = await project.run({ candidates: ["sim/small"], judge: "sim/judge", confirm: false });
  expect(finding).toMatchObject({ verdict: "promising", cause: { kind: "never-seen", values: [value] } });
});

test("where other fields vary, the advice is to move, and names the boolean that did not", async () => {
  const script = oneStep(shape({ amount: { type: "integer" }, fraud: { type: "boolean" } }));
  const project = await projectWith({
    baselines: 30,
    script,
    change: (prompt) => ({ amount: numberIn(prompt), fraud: false }),
  });
  expect((await project.run({ candidates: ["sim/small"] })).suite.advice).toMatch(/^Move.*step with fraud: true/);
});
