import { expect, test, vi } from "vitest";
import { createJudgeHarness } from "vitest-evals";
import { field, modelRouter, WorkflowError } from "../../src/core.js";
import { sha256 } from "../../src/data/json.js";
import { totalUsd } from "../../src/verdict/purchases.js";
import { answer, PRICES, SCRIPT, simulated, USAGE } from "../simulated.js";
import { countBy, findings, META, numberIn, oneStep, projectWith, shape, verdicts } from "./project.js";

const SURVEY = { candidates: ["sim/small", "sim/sloppy", "sim/wordy"], judge: "sim/judge" };
const SMALL = { candidates: ["sim/small"], judge: "sim/judge" };
const EXTRACT = { candidates: ["sim/small"], steps: ["extract"] };
const NO_KEY = {
  ...simulated(),
  profile: () => ({ id: "simulated", tools: false, problem: { kind: "no-key", message: "No key." } }),
};

test("a survey gives each step's verdicts, confirms the cheapest plan, and is free the second time", async () => {
  const project = await projectWith();
  const { suite, problems, calls } = await project.run(SURVEY);
  expect([problems, suite.gate.on]).toEqual([[], false]);
  expect(Object.entries(verdicts(suite)).filter(([, verdict]) => verdict !== "promising")).toEqual([
    ["extract sim/sloppy", "not-comparable"],
    ["reply sim/sloppy", "not-comparable"],
  ]);
  expect(suite.steps[1].candidates[1]).toMatchObject({ trials: { fail: 6 }, control: { pass: 6 } });
  expect(suite.steps[1].candidates[1].explanation[0]).toMatch(/^amount: (\d)0 → \1, .*ticket-\1.*6 inputs/);
  expect(suite.workflow).toMatchObject({
    verdict: "promising",
    swaps: { classify: "sim/sloppy", extract: "sim/small", reply: "sim/small" },
    cost: { baseline: expect.closeTo(0.03), candidate: expect.closeTo(0.0025, 5) },
  });
  expect(suite.spend.calls).toBe(calls.length);
  expect(totalUsd(suite.spend)).toBeCloseTo(calls.reduce((sum, { model }) => sum + PRICES[model].input / 1000, 0));

  for (const mode of ["auto", "strict"]) {
    const again = await project.run({ ...SURVEY, budget: { usd: 0 }, runner: NO_KEY, mode });
    expect([again.problems, again.calls, again.suite.spend.reused]).toEqual([[], [], calls.length]);
    expect(findings(again.suite)).toEqual(findings(suite));
  }
});

test("only what changed is bought again, and identical answers are judged once", async () => {
  const project = await projectWith({ baselines: 2 });
  const bought = async (options) =>
    (await project.run({ candidates: ["sim/wordy"], judge: "sim/judge", confirm: false, ...options })).bought;
  // Two inputs in both orders, and two answers that are known to be wrong.
  expect(await bought({ trials: 5 })).toEqual({ "sim/wordy": 30, "sim/judge": 6 });
  expect(await bought({ trials: 8 })).toEqual({ "sim/wordy": 18 });
  expect(await bought({ trials: 8, fields: { extract: { amount: field.ignore() } } })).toEqual({});
  expect(await bought({ trials: 5, rubric: "Be strict." })).toEqual({ "sim/judge": 6 });
  expect(await bought({ trials: 1, runner: simulated({ id: "another" }) })).toEqual({ "sim/wordy": 6, "sim/judge": 6 });
});

test("in strict replay a missing first round is an error, and a missing later one ends the study", async () => {
  const project = await projectWith({ baselines: 40 });
  const options = { ...EXTRACT, confirm: false, gate: false };
  const none = await project.run({ ...options, mode: "strict" });
  expect(none.problems.join()).toContain('No stored candidate answer for "extract" on sim/small, trial 1');

  await project.run({ ...options, casesPerStep: 16, trials: 1 });
  const some = await project.run({ ...options, mode: "strict" });
  expect([none.calls, some.calls, some.problems]).toEqual([[], [], []]);
  expect(some.finding).toMatchObject({ verdict: "inconclusive", inputs: 16, cause: { kind: "not-stored" } });
});

