import { expect, test } from "vitest";
import { recordBaseline, runDynamicWorkflow, saveBaseline } from "../../src/core.js";
import { SCRIPT, simulated } from "../simulated.js";
import { countBy, META, numberIn, projectWith } from "./project.js";

const REWORDED = SCRIPT.replace("Classify ticket", "Sort ticket");

/** Makes the function that runs a script of today's against recordings of `recorded.script`. */
async function guarding(recorded) {
  const project = await projectWith(recorded);
  return (text, options) => {
    project.write({ "w.js": text });
    return project.run({ script: "w.js", ...options });
  };
}

test("a changed script runs only its changed steps, and an unchanged one needs nothing", async () => {
  const run = await guarding();
  expect(await run(SCRIPT, { runner: null })).toMatchObject({
    problems: [],
    suite: { workflow: { verdict: "promising", liveSteps: [] } },
  });
  const { problems, suite, calls } = await run(REWORDED);
  expect([problems, suite.workflow.liveSteps, countBy(calls, "label")]).toEqual([[], ["classify"], { classify: 6 }]);
  const broken = await run(
    SCRIPT.replace("return { kind, amount,", "return { kind, amount: args.n === 1 ? 0 : amount,"),
  );
  expect([broken.calls, broken.suite.workflow.verdict]).toEqual([[], "not-comparable"]);
});

/** A prompt with "Guess" is answered wrongly on every third ticket. Any other call never repeats its recorded answer. */
const noisy = (prompt, { label }) =>
  prompt.includes("Guess")
    ? numberIn(prompt) % 3 === 0
      ? "wrong"
      : "right"
    : label.endsWith("first")
      ? "right"
      : "noise";

test.each([
  ["a noisy later step", "first", "second", '"Go on from " + a'],
  ["a noisy call of the same step", "check:first", "check:second", '"Check the rest"'],
])("a worse prompt does not hide behind %s", async (_name, first, second, prompt) => {
  const script = `${META} const a = await agent("Decide " + args.n, { label: "${first}" });
    return [a, await agent(${prompt}, { label: "${second}" })];`;
  const run = await guarding({
    script,
    change: (_prompt, { label }) => (label.endsWith("first") ? "right" : "steady"),
  });
  const { suite } = await run(script.replace("Decide", "Guess"), { answers: noisy });
  expect(suite.workflow).toMatchObject({
    verdict: "not-comparable",
    control: { fail: 0 },
    changedSteps: [first.split(":")[0]],
  });
});

test("the control answers again every step that the script changed or renamed", async () => {
  const script = `${META} return [await agent("One " + args.n, { label: "one" }), await agent("Two", { label: "two" })];`;
  const run = await guarding({ script, change: () => "steady" });
  const today = script.replace("One", "First").replace('"Two", { label: "two"', '"Next", { label: "next"');
  const { suite, calls } = await run(today, { trials: 1, answers: () => "noise" });
  expect(suite.workflow).toMatchObject({ cause: { kind: "stale-baselines" }, changedSteps: ["one", "next", "two"] });
  expect(countBy(calls, "label")).toEqual({ one: 18, next: 1, two: 3 });
});

test("a result that turns on a new checkpoint is unscored, and the verdict says what to do", async () => {
  const asking = 'if (!(await checkpoint("Send it?", { default: false }))) return {};\nreturn {';
  const { suite } = await (await guarding())(SCRIPT.replace("return {", asking));
  expect([suite.workflow.verdict, suite.workflow.explanation[0]]).toEqual([
    "inconclusive",
    expect.stringMatching(/Send it\?.*record runs in which it is answered/),
  ]);
});

test("a step that the script drops is named", async () => {
  const { problems, calls, suite } = await (await guarding())(
    SCRIPT.replace(/const \{ amount \} = .*/, "const amount = args.n * 10;"),
  );
  expect([problems, calls, suite.workflow.changedSteps]).toEqual([[], [], ["extract"]]);
  expect(suite.workflow.cost.delta).toBeCloseTo(-0.01, 5);
});

