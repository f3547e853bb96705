import { expect, test } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { SCRIPT, simulated } from "../simulated.js";
import { countBy, triageProject } from "./triage-project.js";

const META = 'export const meta = { name: "w", description: "d", model: "sim/big" };';

test("a changed script runs only its changed steps, and an unchanged one needs nothing", async () => {
  const project = await triageProject('script: "triage.js", runner: undefined');
  project.write({ "triage.js": SCRIPT });
  expect(await project.vitest()).toMatchObject({
    code: 0,
    suite: { workflow: { verdict: "comparable", liveSteps: [] } },
  });

  project.set('script: "triage.js"');
  project.write({ "triage.js": SCRIPT.replace("Classify ticket", "Sort ticket") });
  const reworded = await project.vitest();
  expect([reworded.code, reworded.suite.workflow.liveSteps, countBy(reworded.calls, "label")]).toEqual([
    0,
    ["classify"],
    { classify: 30 },
  ]);

  project.write({
    "triage.js": SCRIPT.replace("return { kind, amount,", "return { kind, amount: args.n === 1 ? 0 : amount,"),
  });
  expect(await project.vitest()).toMatchObject({
    code: 1,
    calls: [],
    suite: { workflow: { verdict: "not-comparable" } },
  });
});

/** A prompt with "Guess" is answered wrongly on every third ticket. Any other call never repeats its recorded answer. */
const NOISY = `runner: simulated({ log, change: (prompt, { label }) =>
  prompt.includes("Guess") ? (/\\d+/.exec(prompt)[0] % 3 === 0 ? "wrong" : "right") : label.endsWith("first") ? "right" : "noise" })`;
const recorded = (_prompt, { label }) => (label.endsWith("first") ? "right" : "steady");

test.each([
  ["a noisy later step", "first", "second", '"Go on from " + a'],
  ["a noisy call of the same step", "check:first", "check:second", '"Check the rest"'],
])("a worse prompt does not hide behind %s", async (_name, first, second, prompt) => {
  const script = `${META} const a = await agent("Decide " + args.n, { label: "${first}" });
    return [a, await agent(${prompt}, { label: "${second}" })];`;
  const project = await triageProject(`script: "w.js", earlyStop: false, ${NOISY}`, { script, change: recorded });
  project.write({ "w.js": script.replace("Decide", "Guess") });
  const { code, suite } = await project.vitest();
  expect([code, suite.workflow]).toMatchObject([
    1,
    { verdict: "not-comparable", trials: { fail: 10 }, control: { pass: 30 }, changedSteps: [first.split(":")[0]] },
  ]);
});

test("the control answers again every step that the script changed or renamed", async () => {
  const script = `${META} return [await agent("One " + args.n, { label: "one" }), await agent("Two", { label: "two" })];`;
  const project = await triageProject('script: "w.js", trials: 1, runner: simulated({ log, change: () => "noise" })', {
    script,
    change: () => "steady",
  });
  project.write({ "w.js": script.replace("One", "First").replace('"Two", { label: "two"', '"Next", { label: "next"') });
  const { suite, calls } = await project.vitest();
  expect([suite.workflow.verdict, suite.workflow.changedSteps, countBy(calls, "label")]).toEqual([
    "inconclusive",
    ["one", "next"],
    { one: 12, next: 6, two: 6 },
  ]);
});

test("a result that turns on a new checkpoint is unscored, and the verdict says what to do", async () => {
  const project = await triageProject('script: "w.js"');
  const asking = 'if (!(await checkpoint("Send it?", { default: false }))) return {};\nreturn {';
  project.write({ "w.js": SCRIPT.replace("return {", asking) });
  const { code, suite } = await project.vitest();
  expect([code, suite.workflow.verdict, suite.workflow.explanation[0]]).toEqual([
    1,
    "inconclusive",
    expect.stringMatching(/Send it\?.*record runs in which it is answered/),
  ]);
});