test("nothing is bought for a step of free text with no judge, and the run fails whatever its gate", async () => {
  const { suite, calls, problems } = await (await projectWith()).run({
    candidates: ["sim/small", "sim/wordy"],
    confirm: false,
  });
  expect(suite.steps[2].candidates[0]).toMatchObject({ verdict: "inconclusive", cause: { kind: "no-judge" } });
  expect(Object.keys(countBy(calls, "label"))).toEqual(["classify", "extract"]);
  expect(problems).toEqual(Array(2).fill(expect.stringMatching(/reply on .*Set judge/)));
});

test.each([
  ["no usable verdict", { verdict: "maybe" }],
  ["a verdict that follows the order", { reason: "It came first.", verdict: "A_is_worse" }],
  ["a pass to everything", { reason: "Fine.", verdict: "equivalent" }],
])("a judge that gives %s leaves the first round unscored, and no more is bought", async (_name, reply) => {
  const answers = (_prompt, { label }) => (label === "judge" ? reply : undefined);
  const { finding, bought } = await (await projectWith()).run({
    candidates: ["sim/wordy"],
    steps: ["reply"],
    judge: "sim/judge",
    answers,
  });
  expect(finding).toMatchObject({ verdict: "inconclusive", cause: { kind: "unscored" }, trials: { unscored: 6 } });
  expect([finding.explanation[0], bought["sim/wordy"]]).toEqual([expect.stringContaining("a stronger judge"), 6]);
});

test("a judge's check is reported, and without it a verdict is at best promising", async () => {
  const project = await projectWith({ baselines: 30 });
  const options = { candidates: ["sim/wordy"], steps: ["reply"], judge: "sim/judge", confirm: false };
  const isCheck = (prompt) => prompt.includes("<task>") && !prompt.includes("Many thanks");
  const unchecked = await project.run({
    ...options,
    answers: (prompt) => (isCheck(prompt) ? Promise.reject(new Error("503")) : undefined),
  });
  expect(unchecked.finding).toMatchObject({ verdict: "promising", cause: { kind: "judge-unchecked" } });
  const { estimate } = (await project.run({ ...options, dryRun: true })).suite;
  expect([estimate.calls > 2, estimate.faultless.usd.judge > 0, estimate.faultless.usd.candidates]).toEqual([
    true,
    true,
    0,
  ]);
  const { finding, suite, bought } = await project.run(options);
  expect([finding.verdict, suite.judges[0].check, bought]).toEqual([
    "comparable",
    { shown: 2, passed: 0, trusted: true },
    { "sim/judge": 2 },
  ]);
});

test("the user's own judges score candidate and control alike, after ours", async () => {
  const seen = [];
  const strict = {
    name: "no bugs",
    assess({ output, run, input }) {
      seen.push([run.usage.model, input.model]);
      return {
        score: Number(output.kind !== "bug" || run.usage.model === "sim/big"),
        metadata: { rationale: "a bug" },
      };
    },
  };
  const { finding } = await (await projectWith({ baselines: 12 })).run({
    candidates: ["sim/small"],
    steps: ["classify"],
    judges: [strict],
  });
  expect([finding.verdict, finding.explanation[0]]).toEqual([
    "not-comparable",
    expect.stringContaining("no bugs scored 0: a bug"),
  ]);
  expect([...new Set(seen.map(String))]).toEqual(["sim/small,sim/small", "sim/big,"]);
});

