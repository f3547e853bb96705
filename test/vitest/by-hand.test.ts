import { expect, test } from "vitest";
import { countBy, verdicts } from "../study/project.js";
import { HEAD, triageProject } from "./triage-project.js";

const suiteOf = ({ judges, inputs, body = "await run(input)", threshold = null }) => `${HEAD}
const harness = evals.substitutionHarness({ runner: simulated({ log }), prices: PRICES });
describeEval("by hand", { harness, judges: [${judges}], judgeThreshold: ${threshold} }, (it) => {
  for (const one of ${inputs}) for (let n = 1; n <= 6; n++) for (let trial = 1; trial <= 5; trial++) {
    const input = { baseline: "fixtures/triage/ticket-" + n + ".json", trial, ...one };
    it.concurrent(JSON.stringify(input), async ({ run, expect }) => { ${body}; });
  }
});`;

async function runSuite(suite) {
  const project = await triageProject();
  project.write({ "evals/hand.eval.ts": typeof suite === "string" ? suite : suiteOf(suite) });
  return { project, ...(await project.vitest()) };
}

test("a suite put together by hand gets the same table, from the same stored answers", async () => {
  const inputs =
    '["extract", "reply"].flatMap((target) => ["sim/wordy", "sim/sloppy", undefined].map((model) => ({ target, model })))';
  const { code, suite, project } = await runSuite({
    judges: 'evals.comparable({ judge: "sim/judge", families: FAMILIES })',
    inputs,
  });
  project.set(
    'candidates: ["sim/wordy", "sim/sloppy"], steps: ["extract", "reply"], judge: "sim/judge", trials: 5, confirm: false',
  );
  const declared = await project.vitest(["run", "evals/triage.eval.ts"]);
  const table = ({ steps }) =>
    steps.map(({ candidates }) => candidates.map(({ verdict, trials, gap, cost }) => ({ verdict, trials, gap, cost })));
  expect([code, table(suite), declared.calls.filter(({ label }) => label !== "judge")]).toEqual([
    0,
    table(declared.suite),
    [],
  ]);
  expect(verdicts(suite)).toMatchObject({ "reply sim/wordy": "promising", "reply sim/sloppy": "not-comparable" });
});

test("a scorer's failure shows the field, both values and the baseline", async () => {
  const { code, output, suite } = await runSuite({
    judges: "evals.fieldScorer()",
    inputs: '[{ target: "extract", model: "sim/sloppy" }]',
    threshold: 1,
  });
  expect([code, suite.steps[0].candidates[0].uncontrolled]).toEqual([1, true]);
  expect(output).toContain("amount: 10 → 1, in ticket-1");
});

test("a failed assertion, or no scorer at all, is never comparable", async () => {
  const inputs = '[{ target: "classify", model: "sim/small" }, { target: "extract", model: "sim/small" }]';
  const body =
    'const result = await run(input); if (one.target === "classify") { await expect(result).toSatisfyJudge(evals.fieldScorer()); expect(result.output.kind).toBe("other") }';
  const { suite } = await runSuite({ judges: "", inputs, body });
  expect(verdicts(suite)).toEqual({ "classify sim/small": "not-comparable", "extract sim/small": "inconclusive" });
});

test("propagation by hand scores the workflow's result, and drift only adds a note", async () => {
  const judges =
    'evals.comparable({ fields: { reply: field.ignore() } }), evals.driftTripwire({ embed: (text) => text.includes("Many") ? [1, 0] : [0, 1] })';
  const { code, suite } = await runSuite({
    judges,
    inputs: '[{ target: "reply", model: "sim/wordy", mode: "propagation" }]',
    threshold: 1,
  });
  expect([code, suite.workflow]).toMatchObject([
    0,
    { verdict: "promising", swaps: { reply: "sim/wordy" }, cost: { candidate: expect.closeTo(0.022) } },
  ]);
  expect(suite.workflow.explanation).toContainEqual(expect.stringContaining("drift: similarity 0.00"));
});

