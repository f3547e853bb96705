import { expect, test } from "vitest";
import { generator } from "../random.js";
import { PRICES, simulated, USAGE } from "../simulated.js";
import { META, numberIn, oneStep, projectWith, shape, verdicts } from "./project.js";

const SMALL = { candidates: ["sim/small"], confirm: false };
const ID = shape({ id: { type: "string" } });
const isSmall = ({ model }) => model === "sim/small";

/** No review could excuse it. */
const OFF_SCHEMA = { id: 0 };
const rightId = (prompt) => ({ id: `id-${numberIn(prompt)}` });

/** One step whose right answer is an id. `wrong` says where a model gives `other`. */
async function idProject(baselines, other = { id: "none" }) {
  const project = await projectWith({ baselines, script: oneStep(ID), change: rightId });
  const answering = (wrong) => (prompt, options) => (wrong(numberIn(prompt), options) ? other : rightId(prompt));
  return (wrong, options) => project.run({ ...SMALL, answers: answering(wrong), ...options });
}

test.each([
  [1, 28],
  [8, 21],
])(
  "%i passing baselines are promising: green, with no move, and %i more runs to record",
  async (baselines, moreRuns) => {
    const { suite, finding, problems, bought } = await (await idProject(baselines))(() => false, { confirm: true });
    expect(finding).toMatchObject({
      verdict: "promising",
      inputs: baselines,
      cause: { kind: "too-few-inputs", moreRuns },
    });
    expect([suite.workflow.verdict, problems, Object.keys(bought)]).toEqual(["promising", [], ["sim/small"]]);
    expect(suite.advice).not.toMatch(/^Move/);
    expect(suite.advice).toContain(`${moreRuns} more runs`);
  },
);

test("a faultless candidate is comparable on 30 inputs and 10 repeats, with no control, and may be moved", async () => {
  const { suite, finding, bought } = await (await idProject(60))(() => false, { confirm: true });
  expect(finding).toMatchObject({ verdict: "comparable", inputs: 30, passHatK: { k: 3, value: 1 } });
  expect(finding.gap).toEqual({ estimate: 0, low: expect.closeTo(-0.095), high: expect.closeTo(0.095) });
  expect(bought["sim/big"]).toBeUndefined();
  expect(finding.trials.pass).toBe(40);
  expect(suite.advice).toMatch(/^Move/);
});

test.each([
  [true, []],
  ["proven", [expect.stringContaining("is promising")]],
  ["regressions", []],
])("under the gate %j, a promising verdict has the problems %j", async (gate, expected) => {
  expect((await (await idProject(8))(() => false, { gate })).problems).toEqual(expected);
});

test("the gate for regressions passes what is inconclusive, and fails what is worse", async () => {
  const run = await idProject(8);
  const close = await run((n, call) => isSmall(call) && n === 1, { gate: "regressions", mode: "off" });
  expect([close.finding.verdict, close.problems]).toEqual(["inconclusive", []]);
  const worse = await run((n, call) => isSmall(call) && n <= 3, { gate: "regressions", mode: "off" });
  expect([worse.finding.verdict, worse.problems.length]).toEqual(["not-comparable", 1]);
});

test("repeats that prove identical are not bought on", async () => {
  const { finding, bought } = await (await idProject(20))((n, call) => isSmall(call) && n === 1);
  expect([finding.verdict, finding.cause.kind, bought["sim/small"]]).toEqual(["inconclusive", "too-few-inputs", 40]);
});

test("copies of one input, however many, are one input", async () => {
  const script = oneStep(ID).replace("args.n", "1");
  const project = await projectWith({ baselines: 40, script, change: () => ({ id: "a" }) });
  expect((await project.run(SMALL)).finding).toMatchObject({ verdict: "promising", inputs: 1 });
});

test("many inputs from under five runs are only promising", async () => {
  const script = `${META} for (let k = 0; k < 20; k++) await agent("Input " + (args.n * 100 + k), { label: "extract", schema: {} }); return 1;`;
  const { finding } = await (await projectWith({ baselines: 3, script })).run(SMALL);
  expect(finding).toMatchObject({ verdict: "promising", inputs: 30, cause: { kind: "too-few-inputs", moreRuns: 2 } });
});

