import { expect, test } from "vitest";
import { field } from "../../src/core.js";
import { generator } from "../random.js";
import { AUDIT, auditor } from "./audit.js";
import { META, numberIn, projectWith } from "./project.js";

const RUNS = 40;
const recorded = auditor(1);
const shared = { judge: "sim/judge", budget: { usd: 1000 } };
const audited = async () => projectWith({ baselines: RUNS, script: AUDIT, change: recorded });
const isSmall = ({ model }) => model === "sim/small";
const moved = (...steps) => Object.fromEntries(steps.map((step) => [step, "sim/small"]));
const inRuns = ({ spend: { usd }, runCost }) => (usd.candidates + usd.control + usd.judge) / runCost;

test("a noisy workflow gets one verdict through candidates, plan and script, and its advice says what it rests on", async () => {
  const project = await audited();
  const run = async (options) => (await project.run({ ...shared, answers: auditor(2), ...options })).suite;
  const found = await run({ candidates: ["sim/small"], steps: ["plan"] });
  expect(found.advice).toMatch(/^Move plan to sim\/small\..*rests on the steps/);
  expect(inRuns(found)).toBeLessThan(40);

  project.write({ "w.js": AUDIT.replace('label: "plan"', 'label: "plan", model: "sim/small"') });
  for (const suite of [found, await run({ plan: moved("plan") }), await run({ script: "w.js" })]) {
    expect(suite.workflow).toMatchObject({ verdict: "comparable", restsOn: "steps" });
    expect(suite.workflow.cost.delta).toBeCloseTo(-0.009, 5);
  }
  const proven = await run({ plan: moved("plan"), trials: 1, gate: "proven", casesPerStep: 8 });
  expect(proven.workflow).toMatchObject({ restsOn: "reruns", inputs: 8 });
});

test("several swaps that are as good as the recorded model move together", async () => {
  const { suite } = await (await audited()).run({
    ...shared,
    answers: auditor(2),
    plan: moved("classify", "plan", "verify"),
  });
  expect(suite.advice).toMatch(/^Move classify, plan and verify to sim\/small/);
});

test.each([
  [
    "its steps hold and its whole breaks",
    ["plan"],
    (_prompt, call) => (isSmall(call) ? `Please note, thanks for repository ${call.n}` : undefined),
    "broken-inputs",
  ],
  [
    "the errors of a fan-out add up",
    ["plan", "verify"],
    (prompt, call) =>
      isSmall(call) && call.label === "verify" && /[27]-4"/.test(prompt) ? { real: false } : undefined,
    "errors-add-up",
  ],
  [
    "a later step's control gives no answer",
    ["plan"],
    (_prompt, { label }) => (label === "sum" ? "" : undefined),
    "control-breaks",
  ],
])("a plan is not moved if %s", async (_name, steps, fault, kind) => {
  const { suite } = await (await audited()).run({ ...shared, answers: auditor(2, fault), plan: moved(...steps) });
  expect([suite.workflow.cause?.kind, suite.advice]).toEqual([kind, expect.stringMatching(/^Keep/)]);
});

test("a harmless edit of a noisy workflow is green for a few runs' cost, and a harmful one is red", async () => {
  const project = await audited();
  const guarded = async (from, to, fault?) => {
    project.write({ "w.js": AUDIT.replace(from, to) });
    return project.run({ ...shared, script: "w.js", answers: auditor(3, fault) });
  };
  for (const [from, to] of [
    ["Plan for", "Make a plan for"],
    ["Verify ", "Check "],
  ]) {
    const { problems, suite } = await guarded(from, to);
    expect(problems).toEqual([]);
    expect(inRuns(suite)).toBeLessThan(15);
  }
  const { suite } = await guarded("Rate repo", "Guess repo", (prompt, { n }) =>
    prompt.startsWith("Guess") && n % 12 === 0 ? { risk: "low" } : undefined,
  );
  expect(suite.workflow).toMatchObject({ verdict: "not-comparable", broken: ["ticket-12", "ticket-24", "ticket-36"] });
});

test("swaps that each hold are not moved together if their small errors add up past the margin", async () => {
  const script = `${META} const result = {};
    const schema = { type: "object", properties: { odd: { type: "boolean" }, remark: { type: "string" } } };
    for (const label of "abcdefg") result[label] = await agent(label + " of " + args.n, { label, schema });
    const mood = await agent("Mood " + args.n + result.a.remark, { label: "mood", schema });
    return { odd: Object.values(result).map(({ odd }) => odd), mood: mood.odd };`;
  const random = generator(1);
  const answers = (prompt, call) => {
    const [n, remark] = [numberIn(prompt), `${random()}`];
    if (call.label === "mood") return { odd: random() < 0.5, remark };
    return { odd: (n % 2 === 1) !== (isSmall(call) && n % 60 === "abcdefg".indexOf(call.label)), remark };
  };
  const project = await projectWith({ baselines: 120, script, change: answers });
  const fields = Object.fromEntries([..."abcdefg"].map((step) => [step, { remark: field.ignore() }]));
  const run = async (steps) => (await project.run({ ...shared, fields, plan: moved(...steps) })).suite.workflow;
  expect(await run("abcdefg")).toMatchObject({ restsOn: "steps", cause: { kind: "errors-add-up" } });
  expect(await run("a")).toMatchObject({ restsOn: "steps", verdict: "comparable" });
});
