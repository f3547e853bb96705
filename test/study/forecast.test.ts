import { expect, test } from "vitest";
import { estimateLine } from "../../src/report/spend-wording.js";
import { totalUsd } from "../../src/verdict/purchases.js";
import { generator } from "../random.js";
import { META, numberIn, oneStep, projectWith, shape } from "./project.js";

const ONE = { candidates: ["sim/small"], budget: { usd: 100 } };
const KIND = shape({ kind: { enum: ["a", "b"] } });
const slipping = (share, random) => (prompt) => ({
  kind: (numberIn(prompt) % 2 === 0) === random() < share ? "a" : "b",
});

test.each([0, 0.1])("with %d of noise, the likely range holds what the run then spends", async (noise) => {
  const project = await projectWith({ baselines: 60, script: oneStep(KIND), change: slipping(noise, generator(1)) });
  const dry = (await project.run({ ...ONE, dryRun: true })).suite;
  const usd = totalUsd((await project.run(ONE)).suite.spend);
  expect(totalUsd(dry.estimate.range.low)).toBeLessThan(usd);
  expect(totalUsd(dry.estimate.range.high)).toBeGreaterThan(usd);
  expect(estimateLine(dry)[0]).toMatch(/^Estimate: plan on \$[\d.]+ for .*, with a likely range of \$[\d.]+ to \$/);
});

test("reruns that only repeat a step's answers are foretold as free", async () => {
  const project = await projectWith({ baselines: 40 });
  const options = { ...ONE, steps: ["classify", "extract"] };
  const { faultless } = (await project.run({ ...options, dryRun: true })).suite.estimate;
  const { spend, advice } = (await project.run(options)).suite;
  expect(advice).toMatch(/^Move/);
  expect(totalUsd(faultless)).toBeCloseTo(totalUsd(spend), 2);
});

test("stored answers narrow the range", async () => {
  const project = await projectWith({ baselines: 100, script: oneStep(KIND), change: slipping(0, generator(1)) });
  const high = async () => totalUsd((await project.run({ ...ONE, dryRun: true })).suite.estimate.range.high);
  const before = await high();
  await project.run({ ...ONE, casesPerStep: 25, trials: 1, confirm: false });
  expect(await high()).toBeLessThan(before / 2);
});

test("requests that were recorded twice show how noisy a step is", async () => {
  const script = `${META} return parallel([1, 2].map(() => () => agent("Input " + args.n, { label: "step", schema: ${JSON.stringify(KIND)} })));`;
  const planned = async (noise) => {
    const project = await projectWith({ baselines: 40, script, change: slipping(noise, generator(1)) });
    return totalUsd((await project.run({ ...ONE, confirm: false, dryRun: true })).suite.estimate.likely);
  };
  expect(await planned(0.15)).toBeGreaterThan(3 * (await planned(0)));
});

test("a survey keeps back what its best plan needs from the control of a step that is too close to call", async () => {
  const script = `${META} const text = await agent("Write " + args.n, { label: "write" });
await agent("Input " + args.n, { label: "close", schema: ${JSON.stringify(KIND)} });
return text;`;
  const noisy = slipping(0.12, generator(1));
  const change = (prompt, { label }) => (label === "close" ? noisy(prompt) : undefined);
  const project = await projectWith({ baselines: 100, script, change });
  const { suite } = await project.run({ candidates: ["sim/wordy"], judge: "sim/judge", budget: { usd: 1.6 } });
  expect(suite.steps.find(({ step }) => step === "close").candidates[0].cause.kind).toBe("budget");
  expect(suite.advice).toMatch(/^Move write/);
});