test.each([
  ["a reviewer that always approves, with one rejection in 20", 20, (n) => n === 7, "inconclusive"],
  ["a constant label, with 10 others in 200", 200, (n) => n % 20 === 0, "not-comparable"],
])("%s is red, and the outcome is named", async (_name, baselines, isRare, verdict) => {
  const right = (prompt) => ({ approved: !isRare(numberIn(prompt)) });
  const project = await projectWith({
    baselines,
    script: oneStep(shape({ approved: { type: "boolean" } })),
    change: right,
  });
  const { finding, problems } = await project.run({
    ...SMALL,
    answers: (prompt, call) => (isSmall(call) ? { approved: true } : right(prompt)),
  });
  expect(finding).toMatchObject({ verdict, cause: { kind: "rare-outcome", outcome: "approved: false" } });
  expect(problems).toEqual([expect.stringContaining("approved: false")]);
});

test("missing every fraud does not hide behind a control that fails other inputs", async () => {
  const schema = shape({ fraud: { type: "boolean" }, id: { type: "string" } });
  const right = (prompt) => ({ fraud: numberIn(prompt) <= 4, id: `id-${numberIn(prompt)}` });
  const project = await projectWith({ baselines: 20, script: oneStep(schema), change: right });
  const answers = (prompt, call) =>
    isSmall(call)
      ? { ...right(prompt), fraud: false }
      : { ...right(prompt), ...(numberIn(prompt) > 15 && { id: "none" }) };
  const { finding, problems } = await project.run({ ...SMALL, answers });
  expect([finding.verdict, problems.length]).toEqual(["not-comparable", 1]);
});

test.each([9, 90])("a third of %i inputs that both sides always fail are stale baselines", async (baselines) => {
  const { finding } = await (await idProject(baselines))((n) => n % 3 === 0);
  expect([finding.verdict, finding.cause.kind]).toEqual(["inconclusive", "stale-baselines"]);
});

test("the luckiest of ten bad candidates on six steps is never advised", async () => {
  const script = `${META} return parallel([1, 2, 3, 4, 5, 6].map((k) => () => agent("Input " + args.n + " for " + k, { label: "step" + k, schema: ${JSON.stringify(ID)} })));`;
  const project = await projectWith({ baselines: 8, script, change: rightId });
  const candidates = Array.from({ length: 10 }, (_, at) => `sim/cheap-${at}`);
  const [random, wrong] = [generator(3), new Map()];
  const answers = (prompt, { model }) => {
    if (!wrong.has(model + prompt)) wrong.set(model + prompt, model !== "sim/big" && random() < 0.12);
    return { id: wrong.get(model + prompt) ? "none" : `id-${numberIn(prompt)}` };
  };
  const prices = { ...PRICES, ...Object.fromEntries(candidates.map((model) => [model, PRICES["sim/small"]])) };
  const { suite } = await project.run({ candidates, answers, prices, mode: "off", budget: { usd: 50 } });
  expect(suite.workflow).toMatchObject({ verdict: "promising", cause: { kind: "too-few-inputs" } });
  expect(suite.advice).not.toMatch(/move/i);
});

test("the pick of three candidates needs 39 faultless inputs, and only the pick is tried that far", async () => {
  const wrong = (_n, { model }) => model === "sim/sloppy";
  const survey = { candidates: ["sim/small", "sim/wordy", "sim/sloppy"], confirm: true };
  const run = await idProject(35);
  const few = await run(wrong, survey);
  expect(few.finding).toMatchObject({ verdict: "comparable", inputs: 30, choice: { options: 3, proven: false } });
  expect(few.suite.advice).toMatch(/^Promising.*Record about 4 more runs/);
  expect((await run(wrong, { ...survey, confirm: false })).suite.advice).toMatch(/^Promising step by step/);

  const { suite } = await (await idProject(50))(wrong, survey);
  expect(suite.steps[0].candidates.map(({ inputs }) => inputs)).toEqual([39, 30, 8]);
  expect(suite.advice).toMatch(/^Move step to sim\/small/);
});