test.each([{ note: "fine" }, { deferred: true }, { score: { outcome: "pass" } }, { receipts: "none" }])(
  "a judge of the user's counts by its score, whatever its metadata holds: %j",
  async (metadata) => {
    const project = await projectWith({ baselines: 12 });
    const verdictAt = async (score) => {
      const assess = ({ run }) => ({ score: run.usage.model === "sim/big" ? 1 : score, metadata });
      const judges = [{ name: "mine", assess }];
      return (await project.run({ candidates: ["sim/small"], steps: ["classify"], judges })).finding.verdict;
    };
    expect([await verdictAt(0), await verdictAt(1)]).toEqual(["not-comparable", "promising"]);
  },
);

test("a judge of the user's asks the suite's judge through the stored answers, and its throw is an error", async () => {
  const project = await projectWith();
  const asking = {
    name: "asks",
    assess: async ({ runJudge }) => ({ score: Number((await runJudge({ prompt: "Fine?" })) === "Yes") }),
  };
  const options = {
    ...EXTRACT,
    confirm: false,
    judge: "sim/judge",
    answers: (prompt) => (prompt === "Fine?" ? "Yes" : undefined),
  };
  const first = await project.run({ ...options, judges: [asking] });
  expect([first.finding.verdict, first.suite.spend.usd.judge]).toEqual(["promising", expect.closeTo(0.03)]);
  expect((await project.run({ ...options, judges: [asking] })).calls).toEqual([]);
  const broken = await project.run({ ...options, judges: [{ name: "odd", assess: () => null.score }] });
  expect(broken.problems[0]).toContain("ended in an error: odd failed");
});

test("an unnamed judge harness is checked once, and judges identical answers once", async () => {
  let asked = 0;
  const judge = createJudgeHarness({
    run: ({ prompt }) => ++asked && JSON.stringify(answer(prompt, { label: "judge" })),
  });
  const { finding } = await (await projectWith()).run({
    candidates: ["sim/wordy"],
    steps: ["reply"],
    judge,
    confirm: false,
  });
  expect([finding.verdict, asked]).toEqual(["promising", 6 * 2 + 2]);
});

test("a recorded model out of reach leaves verdicts uncontrolled", async () => {
  const cheap = simulated({ change: (_prompt, { label }) => (label === "extract" ? { amount: 0 } : undefined) });
  const prices = { ...PRICES, "cheap/small": PRICES["sim/small"] };
  const options = {
    candidates: ["cheap/small"],
    steps: ["classify", "extract"],
    prices,
    runner: modelRouter({ cheap }),
  };
  const { suite } = await (await projectWith()).run(options);
  expect(suite.steps[1].candidates[0]).toMatchObject({ verdict: "not-comparable", uncontrolled: true });
  expect(suite.steps[1].candidates[0].explanation.at(-1)).toMatch(/out of reach.*sim\/big/);
  // No answer of the plan differs from its reference, so it needs no other model.
  expect([suite.workflow.verdict, Object.keys(countBy(cheap.calls, "model"))]).toEqual(["promising", ["cheap/small"]]);
});

test("a plan that fails is offered without the swap to blame", async () => {
  const fields = { extract: { amount: field.ignore() } };
  const { suite } = await (await projectWith()).run({
    candidates: ["sim/sloppy"],
    steps: ["classify", "extract"],
    gate: false,
    fields,
  });
  expect(suite.attempts[0]).toMatchObject({
    verdict: "not-comparable",
    swaps: { classify: "sim/sloppy", extract: "sim/sloppy" },
  });
  expect([suite.workflow.verdict, suite.workflow.swaps]).toEqual(["promising", { classify: "sim/sloppy" }]);
  expect(suite.advice).toContain("extract on sim/sloppy");
});

test("a cheap step that causes more rounds shows as dearer", async () => {
  const script = `${SCRIPT.split("const { kind }")[0]} const { amount } = await agent("Extract " + args.n, { label: "extract", schema: {} });
    for (let round = 1; round <= (amount === args.n ? 3 : 1); round++) await agent("Classify " + round, { label: "classify" });
    return "done";`;
  const { suite } = await (await projectWith({ script })).run({ plan: { extract: "sim/sloppy" } });
  expect(suite.workflow.cost).toMatchObject({
    baseline: expect.closeTo(0.02, 5),
    candidate: expect.closeTo(0.0305, 5),
  });
  expect(suite.advice).toContain("dearer");
});