test("scorers, judge harnesses and workflowHarness work in a user's own tests", async () => {
  const { code, output, calls } = await runSuite(`${HEAD}
import { createHarness, createJudgeHarness, spansByKind } from "vitest-evals";
import { answer } from "../simulated.js";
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
});`);
  expect([code, output]).toEqual([0, expect.stringContaining("4 passed")]);
  expect(countBy(calls, "label")).toEqual({ classify: 1, extract: 1, reply: 1 });
});

test("a report of AgentPrism's own isolation is scored and folded, with no call", async () => {
  const { code, suite, calls } = await runSuite(`${HEAD}
const baseline = await evals.loadBaseline("fixtures/triage/ticket-1.json");
const row = { liveIndex: 1, recordedIndex: 1, kind: "agent", mode: "live-target", hashMatched: true, overrideModel: "sim/small", liveResult: { amount: 10 } };
const report = { baselineRunId: baseline.id, isolationRunId: "i", targets: [{ recordedIndex: 1 }], calls: [row], divergence: { kind: "ambiguous-path" } };
describeEval("reported", { harness: evals.substitutionHarness({ runner: simulated({ log }) }), judges: [evals.comparable()] }, (it) => {
  for (const trial of [1, 2, 3]) it("extract " + trial, ({ run }) => run({ baseline, target: "extract", report, trial }));
  it("again", ({ run }) => run({ baseline, target: "extract", report: { ...report, isolationRunId: "j" } }));
});
describeEval("contradicted", { harness: evals.substitutionHarness() }, (it) => {
  it("is refused", ({ run, expect }) => expect(run({ baseline, target: "extract", report, model: "sim/x" })).rejects.toThrow("not sim/x"));
});`);
  expect([code, calls, verdicts(suite)]).toEqual([0, [], { "extract sim/small": "comparable" }]);
  expect(suite.steps[0].candidates[0].trials.pass).toBe(2);
});

test("a test that fails only because a missing score was averaged in is not held against the candidate", async () => {
  const { suite } = await runSuite({
    judges: 'evals.fieldScorer(), evals.referenceJudge({ judge: "sim/judge", families: FAMILIES })',
    inputs: '[{ target: "reply", model: "sim/wordy" }]',
    threshold: 1,
  });
  expect(suite.steps[0].candidates[0]).toMatchObject({
    verdict: "inconclusive",
    explanation: [expect.stringMatching(/^30 trials unscored: .*Use comparable\(\), or judgeThreshold: null$/)],
  });
});

test("a plan is blamed only for a swap that was tried with the one on offer", async () => {
  const { suite } = await runSuite({
    judges: "evals.fieldScorer({ fields: { reply: field.ignore() } })",
    inputs:
      '[{ target: "classify", model: "sim/small" }, { target: "extract", model: "sim/sloppy" }].map((one) => ({ ...one, mode: "propagation" }))',
  });
  expect(suite.advice).toMatch(/^Promising, but not proven: classify on sim\/small, .*more runs to prove it\.$/);
});

test("a dry run that skips every eval says so", async () => {
  const project = await triageProject();
  project.write({ "evals/hand.eval.ts": suiteOf({ judges: "", inputs: '[{ target: "reply" }]' }) });
  const { code, report } = await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect([code, report.problems]).toEqual([1, [expect.stringContaining("a dry run skips")]]);
});

test("a control that another judge scored is not used", async () => {
  const judges = 'evals.comparable({ judge: ["sim/big", "sim/judge"], families: FAMILIES })';
  const inputs = '[{ target: "reply", model: "sim/sloppy" }, { target: "reply" }]';
  const source = suiteOf({ judges, inputs }).replace(
    "prices: PRICES",
    'prices: PRICES, models: { "sim/big": "sim/wordy" }',
  );
  const [finding] = (await runSuite(source)).suite.steps[0].candidates;
  expect([finding.uncontrolled, finding.explanation]).toEqual([
    true,
    expect.arrayContaining([expect.stringContaining("under the same judge")]),
  ]);
});

test("a harness is known by its run, under any name", async () => {
  const source = suiteOf({ judges: "evals.comparable()", inputs: '[{ target: "extract", model: "sim/sloppy" }]' });
  const { suite } = await runSuite(source.replace("{ harness,", '{ harness: { ...harness, name: "x" },'));
  expect(verdicts(suite)).toEqual({ "extract sim/sloppy": "not-comparable" });
});