test("a pick that was only lucky at first gives way to the next cheapest", async () => {
  const run = await idProject(50);
  const { results } = (await run(() => false, { trials: 1, earlyStop: false })).finding;
  const late = results.slice(30).map((trial) => numberIn(trial.case));
  const wrong = (n, { model }) => model === "sim/sloppy" && late.includes(n);
  const { suite } = await run(wrong, { candidates: ["sim/small", "sim/sloppy"], confirm: true });
  expect(verdicts(suite)).toEqual({ "step sim/small": "comparable", "step sim/sloppy": "not-comparable" });
  expect(suite.advice).toMatch(/^Move step to sim\/small/);
});

test("a survey gives up on a candidate that it could only reject, and a gated suite goes on to reject it", async () => {
  const run = await idProject(150, OFF_SCHEMA);
  const { results } = (await run(() => false, { trials: 1, earlyStop: false })).finding;
  const place = (n) => results.findIndex((trial) => numberIn(trial.case) === n);
  const wrong = (n, { model }) => model === "sim/sloppy" && (place(n) >= 75 || place(n) % 11 === 10);
  const sloppy = async (gate) =>
    (await run(wrong, { candidates: ["sim/small", "sim/sloppy"], gate })).suite.steps[0].candidates[1];
  expect(await sloppy(undefined)).toMatchObject({ verdict: "inconclusive", inputs: 45 });
  expect(await sloppy("regressions")).toMatchObject({ verdict: "not-comparable", inputs: 90 });
});

test("a survey that passes over a candidate which could still hold says so, and alone that candidate holds", async () => {
  const run = await idProject(150, OFF_SCHEMA);
  const { results } = (await run(() => false, { trials: 1, earlyStop: false })).finding;
  const early = [9, 19, 29].map((at) => numberIn(results[at].case));
  const wrong = (n, { model }) => model === "sim/sloppy" && early.includes(n);
  const { suite } = await run(wrong, { candidates: ["sim/sloppy", "sim/small"] });
  expect(suite.steps[0].candidates[0]).toMatchObject({
    cause: { kind: "passed-over", untried: 120 },
    explanation: expect.arrayContaining([expect.stringContaining("make it the only candidate")]),
  });
  expect((await run(wrong, { candidates: ["sim/sloppy"] })).finding.verdict).toBe("comparable");
});

test("a study that ends before its inputs do asks for no more runs", async () => {
  const run = await idProject(120, OFF_SCHEMA);
  const { results } = (await run(() => false, { trials: 1, earlyStop: false })).finding;
  const missed = [9, 19, 49, 54].map((at) => numberIn(results[at].case));
  const wrong = (n, { model }) => model === "sim/sloppy" && missed.includes(n);
  const [sloppy] = (await run(wrong, { candidates: ["sim/sloppy", "sim/small"] })).suite.steps[0].candidates;
  expect([sloppy.inputs, sloppy.why[0]]).toEqual([
    60,
    expect.stringMatching(/^these 60 inputs cannot settle it: set earlyStop: false/),
  ]);
});

test.each([
  [1, []],
  [5, ["the recorded model fails too: asked again, it passed 25/30 inputs"]],
])("with %i of 30 inputs that both sides fail, a comparable verdict gives the reasons %j", async (failed, why) => {
  const { finding } = await (await idProject(30))((n) => n <= failed, { trials: 1 });
  expect(finding).toMatchObject({ verdict: "comparable", why });
});

test("trials, casesPerStep and earlyStop say what is tried", async () => {
  const run = await idProject(50);
  const tried = async (options) => (await run(() => false, { ...options, mode: "off" })).finding;
  expect(await tried({ trials: 2 })).toMatchObject({ inputs: 30, trials: { pass: 60 } });
  expect(await tried({ trials: 1, earlyStop: false })).toMatchObject({ inputs: 50, trials: { pass: 50 } });
  expect(await tried({ casesPerStep: 10 })).toMatchObject({
    verdict: "promising",
    cause: { capped: true, moreRuns: 0 },
  });
});

test("an error counts against each claim, and is named as the cause when it is what blocks one", async () => {
  const fail = (n) => n === 1 && Promise.reject(new Error("503"));
  const project = await projectWith({ baselines: 30, script: oneStep(ID), change: () => ({ id: "a" }) });
  const { finding, problems } = await project.run({
    ...SMALL,
    answers: (prompt) => fail(numberIn(prompt)) || { id: "a" },
  });
  expect([finding.verdict, finding.cause.kind]).toEqual(["inconclusive", "errors"]);
  expect(problems[0]).toContain("ended in an error: 503");
});