test("a whole workflow can go on one model", async () => {
  const { suite, problems, bought } = await (await projectWith()).run({ plan: "sim/small" });
  expect([problems, suite.workflow.verdict, bought]).toEqual([[], "promising", { "sim/small": 90 }]);
});

test("a named plan is gated beside a survey", async () => {
  const { problems } = await (await projectWith()).run({
    candidates: ["sim/small", "sim/wordy"],
    steps: ["classify"],
    plan: { extract: "sim/sloppy" },
    fields: { $result: { reply: field.ignore() } },
  });
  expect(problems).toEqual([expect.stringMatching(/whole workflow.*not comparable/)]);
});

test("a workflow that returns nothing proves nothing, and nothing is bought", async () => {
  const { problems, calls } = await (await projectWith({ script: SCRIPT.replace(/return \{.*/, "") })).run({
    plan: "sim/sloppy",
  });
  expect([calls, problems]).toEqual([[], [expect.stringContaining("returns nothing")]]);
});

test("an answer that holds a secret still equals its reference, with or without the variable", async () => {
  const project = await projectWith({
    change: (_prompt, { label }) => (label === "reply" ? "Deploy to acme-billing-prod." : undefined),
  });
  const options = { ...SMALL, steps: ["reply"], confirm: false };
  vi.stubEnv("SONAR_PROJECT_KEY", "acme-billing-prod");
  const first = await project.run(options);
  vi.unstubAllEnvs();
  expect([first.problems, (await project.run(options)).problems, first.bought]).toEqual([[], [], { "sim/small": 30 }]);
});

test("a step that used tools is not sent to a runner without them", async () => {
  const change = (_prompt, { label, onHistory }) =>
    void onHistory(label === "extract" ? [{ role: "tool", kind: "toolCall", text: "a", toolName: "Read" }] : []);
  const { suite, calls } = await (await projectWith({ change })).run({ ...SMALL, confirm: false, answers: () => {} });
  expect(suite.steps[1].candidates[0].explanation).toEqual([
    expect.stringMatching(/used tools \(Read\).*coding agent/),
  ]);
  expect(calls.filter(({ label }) => label === "extract")).toEqual([]);
});

test.each([
  ["an option", { candidate: ["sim/small"] }, /Unrecognized key: "candidate"/],
  ["no candidate", { candidates: [] }, /nothing to try/],
  ["a margin of 0", { ...SMALL, margin: 0 }, /margin.*above 0/],
  ["a glob", { ...SMALL, baselines: "fixtures/none/*.json" }, /No file matches "fixtures\/none/],
  [
    "a step",
    { ...SMALL, steps: ["clasify"] },
    /no baseline has a step "clasify". The steps are: classify, extract, reply/,
  ],
  ["a path", { ...SMALL, fields: { extract: { amuont: field.ignore() } } }, /fields\.extract: .*amuont/],
  ["a family", { ...SMALL, judge: "sim/big" }, /No judge is outside the family of sim\/small/],
  ["a prefix", { ...EXTRACT, candidates: ["sim/small", "smi/small"], route: true }, /Nothing was bought.*"smi\/small"/],
  [
    "a key",
    { ...EXTRACT, candidates: ["anthropic/claude-haiku-4-5"], runner: null },
    /Nothing was bought.*ANTHROPIC_API_KEY/,
  ],
  [
    "a setting",
    { ...EXTRACT, candidates: [{ model: "openai/gpt-5.4-mini", mode: "plan" }], runner: null },
    /Nothing was bought.*\bmode\b/,
  ],
  ["a budget", { ...SMALL, budget: { usd: 0.01 } }, /first round is estimated at \$0\.0.*budget: \{ usd: 0\.0/],
  ["a count", { ...EXTRACT, prices: {}, budget: { calls: 5 } }, /6 calls of unknown price.*budget: \{ calls: 6 \}/],
])(
  "a suite with %s that cannot be meant, reached or paid for is refused by name before any call",
  async (_name, { route, ...options }, message) => {
    const [sim, project] = [simulated(), await projectWith()];
    for (const key of ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY"])
      vi.stubEnv(key, undefined);
    await expect(project.run({ runner: route ? modelRouter({ sim }) : sim, ...options })).rejects.toThrow(message);
    expect(sim.calls).toEqual([]);
  },
);

test("a runner with no id is refused before any call, and the id in the message keeps its stored answers", async () => {
  const [project, { id: _, ...unnamed }] = [await projectWith({ baselines: 1 }), simulated()];
  const options = { ...EXTRACT, trials: 1, confirm: false };
  // This is the id under which 0.1.0 stored the answers of a runner that had none.
  const source = String(unnamed.run).replace(/\s+|__vite_ssr_import_\d+__/g, "");
  await project.run({ ...options, runner: simulated({ id: `custom-${sha256(source).slice(0, 8)}` }) });

  const message = await project.run({ ...options, runner: unnamed }).catch(String);
  const [, id] = /Nothing was bought.*Add id: "(.*?)"/.exec(message);
  const { suite } = await project.run({ ...options, runner: { ...unnamed, id } });
  expect([unnamed.calls, suite.spend.reused]).toEqual([[], 1]);
  await expect(project.run({ ...options, runner: modelRouter({ sim: unnamed }) })).rejects.toThrow(id);
});

test("the budget holds when calls cost far more than their estimate", async () => {
  const runner = simulated({ delayMs: 2, change: (_prompt, { onUsage }) => void onUsage({ ...USAGE, cost: 0.3 }) });
  const { suite, problems } = await (await projectWith()).run({ ...SMALL, budget: { usd: 2 }, runner });
  expect([suite.spend.calls, problems.join()]).toEqual([6, expect.stringContaining("The budget of $2 is used up")]);
});

test("a tight budget goes to the dearest step, stops between rounds and names the rest, and a second run buys nothing", async () => {
  const dear = (_prompt, { label, onUsage }) =>
    void (label === "extract" && onUsage({ ...USAGE, input: 1900, total: 2000 }));
  const project = await projectWith({ baselines: 40, change: dear });
  const options = { candidates: ["sim/small"], steps: ["classify", "extract"], gate: false, confirm: false };
  const { suite, problems } = await project.run({ ...options, budget: { usd: 0.1 } });
  expect([problems, suite.steps[1].candidates[0].verdict]).toEqual([[], "comparable"]);
  expect(suite.steps[0].candidates[0]).toMatchObject({
    inputs: 16,
    cause: { kind: "budget", usd: expect.closeTo(0.014, 3) },
  });
  expect((await project.run({ ...options, budget: { usd: 0.1 } })).calls).toEqual([]);
  expect((await project.run({ ...options, budget: { usd: 0.2 } })).bought).toEqual({ "sim/small": 24 });
});

test("an unpriced call counts against the budget at its recorded call's cost", async () => {
  const { finding } = await (await projectWith({ baselines: 40 })).run({
    ...EXTRACT,
    candidates: ["sim/unpriced"],
    budget: { usd: 0.2 },
  });
  expect(finding).toMatchObject({ inputs: 16, cause: { kind: "budget" } });
});

test.each([
  [true, [expect.stringMatching(/could not be confirmed.*budget/)]],
  ["regressions", []],
])("under the gate %j, a confirmation that does not fit the budget has the problems %j", async (gate, expected) => {
  const answers = (prompt, { label }) => (label === "extract" ? { amount: numberIn(prompt) * 10 + 1 } : undefined);
  const fields = { extract: { amount: field.number({ tolerance: 1 }) } };
  const { suite, problems } = await (await projectWith()).run({
    ...EXTRACT,
    fields,
    answers,
    gate,
    budget: { usd: 0.05 },
  });
  expect([suite.steps[0].candidates[0].verdict, suite.workflow, problems]).toEqual(["promising", null, expected]);
  expect(suite.unconfirmed.kind).toBe("budget");
  expect(suite.advice).not.toMatch(/^Move/);
});

test("a refused key stops its provider", async () => {
  const answers = () => Promise.reject(new WorkflowError("The key was refused.", "AUTH_REQUIRED"));
  const { calls, problems } = await (await projectWith()).run({ ...SMALL, gate: false, answers });
  expect([calls.length, problems]).toEqual([
    1,
    [expect.stringContaining("18 trials ended in an error: The key was refused.")],
  ]);
});

test("a dry run calls nothing, and the run then costs between its least and its most", async () => {
  const project = await projectWith({ baselines: 12 });
  const options = { ...SURVEY, budget: { usd: 500 } };
  const dry = await project.run({ ...options, dryRun: true });
  const steps = await project.run({ ...options, dryRun: true, confirm: false });
  const { suite } = await project.run(options);
  expect([dry.calls, totalUsd(dry.suite.estimate.least)]).toEqual([[], expect.closeTo(3 * 8 * 0.0035, 5)]);
  for (const role of ["candidates", "judge", "control"])
    expect(dry.suite.estimate.usd[role]).toBeGreaterThan(suite.spend.usd[role]);
  expect(totalUsd(steps.suite.estimate)).toBeLessThan(totalUsd(dry.suite.estimate));
  expect((await project.run({ ...options, dryRun: true })).suite.estimate.calls).toBe(0);
});

test.each([
  [8, {}],
  [60, {}],
  [60, { trials: 2 }],
  [60, { earlyStop: false }],
  [60, { margin: 0.06 }],
])(
  "with %i baselines and %j, a dry run foretells the calls of a candidate that never fails",
  async (baselines, more) => {
    const project = await projectWith({ baselines });
    const options = { candidates: ["sim/small"], steps: ["extract"], confirm: false, ...more };
    const { faultless } = (await project.run({ ...options, dryRun: true })).suite.estimate;
    const { spend } = (await project.run(options)).suite;
    expect(Math.abs(faultless.calls - spend.calls)).toBeLessThanOrEqual(3);
  },
);

test("a dry run names what is out of reach", async () => {
  const { suite } = await (await projectWith()).run({
    candidates: ["sim/small", "nope/x"],
    runner: modelRouter({ sim: simulated() }),
    dryRun: true,
  });
  expect(suite.notes.join("\n")).toMatch(
    /A real run would be refused\. .*No runner serves "nope\/x"[\s\S]*reply on sim\/small: .*no judge is set/,
  );
});

test("a candidate that never gives some outcome is rejected without waiting for its mean to be decided", async () => {
  const change = (prompt, { model }) => ({ ok: model === "sim/small" || numberIn(prompt) % 12 !== 0 });
  const project = await projectWith({ baselines: 200, script: oneStep(shape({ ok: { type: "boolean" } })), change });
  const { finding, bought } = await project.run({ candidates: ["sim/small"], confirm: false });
  expect(finding).toMatchObject({ verdict: "not-comparable", cause: { kind: "rare-outcome", outcome: "ok: false" } });
  expect(bought["sim/small"]).toBeLessThan(65);
});

test("a step of unknown cost hides the saving of the whole run, and the advice gives that of the swapped steps", async () => {
  const script = `${META} await agent("Reply " + args.n, { label: "reply", model: "sim/unpriced" });
return agent("Extract " + args.n, { label: "extract", schema: { type: "object" } });`;
  const { suite } = await (await projectWith({ script })).run({ candidates: ["sim/small"], steps: ["extract"] });
  expect(suite.advice).toContain("is unknown. Step by step, the swaps hold and save $9.00 per 1,000 runs.");
});
