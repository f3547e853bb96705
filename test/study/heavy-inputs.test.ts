import { expect, test } from "vitest";
import { generator } from "../random.js";
import { META, numberIn, projectWith, shape } from "./project.js";

const ID = JSON.stringify(shape({ id: { type: "string" } }));
const right = (prompt) => ({ id: `id-${numberIn(prompt)}` });
const asking = (input) => `agent("Input " + (${input}), { label: "step", schema: ${ID} })`;

/** `wrong` says where a model gives another id than the recorded one. */
async function projectOf(baselines, body) {
  const project = await projectWith({ baselines, script: `${META} ${body}`, change: right });
  return (wrong, options) => {
    const answers = (prompt, { model }) => (wrong(numberIn(prompt), model) ? { id: "none" } : right(prompt));
    return project.run({ candidates: ["sim/small"], mode: "off", budget: { usd: 99 }, answers, ...options });
  };
}

test("a request that is 60% of the runs decides, although it is one input of 101", async () => {
  const run = await projectOf(250, `return ${asking("args.n <= 150 ? 0 : args.n")};`);
  const { finding, suite } = await run((n, model) => n === 0 && model === "sim/small");
  expect(finding).toMatchObject({
    verdict: "not-comparable",
    cause: { kind: "heavy-inputs", gap: expect.closeTo(0.6) },
  });
  expect(suite.advice).toMatch(/^Keep/);

  const random = generator(1);
  expect((await run((n, model) => n === 0 && model === "sim/small" && random() < 0.5)).suite.advice).toMatch(/^Keep/);
  expect((await run(() => random() < 0.04)).suite.advice).toMatch(/^Move/);
});

test.each([
  ["candidates", {}],
  ["a named plan", { candidates: undefined, plan: { step: "sim/small" } }],
])("a run that holds 300 of the 400 calls is not left to chance, with %s", async (_, options) => {
  const inputs = "args.n === 1 ? Array.from({ length: 300 }, (_, k) => 1000 + k) : [args.n]";
  const run = await projectOf(101, `return parallel((${inputs}).map((n) => () => ${asking("n")}));`);
  const bad = await run((n, model) => n >= 1000 && model === "sim/small", options);
  expect((bad.finding ?? bad.suite.workflow).cause.kind).toBe("heavy-inputs");
  expect(bad.suite.advice).toMatch(/^Keep/);
  expect((await run(() => false, options)).suite.advice).toMatch(/^Move/);
});

test("three requests that were each recorded 40 times, with a timestamp, are three inputs", async () => {
  const stamp = '" at 2026-05-01T10:" + (10 + (args.n % 50)) + ":" + (10 + Math.floor(args.n / 50)) + "Z"';
  const script = `${META} return agent("Input " + args.topic + ${stamp}, { label: "step", schema: ${ID} });`;
  const project = await projectWith({
    baselines: 120,
    script: script.replace("args.topic", "(args.n % 3)"),
    change: right,
  });
  const { finding, suite } = await project.run({ candidates: ["sim/small"] });
  expect(finding).toMatchObject({ verdict: "promising", inputs: 3 });
  expect(suite.advice).toMatch(/^Promising/);
});