test("a verdict names the model that answered and the day, and never mixes two ids", async () => {
  const run = await idProject(40);
  const as = (id) => (_n, call) => void call.onModelResolved(id);
  const first = await run(as("small-2026-01"), { casesPerStep: 8 });
  const day = expect.stringMatching(/^\d{4}-\d\d-\d\d$/);
  expect(first.finding.answered).toEqual({ by: ["small-2026-01"], from: day, to: day });
  const { finding } = await run(as("small-2026-09"));
  expect([finding.verdict, finding.cause]).toEqual([
    "inconclusive",
    { kind: "mixed-models", model: "sim/small", ids: ["small-2026-01", "small-2026-09"] },
  ]);
});

test("a difference in cost that may be noise is no saving", async () => {
  const random = generator(2);
  const noisy =
    (scale) =>
    (prompt, { onUsage }) => {
      onUsage({ ...USAGE, cost: scale * (0.002 + 0.016 * random()) });
      return rightId(prompt);
    };
  const project = await projectWith({ baselines: 30, script: oneStep(ID), change: noisy(1) });
  const { suite, finding } = await project.run({ candidates: ["sim/small"], answers: noisy(0.8) });
  expect([finding.verdict, finding.cost.delta < 0, finding.cost.high > 0]).toEqual(["comparable", true, true]);
  expect(suite.advice).not.toMatch(/^Move|saves/);
});

test("a server that cuts the prompt gives no verdict and no saving", async () => {
  const script = oneStep(ID).replace("args.n", 'args.n + " and many more words".repeat(1600)');
  const reading =
    (input) =>
    (_prompt, { onUsage }) => {
      onUsage({ ...USAGE, input, total: input + USAGE.output });
      return { id: "a" };
    };
  const project = await projectWith({ script, change: reading(7900) });
  const cut = await project.run({ ...SMALL, answers: reading(2050), mode: "off" });
  expect(cut.finding).toMatchObject({ verdict: "inconclusive", cause: { kind: "cut-prompt" }, cost: { delta: null } });
  expect((await project.run({ ...SMALL, answers: reading(5600), mode: "off" })).finding.verdict).toBe("promising");
});

test("inputs that redaction has blinded are set aside, and an outcome that only they carry blocks a verdict", async () => {
  const key = `"ghp_" + String(args.n).padEnd(36, "a")`;
  const script = oneStep(shape({ leak: { type: "boolean" } })).replace(
    "args.n",
    `args.n + " " + (args.n <= 4 ? ${key} : "")`,
  );
  const project = await projectWith({ baselines: 40, script, change: (prompt) => ({ leak: prompt.includes("ghp_") }) });
  const { finding } = await project.run({ ...SMALL, answers: () => ({ leak: false }) });
  expect(finding).toMatchObject({
    verdict: "inconclusive",
    setAside: 4,
    cause: { kind: "redacted", outcome: "leak: true" },
  });
  const seeing = await project.run({
    ...SMALL,
    mode: "off",
    answers: (prompt) => ({ leak: prompt.includes("redacted") }),
  });
  expect([seeing.finding.verdict, seeing.finding.setAside]).toEqual(["comparable", undefined]);
});

test("a jury gets a verdict for each recorded model, and a plan moves only the member that it pays to", async () => {
  const script = `${META} return parallel(["sim/big", "sim/sloppy"].map((model) => () => agent("Input " + args.n, { label: "vote", model, schema: ${JSON.stringify(ID)} })));`;
  const project = await projectWith({ baselines: 8, script, change: rightId });
  const { suite } = await project.run({ candidates: ["sim/small"] });
  expect(suite.steps.map(({ step, models }) => [step, models])).toEqual([
    ["vote", ["sim/big"]],
    ["vote", ["sim/sloppy"]],
  ]);
  expect(Object.values(verdicts(suite))).toEqual(["promising", "promising"]);
  expect(suite.workflow).toMatchObject({
    swaps: { "vote (sim/big)": "sim/small" },
    cost: { candidate: expect.closeTo(0.0015, 5) },
  });
  const named = await project.run({
    plan: { "vote (sim/big)": "sim/wordy" },
    runner: simulated({ change: () => ({ id: "x" }) }),
  });
  expect(Object.keys(named.bought)).toEqual(["sim/wordy", "sim/big"]);
});
