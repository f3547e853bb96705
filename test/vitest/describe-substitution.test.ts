import { expect, test } from "vitest";
import { SCRIPT } from "../simulated.js";
import { countBy, findings, triageProject, verdicts } from "./triage-project.js";

const SURVEY = 'candidates: ["sim/small", "sim/sloppy", "sim/wordy"], judge: "sim/judge"';

test("a survey gives each step's verdicts, confirms the cheapest plan, and is free the second time", async () => {
  const project = await triageProject(SURVEY);
  const { code, suite, report, output, calls } = await project.vitest();

  expect([code, report.complete, suite.gate.on]).toEqual([0, true, false]);
  expect(Object.entries(verdicts(suite)).filter(([, verdict]) => verdict !== "comparable")).toEqual([
    ["extract sim/sloppy", "not-comparable"],
    ["reply sim/sloppy", "not-comparable"],
  ]);
  expect(suite.steps[1].candidates[1]).toMatchObject({ trials: { fail: 6, skipped: 24 }, control: { pass: 6 } });
  expect(suite.steps[0].candidates[0].cost).toMatchObject({
    baseline: expect.closeTo(0.01),
    candidate: expect.closeTo(0.001),
  });
  expect(suite.workflow).toMatchObject({
    verdict: "comparable",
    swaps: { classify: "sim/sloppy", extract: "sim/small", reply: "sim/small" },
  });
  expect(suite.workflow.cost).toMatchObject({ baseline: expect.closeTo(0.03), candidate: expect.closeTo(0.0025) });
  expect(countBy(calls, "model")).toEqual({
    "sim/small": 90,
    "sim/wordy": 90,
    "sim/sloppy": 42,
    "sim/big": 12,
    "sim/judge": 72,
  });
  expect(suite.spend).toMatchObject({
    calls: 306,
    usd: { candidates: expect.closeTo(0.291), judge: expect.closeTo(0.36), control: expect.closeTo(0.12) },
  });
  expect(output).toContain("amount: 10 → 1, in ticket-1 and 5 more");
  expect(
    Math.max(
      ...output
        .slice(output.indexOf("triage · 6"))
        .split("\n")
        .map((line) => line.length),
    ),
  ).toBeLessThanOrEqual(80);

  project.set(
    `${SURVEY}, budget: { usd: 0 }, runner: { ...simulated({ log }), profile: () => ({ id: "simulated", tools: false, problem: { kind: "no-key", message: "No key." } }) }`,
  );
  for (const mode of ["auto", "strict"]) {
    const again = await project.vitest(undefined, { VITEST_EVALS_REPLAY_MODE: mode });
    expect([again.code, again.calls, again.suite.spend.reused]).toEqual([0, [], 306]);
    expect(findings(again.report)).toEqual(findings(report));
  }
});

test("only what changed is bought again", async () => {
  const base = 'candidates: ["sim/wordy"], judge: "sim/judge", confirm: false';
  const project = await triageProject(`${base}, trials: 5`, { baselines: 2 });
  const bought = async (options) => {
    project.set(`${base}, ${options}`);
    return countBy((await project.vitest()).calls, "model");
  };
  expect(await bought("trials: 5")).toEqual({ "sim/wordy": 30, "sim/judge": 20 });
  expect(await bought("trials: 8")).toEqual({ "sim/wordy": 18, "sim/judge": 12 });
  expect(await bought("trials: 8, fields: { extract: { amount: field.ignore() } }")).toEqual({});
  expect(await bought('trials: 5, rubric: "Be strict."')).toEqual({ "sim/judge": 20 });
  expect(await bought('trials: 1, runner: simulated({ log, id: "another" })')).toEqual({
    "sim/wordy": 6,
    "sim/judge": 4,
  });
});

test("strict replay names a missing answer, and buys nothing", async () => {
  const project = await triageProject('candidates: ["sim/small"], steps: ["extract"]');
  const { code, calls, report } = await project.vitest(undefined, { VITEST_EVALS_REPLAY_MODE: "strict" });
  expect([code, calls]).toEqual([1, []]);
  expect(report.problems.join()).toContain('No stored candidate answer for "extract" on sim/small, trial 1');
});