test("a step that the script drops is named", async () => {
  const project = await triageProject('script: "w.js"');
  project.write({ "w.js": SCRIPT.replace(/const \{ amount \} = .*/, "const amount = args.n * 10;") });
  const { code, calls, suite } = await project.vitest();
  expect([code, calls, suite.advice]).toEqual([
    0,
    [],
    expect.stringContaining("w.js changes extract: $0.030 → $0.020"),
  ]);
});

test("an unchanged script with a redacted secret costs nothing", async () => {
  const script = SCRIPT.replace("Classify ticket", `With ghp_${"a1".repeat(18)}, classify ticket`);
  const project = await triageProject('script: "w.js"', { script });
  project.write({ "w.js": script });
  expect(await project.vitest()).toMatchObject({ code: 0, calls: [] });
});

test("today's nested workflows are found beside the script, or named", async () => {
  const child = `${META} return agent("Reply to " + args.n, { label: "reply" });`;
  const parent = `${META} return workflow("child", args);`;
  const broken = `${META} throw new Error("broken");`;
  const project = await triageProject('script: "flows/parent.js"', { baselines: 0 });
  const options = { runner: simulated(), args: { n: 1 }, workflows: { child }, cwd: project.root };
  await saveBaseline(project.path("fixtures/triage/1.json"), await recordBaseline(parent, options));
  const outcome = async () => {
    const { suite } = await project.vitest();
    return [suite.workflow.verdict, suite.notes];
  };

  project.write({ "flows/parent.js": parent });
  expect(await outcome()).toEqual(["comparable", [expect.stringContaining("child ran as recorded")]]);
  project.write({ "flows/child.workflow.js": broken, "other/child.js": child });
  expect(await outcome()).toEqual(["not-comparable", []]);
  project.set('script: "flows/parent.js", workflows: { child: "other/child.js" }');
  expect(await outcome()).toEqual(["comparable", []]);
});

const REWORDED = SCRIPT.replace("Classify ticket", "Sort ticket");

test.each([
  ["crashes", "null.boom"],
  ["gets a field wrong", "return { kind, amount: 0, reply }"],
])("a script that %s on one baseline hides neither in the margin nor outside the sample", async (_name, fault) => {
  const options = 'script: "w.js", casesPerStep: 6, margin: 0.5';
  const project = await triageProject(options, { baselines: 8 });
  project.write({ "w.js": REWORDED });
  const sampled = (await project.vitest()).suite.workflow.cases.map(({ id }) => id);
  const n = [1, 2, 3, 4, 5, 6, 7, 8].find((one) => !sampled.includes(`ticket-${one}`));

  project.write({ "w.js": REWORDED.replace("return {", `if (args.n === ${n}) ${fault};\nreturn {`) });
  const { code, suite } = await project.vitest();
  expect([code, suite.workflow]).toMatchObject([1, { verdict: "not-comparable", trials: { pass: 25, fail: 5 } }]);
  expect(suite.workflow.explanation).toContain(`the script fails on ticket-${n} even with the recorded answers`);
});

test("a script that wants other answers than the recorded ones is judged on those", async () => {
  const cents = '(prompt) => prompt.startsWith("Cents") ? { amount: /\\d+/.exec(prompt)[0] * 1000 } : undefined';
  const project = await triageProject(`script: "w.js", runner: simulated({ change: ${cents} })`);
  const script = SCRIPT.replace("Extract from", "Cents in").replace("{ amount } =", "{ amount: cents } =");
  project.write({ "w.js": script.replace("const reply", "const amount = cents / 100;\nconst reply") });
  expect(await project.vitest()).toMatchObject({ code: 0, suite: { workflow: { verdict: "comparable" } } });
});

test("a new nested workflow is found beside the script", async () => {
  const project = await triageProject('script: "flows/w.js"');
  project.write({ "flows/w.js": `${META} return workflow("child", args);`, "flows/child.js": SCRIPT });
  expect(await project.vitest()).toMatchObject({ code: 0, calls: [], suite: { workflow: { verdict: "comparable" } } });
});
