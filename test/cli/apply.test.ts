import { readFileSync } from "node:fs";
import { join } from "node:path";
import MagicString from "magic-string";
import { expect, test } from "vitest";
import { captureRun } from "../../src/agentprism/capture-run.js";
import { callFinder } from "../../src/baseline/model-site.js";
import { setOptions } from "../../src/baseline/set-options.js";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { writeReport } from "../../src/report/files.js";
import { SCRIPT, simulated } from "../simulated.js";
import { META, projectWith } from "../study/project.js";
import { runCommand } from "./run-command.js";

const SMALL = { candidates: ["sim/small"], margin: 0.4 };
const SHAPE = 'schema: { type: "object" }';

/** A project whose suite has run on `script`, which is in `w.js`. */
async function reported(script, options, files = {}) {
  const project = await projectWith({ script, baselines: files["inner.js"] ? 0 : 8 });
  project.write({ "w.js": script, ...files });
  for (let n = 1; files["inner.js"] && n <= 8; n++) {
    const workflows = { inner: files["inner.js"] };
    const baseline = await recordBaseline(script, { runner: simulated(), args: { n }, workflows });
    await saveBaseline(join(project.root, `fixtures/triage/${n}.json`), baseline);
  }
  const { suite } = await project.run({ ...SMALL, ...options });
  const save = (more, name) => {
    const report = { format: 2, complete: true, problems: [], suites: [suite], agentSuites: [], ...more };
    writeReport(join(project.root, ".agentprism-evals"), report, name);
  };
  save();
  const read = (file = "w.js") => readFileSync(join(project.root, file), "utf8");
  return { ...project, suite, save, read, apply: (...args) => runCommand(project.root, ["apply", "w.js", ...args]) };
}

async function requestsOf(script) {
  const runner = simulated();
  await captureRun(script, { runner, args: { n: 99 }, cwd: process.cwd() });
  return runner.calls.map(({ label, prompt, model, schema, mode, configOptions }) => {
    return { label, prompt, model, schema, mode, configOptions };
  });
}

test("the applied script asks the advised models, and nothing else has changed", async () => {
  const { suite, write, read, apply } = await reported(SCRIPT, { steps: ["classify", "extract"] });
  expect(suite.plan.swaps[0].how).toBe('on line 3 of w.js, add model: "sim/small"');
  const today = `\uFEFF${SCRIPT.replace("const shape", "// model: é\n\nconst shape").replaceAll("\n", "\r\n")}`;
  write({ "w.js": today });

  expect((await apply("--diff")).stdout).toMatch(/^\+const \{ kind \}.*model: "sim\/small"/m);
  expect(read()).toBe(today);
  expect(await apply()).toMatchObject({ code: 0, stdout: "Put classify and extract on sim/small, in w.js.\n" });
  const applied = read();
  expect(applied.replaceAll('model: "sim/small", ', "")).toBe(today);
  expect(await requestsOf(applied)).toEqual(
    (await requestsOf(SCRIPT)).map((one) => (one.label === "reply" ? one : { ...one, model: "sim/small" })),
  );
  expect(await apply()).toMatchObject({ code: 0, stdout: expect.stringContaining("already has") });
  expect(read()).toBe(applied);
});

test("a candidate's mode and options are written, and those of another backend go", async () => {
  const script = `${META} return agent("Extract " + args.n, { label: "extract", model: "old/big", mode: "fast", ${SHAPE} });`;
  const candidates = [{ model: "sim/small", configOptions: { depth: "low" } }];
  const prices = { "old/big": { input: 9, output: 9 }, "sim/small": { input: 1, output: 1 } };
  const { read, apply } = await reported(script, { candidates, prices });
  await apply();
  expect(await requestsOf(read())).toMatchObject([{ ...candidates[0], mode: undefined }]);
});

test("a model that holds only with added instructions is not put in without them", async () => {
  const candidates = [{ model: "sim/small", instructions: "Be exact." }];
  const { suite, read, apply } = await reported(SCRIPT, { steps: ["classify"], candidates });
  expect(suite.plan.swaps[0].how).toMatch(/add model: "sim\/small", and add the instructions/);
  expect([(await apply()).output, read()]).toEqual([expect.stringContaining("only with added instructions"), SCRIPT]);
});

