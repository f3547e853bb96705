import { beforeAll, expect, test } from "vitest";
import { countBy, projectWith, verdicts } from "../study/project.js";
import { together, triageProject } from "./triage-project.js";

function suiteOf({ judges = "", inputs, body = "await run(input)", threshold = null, options = "", harness = "ours" }) {
  return `const ours = evals.substitutionHarness({ runner: simulated(), prices: PRICES, ${options} });
describeEval(name, { harness: ${harness}, judges: [${judges}], judgeThreshold: ${threshold} }, (it) => {
  for (const one of ${inputs}) for (let n = 1; n <= 6; n++) for (let trial = 1; trial <= 5; trial++) {
    const input = { baseline: "fixtures/triage/ticket-" + n + ".json", trial, ...one };
    it.concurrent(JSON.stringify(input), async ({ run, expect }) => { ${body}; });
  }
});`;
}

const OWN_TESTS = `const { createHarness, createJudgeHarness, spansByKind } = await import("vitest-evals");
const { answer } = await import("../simulated.js");
const { comparable, fieldScorer, referenceJudge, trajectory, expectation, expectations, workflowHarness } = evals;
const judgeHarness = createJudgeHarness({ run: ({ prompt }) => JSON.stringify(answer(prompt, { label: "judge" })) });
const prose = createJudgeHarness({ run: () => "They are equivalent." });
const echo = createHarness({ name: "echo", run: ({ input }) => ({ output: input.say, messages: [{ role: "user", content: "Say it" }] }) });

describeEval("any harness", { harness: echo, judgeHarness }, (it) => {
  it("is scored against expected", async ({ run, expect, task }) => {
    await expect(await run({ say: { ids: ["b", "a"] }, expected: { ids: ["a", "b"] } })).toSatisfyJudge(fieldScorer());
    await expect(await run({ say: "Many thanks" })).toSatisfyJudge(comparable(), { expected: "Thank you" });
    await expect(await run({ say: "Go away now" })).not.toSatisfyJudge(referenceJudge({ judge: judgeHarness }), { expected: "Thank you" });
    await expect(await run({ say: "Many thanks" })).not.toSatisfyJudge(referenceJudge({ judge: prose }), { expected: "Thank you" });
    expect(task.meta.eval.scores[0]).toMatchObject({ score: null, metadata: { outcome: "unscored" } });
  });
});

describeEval("workflow", { harness: workflowHarness({ runner: simulated({ log }), prices: PRICES }) }, (it) => {
  it("replays a baseline", async ({ run, expect }) => {
    const result = await run({ baseline: "fixtures/triage/ticket-2.json" });
    expect([result.output.amount, spansByKind(result, "agent").map(({ name }) => name)]).toEqual([20, ["classify", "extract", "reply"]]);
    await expect(result).toSatisfyJudge(expectations([expectation.noToolCalls(), expectation.finalJsonMatches({ kind: "billing" })]));
  });
  it("runs a script, and pays once", async ({ run, expect }) => {
    await run({ script: SCRIPT, args: { n: 7 }, trial: 1 });
    const result = await run({ script: SCRIPT, args: { n: 7 }, trial: 1 });
    expect([result.output.amount, trajectory(result).count("extract")]).toEqual([70, 1]);
    expect(result.usage.metadata.cost).toBeCloseTo(0.03);
  });
  it("ends a script that never settles", async ({ run, expect }) => {
    await expect(run({ script: SCRIPT.replace("return {", "await new Promise(() => {}); return {"), args: { n: 7 }, trial: 1 })).rejects.toThrow("never settles");
  });
});`;

const REPORTED = `const baseline = await evals.loadBaseline("fixtures/triage/ticket-1.json");
const row = { liveIndex: 1, recordedIndex: 1, kind: "agent", mode: "live-target", hashMatched: true, overrideModel: "sim/small", liveResult: { amount: 10 } };
const report = { baselineRunId: baseline.id, isolationRunId: "i", targets: [{ recordedIndex: 1 }], calls: [row], divergence: { kind: "ambiguous-path" } };
describeEval("reported", { harness: evals.substitutionHarness({ runner: simulated({ log, id: "unused" }) }), judges: [evals.comparable()] }, (it) => {
  for (const trial of [1, 2, 3]) it("extract " + trial, ({ run }) => run({ baseline, target: "extract", report, trial }));
  it("again", ({ run }) => run({ baseline, target: "extract", report: { ...report, isolationRunId: "j" } }));
});
describeEval("contradicted", { harness: evals.substitutionHarness() }, (it) => {
  it("is refused", ({ run, expect }) => expect(run({ baseline, target: "extract", report, model: "sim/x" })).rejects.toThrow("not sim/x"));
});`;

