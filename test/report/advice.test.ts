import { expect, test } from "vitest";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderTerminal } from "../../src/report/terminal.js";
import { PRICES, simulated, USAGE } from "../simulated.js";
import { META, numberIn, oneStep, projectWith, reportOf, shape } from "../study/project.js";

const AMOUNT = shape({ amount: { type: "number" } });
const change = (prompt, { model }) => ({ amount: numberIn(prompt) * (model === "sim/sloppy" ? 1 : 10) });
const project = (baselines, script = oneStep(AMOUNT)) => projectWith({ baselines, script, change });
const text = (suite, verbose = false) => renderTerminal(reportOf(suite), { columns: 80, color: false, verbose });

test("the advice gives the saving per 1,000 runs and the payback, which a free rerun does not change", async () => {
  const { run } = await project(30);
  const { suite, calls } = await run({ candidates: ["sim/small"] });
  // Each call costs $0.001, in place of $0.01.
  const runs = Math.ceil(calls.length / 9);
  expect(suite.advice).toBe(
    `Move step to sim/small. That saves $9.00 per 1,000 runs (95% interval: $9.00 to $9.00), 90% of today's $10.00. The eval cost $0.0${calls.length}, and will have paid for itself after ${runs} runs. Whole workflow: comparable. That rests on whole reruns of 30 inputs.`,
  );
  const again = await run({ candidates: ["sim/small"] });
  expect([again.calls, again.suite.plan]).toEqual([[], suite.plan]);
  expect(text(suite).split("\n")[1]).toMatch(/^Move step/);
  expect(text(suite)).toMatch(/Prices\sas\sof\s\d{4}-\d\d-\d\d.*The whole run: \$0\.0\d+ .*budget is\s\$5\.00/s);
});

test("a step that only some runs reach saves only in those", async () => {
  const script = `${META} const first = await agent("First " + args.n, { label: "first", schema: ${JSON.stringify(AMOUNT)} });
    return args.n % 2 ? first : agent("Rare " + args.n, { label: "rare", schema: ${JSON.stringify(AMOUNT)} });`;
  const { suite } = await (await project(8, script)).run({ plan: { rare: "sim/small" } });
  expect(suite.advice).toMatch(/would save \$4\.50 per 1,000 runs .*30% of today's \$15\.00/);
});

test("an unknown cost is no saving, and has no payback", async () => {
  const { suite } = await (await project(30)).run({ plan: "sim/small", prices: { "sim/big": PRICES["sim/big"] } });
  expect(suite.advice).toMatch(/^The outcome holds.*The change in cost is unknown/);
  expect(suite.advice).not.toMatch(/\$|paid/);
});

test("a difference that may be noise is no saving", async () => {
  const { run } = await project(30);
  const noisy = (prompt, options) => {
    options.onUsage({ ...USAGE, cost: numberIn(prompt) % 2 ? 0.001 : 0.018 });
    return Promise.resolve(change(prompt, options));
  };
  const { suite } = await run({ plan: "sim/small", runner: { ...simulated(), run: noisy } });
  expect(suite.advice).toMatch(/^The outcome holds.*may be noise/);
  expect(text(suite)).not.toMatch(/That (saves|would save)|paid/);
});

test("a rejected candidate shows no saving, and at most two lines that name a baseline's file", async () => {
  const { suite } = await (await project(8)).run({ candidates: ["sim/sloppy"] });
  expect(text(suite)).toMatch(/not comparable +0\/8\n {4}amount: .* in ticket-\d\.json.*\n\n/);
  expect(text(suite)).toMatch(/^triage · 8 recorded runs in fixtures\/triage\n/);
  expect(text(suite) + renderMarkdown(reportOf(suite))).not.toContain("95%");
  expect(text(suite, true)).toMatch(/cost of 1,000 runs \$10\.00 → \$0\.50.*answered on \d{4}/s);
});

test("a swap is given with its line and its candidate's settings", async () => {
  const { run } = await project(6, oneStep(AMOUNT).replace(" return", "\n\nreturn"));
  const { suite } = await run({ candidates: [{ model: "sim/small", configOptions: { reasoning_effort: "low" } }] });
  expect(suite.plan.swaps.map(({ how }) => how)).toEqual([
    'on line 3 of the script, add model: "sim/small", configOptions: {"reasoning_effort":"low"}',
  ]);
});

test("the advice does not speak against a candidate that is undecided, or was never tried", async () => {
  const { run } = await project(30);
  const options = { candidates: ["sim/small"], confirm: false };
  const undecided = await run({ ...options, budget: { usd: 0.012 } });
  expect(undecided.suite.advice).toBe("Keep the recorded models for now: no candidate has been decided.");
  const unjudged = await (await projectWith()).run({ ...options, steps: ["reply"] });
  expect(unjudged.suite.advice).toBe("Nothing was measured.");
});