test("a nested workflow's file is named and changed", async () => {
  const inner = `${META.replace('"w"', '"inner"')}\nreturn agent("Extract " + args.n, { label: "extract", ${SHAPE} });`;
  const script = `${META} return workflow("inner", args);`;
  const { suite, read, apply } = await reported(script, {}, { "inner.js": inner });
  expect(suite.plan.swaps[0].how).toContain("line 2 of inner.js");
  expect((await apply()).stdout).toContain("in inner.js");
  expect([read(), read("inner.js")]).toEqual([script, inner.replace("label", 'model: "sim/small", label')]);
});

test.each([
  [
    `const BIG = "sim/big"; return agent("Extract " + args.n, { label: "extract", model: BIG, ${SHAPE} });`,
    "extract: its model or options are computed, on line 1 of w.js",
  ],
  [
    `const ask = (label) => agent("Input " + args.n, { label, ${SHAPE} }); return [await ask("classify"), await ask("extract")];`,
    "call of extract also runs classify, which stays",
  ],
  [
    `const more = { model: "sim/big" }; return agent("Extract " + args.n, { label: "extract", model: "a", ...more, ${SHAPE} });`,
    "extract: its options are computed",
  ],
])("a call is refused by name: %s", async (body, message) => {
  const script = `${META} ${body}`;
  const { read, apply } = await reported(script, { steps: ["extract"] });
  expect(await apply()).toMatchObject({ code: 1, output: expect.stringContaining(message) });
  expect(read()).toBe(script);
});

test("a report that is stale, unfinished or of another workflow changes nothing", async () => {
  const { write, save, read, apply } = await reported(SCRIPT, { steps: ["extract"] });
  const refusal = async (script) => {
    write({ "w.js": script });
    const { code, output } = await apply();
    expect([code, read()]).toEqual([1, script]);
    return output;
  };
  expect(await refusal(SCRIPT.replace("Extract from", "Take from"))).toContain("stale: extract no longer");
  expect(await refusal(SCRIPT.replace('"sim/big"', '"sim/wordy"'))).toContain("stale: extract no longer");
  expect(await refusal(SCRIPT.replace('"triage"', '"other"'))).toContain('it is of the workflow "triage"');
  write({ "w.js": SCRIPT.replace("Reply to", "Answer") });
  expect((await apply("--diff")).stdout).toContain("The report is from before reply changed.");
  save({ complete: false }, "unfinished");
  expect(await refusal(SCRIPT)).toContain("did not finish");
});

test("advice that does not say Move is followed only on request", async () => {
  const { read, apply } = await reported(SCRIPT, { steps: ["extract"], confirm: false });
  expect(await apply()).toMatchObject({ code: 1, output: expect.stringContaining("add --unproven") });
  expect(read()).toBe(SCRIPT);
  await apply("--unproven");
  expect(read()).toContain('{ model: "sim/small", label: "extract"');
});

test.each([
  ["agent('Go')", "agent('Go', { model: 'x' })"],
  ['agent(("Go") /* ) */,)', 'agent(("Go"), { model: "x" } /* ) */,)'],
  ['agent("Go", {})', 'agent("Go", { model: "x" })'],
  ["agent(`Go`, { 'model': /* old */ 'a' })", "agent(`Go`, { 'model': /* old */ 'x' })"],
  ['agent("Go", {\r\n\ttier: "a" // why\r\n})', 'agent("Go", {\r\n\tmodel: "x",\r\n\ttier: "a" // why\r\n})'],
  ['agent("Go", { label: "agent 1", ...more })', 'agent("Go", { label: "agent 1", ...more, model: "x" })'],
])("%j gets its model in its own style", (before, after) => {
  const text = META + before;
  const code = new MagicString(text);
  setOptions(code, callFinder([{ text }])({ label: "agent 1", prompt: "Go", options: {} }), [["model", "x"]]);
  expect(`${code}`).toBe(META + after);
});