const MOVED = `const harness = evals.substitutionHarness({ runner: simulated(), prices: PRICES });
const baselines = [];
for (let n = 1; n <= 12; n++)
  baselines.push(await evals.recordBaseline(n > 6 ? SCRIPT.replace("sim/big", "sim/wordy") : SCRIPT, { runner: simulated(), args: { n } }));
describeEval(name, { harness, judges: [evals.fieldScorer()] }, (it) => {
  for (const baseline of baselines) for (let trial = 1; trial <= 5; trial++)
    it(baseline.id + trial, ({ run }) => run({ baseline, trial, target: "classify", model: "sim/small" }));
});`;

const GREEN = {
  table: suiteOf({
    judges: 'evals.comparable({ judge: "sim/judge", families: FAMILIES })',
    inputs:
      '["extract", "reply"].flatMap((target) => ["sim/wordy", "sim/sloppy", undefined].map((model) => ({ target, model })))',
  }),
  propagation: suiteOf({
    judges:
      'evals.comparable({ fields: { reply: field.ignore() } }), evals.driftTripwire({ embed: (text) => text.includes("Many") ? [1, 0] : [0, 1] })',
    inputs: '[{ target: "reply", model: "sim/wordy", mode: "propagation" }]',
    threshold: 1,
  }),
  own: OWN_TESTS,
  reported: REPORTED,
};

const RED = {
  crashed: `const harness = evals.workflowHarness({ runner: simulated(), script: SCRIPT.replace("return {", "null.boom; return {") });
    describeEval(name, { harness }, (it) => it("runs", ({ run }) => run({ args: { n: 1 } })));`,
  "wrong field": suiteOf({
    judges: "evals.fieldScorer()",
    inputs: '[{ target: "extract", model: "sim/sloppy" }]',
    threshold: 1,
  }),
  asserted: suiteOf({
    inputs: '[{ target: "classify", model: "sim/small" }, { target: "extract", model: "sim/small" }]',
    body: 'const result = await run(input); if (one.target === "classify") { await expect(result).toSatisfyJudge(evals.fieldScorer()); expect(result.output.kind).toBe("other") }',
  }),
  averaged: suiteOf({
    judges: 'evals.fieldScorer(), evals.referenceJudge({ judge: "sim/judge", families: FAMILIES })',
    inputs: '[{ target: "reply", model: "sim/wordy" }]',
    threshold: 1,
  }),
  plans: suiteOf({
    judges: "evals.fieldScorer({ fields: { reply: field.ignore() } })",
    inputs:
      '[{ target: "classify", model: "sim/small" }, { target: "extract", model: "sim/sloppy" }].map((one) => ({ ...one, mode: "propagation" }))',
  }),
  "two judges": suiteOf({
    judges: 'evals.comparable({ judge: ["sim/big", "sim/judge"], families: FAMILIES })',
    inputs: '[{ target: "reply", model: "sim/sloppy" }, { target: "reply" }]',
    options: 'models: { "sim/big": "sim/wordy" }',
  }),
  renamed: suiteOf({
    judges: "evals.comparable()",
    inputs: '[{ target: "extract", model: "sim/sloppy" }]',
    harness: '{ ...ours, name: "x" }',
  }),
};

async function runSuites(sources, env) {
  const project = await triageProject();
  project.write({ "evals/hand.eval.ts": together(sources) });
  return { root: project.root, ...(await project.vitest(undefined, env)) };
}

const [green, red] = [{}, {}];
beforeAll(async () => {
  Object.assign(green, await runSuites(GREEN));
  Object.assign(red, await runSuites(RED));
});
const suite = (name) => [...green.report.suites, ...red.report.suites].find((one) => one.name === name);
const finding = (name) => suite(name).steps[0].candidates[0];

test("the tests of a suite by hand decide whether the run passes", () => {
  expect([green.code, green.report.problems, red.code]).toEqual([0, [], 1]);
});