test("one candidate is a claim, and fails the run in the exit code and in JUnit", async () => {
  const project = await triageProject('candidates: ["sim/sloppy"], steps: ["classify", "extract"]');
  const { code, report } = await project.vitest(["run", "evals/", "--reporter=junit", "--outputFile=junit.xml"]);
  expect([code, report.problems]).toEqual([1, [expect.stringContaining("extract on sim/sloppy is not comparable")]]);
  expect(project.read("junit.xml")).toMatch(/verdict: extract on sim\/sloppy"[^>]*>\s*<failure/);
  expect((await project.cli(["report"])).code).toBe(1);
});

test("without a judge, free text is unscored and the verdict says what to do", async () => {
  const { code, suite } = await (await triageProject('candidates: ["sim/wordy"], steps: ["reply"]')).vitest();
  expect([code, suite.workflow]).toEqual([1, null]);
  expect(suite.steps[0].candidates[0]).toMatchObject({
    verdict: "inconclusive",
    trials: { unscored: 30 },
    explanation: [expect.stringContaining("set judge")],
  });
});

test.each([
  ["no usable verdict", '{ verdict: "maybe" }'],
  ["a verdict that follows the order", '{ reason: "It came first.", verdict: "A_is_worse" }'],
])("a judge that gives %s leaves trials unscored, and the verdict says what to do", async (_name, reply) => {
  const runner = `simulated({ change: (_, { label }) => (label === "judge" ? ${reply} : undefined) })`;
  const options = `candidates: ["sim/wordy"], steps: ["reply"], judge: "sim/judge", runner: ${runner}`;
  const { code, suite } = await (await triageProject(options)).vitest();
  expect([code, suite.steps[0].candidates[0]]).toMatchObject([
    1,
    { verdict: "inconclusive", trials: { unscored: 30 }, explanation: [expect.stringContaining("a stronger judge")] },
  ]);
});

test("a field on which the control fails too gets a ready-made override", async () => {
  const noisy = "runner: simulated({ change: () => ({ amount: Math.random() }) })";
  const { suite } = await (await triageProject(`candidates: ["sim/small"], steps: ["extract"], ${noisy}`)).vitest();
  expect(suite.steps[0].candidates[0].verdict).toBe("inconclusive");
  expect(suite.steps[0].candidates[0].explanation[0]).toContain("fields: { extract: { amount: field.ignore() } }");
});

test("a recorded model out of reach leaves verdicts uncontrolled, and the plan unconfirmed", async () => {
  const runner =
    'runner: evals.modelRouter({ cheap: simulated({ log, change: (_, { label }) => label === "extract" ? { amount: 0 } : undefined }) })';
  const { suite, calls } = await (
    await triageProject(
      `candidates: ["cheap/small"], prices: { ...PRICES, "cheap/small": PRICES["sim/small"] }, ${runner}`,
    )
  ).vitest();
  expect(suite.steps[1].candidates[0]).toMatchObject({ verdict: "not-comparable", uncontrolled: true });
  expect([suite.workflow, suite.notes]).toEqual([null, [expect.stringMatching(/not rerun.*out of reach.*sim\/big/)]]);
  expect(Object.keys(countBy(calls, "model"))).toEqual(["cheap/small"]);
});

test("a plan that fails is offered without the swap to blame", async () => {
  const project = await triageProject(
    'candidates: ["sim/sloppy"], steps: ["classify", "extract"], gate: false, fields: { extract: { amount: field.ignore() } }',
  );
  const { suite } = await project.vitest();
  expect(suite.attempts[0]).toMatchObject({
    verdict: "not-comparable",
    swaps: { classify: "sim/sloppy", extract: "sim/sloppy" },
  });
  expect([suite.workflow.verdict, suite.workflow.swaps]).toEqual(["comparable", { classify: "sim/sloppy" }]);
  expect(suite.advice).toContain("Moving extract to sim/sloppy as well breaks the outcome.");
});

test("a cheap step that causes more rounds shows as dearer", async () => {
  const script = `${SCRIPT.split("const { kind }")[0]} const { amount } = await agent("Extract " + args.n, { label: "extract", schema: {} });
    for (let round = 1; round <= (amount === args.n ? 3 : 1); round++) await agent("Classify " + round, { label: "classify" });
    return "done";`;
  const { suite } = await (await triageProject('plan: { extract: "sim/sloppy" }', { script })).vitest();
  expect(suite.workflow.cost).toMatchObject({ baseline: expect.closeTo(0.02), candidate: expect.closeTo(0.0305) });
  expect(suite.advice).toContain("makes the whole run dearer");
});

test("a whole workflow can go on one model", async () => {
  const { code, suite, calls } = await (await triageProject('plan: "sim/small"')).vitest();
  expect([code, suite.workflow.verdict, countBy(calls, "model")]).toEqual([0, "comparable", { "sim/small": 90 }]);
});

test("a named plan is gated beside a survey", async () => {
  const project = await triageProject(
    'candidates: ["sim/small", "sim/wordy"], steps: ["classify"], plan: { extract: "sim/sloppy" }, fields: { $result: { reply: field.ignore() } }',
  );
  const { code, report } = await project.vitest();
  expect([code, report.problems]).toEqual([1, [expect.stringMatching(/whole workflow.*not comparable/)]]);
});

test("a dry run lists the estimate and what is out of reach, and calls nothing", async () => {
  const project = await triageProject(
    'candidates: ["sim/small", "nope/x"], runner: evals.modelRouter({ sim: simulated({ log }) })',
  );
  const { code, calls, output, suite } = await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect([code, calls, suite.estimate.usd]).toEqual([
    0,
    [],
    { candidates: expect.closeTo(0.09), judge: 0, control: expect.closeTo(0.9) },
  ]);
  expect(output).toMatch(/classify: 6 cases × 5 trials[\s\S]*No runner serves "nope\/x"/);
});