test("an unchanged script with a redacted secret costs nothing", async () => {
  const script = SCRIPT.replace("Classify ticket", `With ghp_${"a1".repeat(18)}, classify ticket`);
  expect(await (await guarding({ script }))(script)).toMatchObject({ problems: [], calls: [] });
});

test("a swap whose model is never asked is not comparable", async () => {
  const run = await guarding();
  await expect(run(SCRIPT, { plan: { extrct: "sim/sloppy" } })).rejects.toThrow('step "extrct"');
  const { suite } = await run(SCRIPT.replace(/const \{ amount \}.*/, "const amount = args.n * 10;"), {
    plan: { extract: "sim/sloppy" },
  });
  expect(suite.workflow).toMatchObject({ verdict: "inconclusive", cause: { kind: "never-reached", step: "extract" } });
});

test("today's nested workflows are found beside the script, or named", async () => {
  const child = `${META} return agent("Reply to " + args.n, { label: "reply" });`;
  const parent = `${META} return workflow("child", args);`;
  const project = await projectWith({ baselines: 0 });
  await saveBaseline(
    "fixtures/triage/1.json",
    await recordBaseline(parent, { runner: simulated(), args: { n: 1 }, workflows: { child } }),
  );
  const outcome = async (options) => {
    const { suite } = await project.run({ script: "flows/parent.js", ...options });
    return [suite.workflow.verdict, suite.notes];
  };

  project.write({ "flows/parent.js": parent });
  expect(await outcome()).toEqual(["promising", [expect.stringContaining("child ran as recorded")]]);
  project.write({ "flows/child.workflow.js": `${META} throw new Error("broken");`, "other/child.js": child });
  expect(await outcome()).toEqual(["not-comparable", []]);
  expect(await outcome({ workflows: { child: "other/child.js" } })).toEqual(["promising", []]);
});

test("a new nested workflow is found beside the script", async () => {
  const project = await projectWith();
  project.write({ "flows/w.js": `${META} return workflow("child", args);`, "flows/child.js": SCRIPT });
  expect(await project.run({ script: "flows/w.js" })).toMatchObject({ problems: [], calls: [] });
});

test.each([
  ["crashes", "null.boom"],
  ["gets a field wrong", "return { kind, amount: 0, reply }"],
])("a script that %s on one baseline hides neither in the margin nor outside the sample", async (_name, fault) => {
  const run = await guarding({ baselines: 12 });
  const options = { casesPerStep: 6, margin: 0.5 };
  const sampled = (await run(REWORDED, options)).suite.workflow.cases.map(({ id }) => id);
  const n = Array.from({ length: 12 }, (_, at) => at + 1).find((one) => !sampled.includes(`ticket-${one}`));
  const { suite } = await run(REWORDED.replace("return {", `if (args.n === ${n}) ${fault};\nreturn {`), options);
  expect(suite.workflow).toMatchObject({
    verdict: "not-comparable",
    cause: { kind: "broken-script", cases: [`ticket-${n}`] },
  });
});

test("a script that wants other answers than the recorded ones is judged on those", async () => {
  const answers = (prompt) => (prompt.startsWith("Cents") ? { amount: numberIn(prompt) * 1000 } : undefined);
  const script = SCRIPT.replace("Extract from", "Cents in").replace("{ amount } =", "{ amount: cents } =");
  const { suite } = await (await guarding())(
    script.replace("const reply", "const amount = cents / 100;\nconst reply"),
    { answers },
  );
  expect(suite.workflow.verdict).toBe("promising");
});

test("a changed script that loops forever ends with an error", async () => {
  const engine = {
    run: (text, options) => runDynamicWorkflow(text, { ...options, exec: { ...options.exec, scriptTimeoutMs: 50 } }),
  };
  const { problems, suite } = await (await guarding({ baselines: 1 }))(`${META} for (;;) {}`, { trials: 1, engine });
  expect([problems.length, suite.workflow.cause.kind]).toEqual([1, "broken-script"]);
  expect(suite.workflow.explanation).toContainEqual(expect.stringContaining("endless loop"));
});