test("by hand too, a call that today's script no longer makes saves nothing", async () => {
  const [{ plan, runCost }] = (await runSuites({ moved: MOVED })).report.suites;
  expect(plan.swaps.map(({ step }) => step)).toEqual(["classify (sim/wordy)"]);
  expect([runCost, plan.cost.delta]).toEqual([expect.closeTo(0.006, 6), expect.closeTo(-0.001, 6)]);
});

test("a suite put together by hand gets the same table, from the same stored answers", async () => {
  const declared = await (await projectWith({ baselines: 0, root: green.root })).run({
    candidates: ["sim/wordy", "sim/sloppy"],
    steps: ["extract", "reply"],
    judge: "sim/judge",
    trials: 5,
    confirm: false,
  });
  const table = ({ steps }) =>
    steps.map(({ candidates }) => candidates.map(({ verdict, trials, gap, cost }) => ({ verdict, trials, gap, cost })));
  expect(table(suite("table"))).toEqual(table(declared.suite));
  expect(declared.calls.filter(({ label }) => label !== "judge")).toEqual([]);
  expect(verdicts(suite("table"))).toMatchObject({
    "reply sim/wordy": "promising",
    "reply sim/sloppy": "not-comparable",
  });
});

test("a workflow that crashes fails its test, and leaves the report complete", () => {
  expect([red.report.complete, red.report.problems[0]]).toEqual([true, expect.stringMatching(/^crashed .*boom/)]);
});

test("a scorer's failure shows the field, both values and the baseline", () => {
  expect(finding("wrong field").uncontrolled).toBe(true);
  expect(red.report.problems[1]).toMatch(/^wrong field .*ticket-1.*amount: 10 → 1/s);
});

test("a failed assertion, or no scorer at all, is never comparable", () => {
  expect(verdicts(suite("asserted"))).toEqual({
    "classify sim/small": "not-comparable",
    "extract sim/small": "inconclusive",
  });
});

test("propagation by hand scores the workflow's result, and drift only adds a note", () => {
  const { workflow } = suite("propagation");
  expect(workflow).toMatchObject({
    verdict: "promising",
    swaps: { reply: "sim/wordy" },
    cost: { candidate: expect.closeTo(0.022) },
  });
  expect(workflow.explanation).toContainEqual(expect.stringContaining("drift: similarity 0.00"));
});

test("scorers, judge harnesses and workflowHarness work in a user's own tests", () => {
  expect(green.output).toMatch(/Tests +219 passed \(219\)/);
  expect(countBy(green.calls, "label")).toEqual({ classify: 1, extract: 1, reply: 1 });
});

test("a report of AgentPrism's own isolation is scored and folded with no call, and each of its runs counts once", () => {
  expect(finding("reported")).toMatchObject({
    model: "sim/small",
    verdict: "inconclusive",
    trials: { pass: 2, fail: 0 },
  });
  expect(suite("reported").spend.calls).toBe(0);
});

test("a test that fails only because a missing score was averaged in is not held against the candidate", () => {
  expect(finding("averaged")).toMatchObject({
    verdict: "inconclusive",
    cause: { kind: "unscored" },
    trials: { unscored: 30 },
  });
  expect(finding("averaged").explanation[0]).toContain("Use comparable(), or judgeThreshold: null");
});

test("a plan is blamed only for a swap that was tried with the one on offer", () => {
  const { workflow, attempts, advice } = suite("plans");
  expect([workflow.verdict, workflow.swaps, attempts[0].verdict]).toEqual([
    "promising",
    { classify: "sim/small" },
    "not-comparable",
  ]);
  expect(advice).not.toContain("extract");
});

test("a control that another judge scored is not used", () => {
  expect(finding("two judges").uncontrolled).toBe(true);
  expect(finding("two judges").explanation).toContainEqual(expect.stringContaining("under the same judge"));
});

test("a harness is known by its run, under any name", () => {
  expect(verdicts(suite("renamed"))).toEqual({ "extract sim/sloppy": "not-comparable" });
});

test("a dry run that skips every eval says so", async () => {
  const { code, report } = await runSuites({ renamed: RED.renamed }, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect([code, report.problems]).toEqual([1, [expect.stringContaining("a dry run skips")]]);
});
