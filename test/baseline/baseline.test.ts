import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findBaselines, withStepsAlike } from "../../src/agentprism/find-baselines.js";
import {
  loadBaseline,
  recordBaseline,
  runDynamicWorkflow,
  runPropagation,
  saveBaseline,
  WorkflowError,
} from "../../src/core.js";
import { folderWith } from "../folders.js";
import { SCRIPT, simulated } from "../simulated.js";
import { recordingOf } from "./recording-of.js";

const meta = 'export const meta = { name: "w", description: "d", model: "sim/big" };';
const echo = { run: async (prompt) => `heard ${prompt}` };
const fileOf = (text) =>
  join(folderWith({ "run.json": typeof text === "string" ? text : JSON.stringify(text) }), "run.json");
const triage = () => recordBaseline(SCRIPT, { runner: simulated(), args: { n: 1 }, cwd: folderWith() });

test("a saved baseline loads as it was, and saves to the same bytes", async () => {
  const [baseline, file] = [await triage(), join(folderWith(), "deep", "b.json")];
  await saveBaseline(file, baseline);
  const text = readFileSync(file, "utf8");
  expect(await loadBaseline(file)).toEqual(baseline);
  await saveBaseline(file, await loadBaseline(file));
  expect(readFileSync(file, "utf8")).toBe(text);
  expect(baseline.calls.map(({ step, result }) => [step, result])).toEqual([
    ["classify", { kind: "bug" }],
    ["extract", { amount: 10 }],
    ["reply", "Thanks for this: Reply to bug 1 about 10"],
  ]);
});

test("the run's folder is a placeholder, in the baseline and in the result of a rerun", async () => {
  const cwd = folderWith();
  const baseline = await recordBaseline(`${meta} return agent("Read " + cwd + "/a.ts")`, { runner: echo, cwd });
  expect(JSON.stringify(baseline)).not.toContain(cwd);
  const { result } = await runPropagation({ baseline, runner: simulated(), cwd: "/other" });
  expect([result, baseline.result]).toEqual(Array(2).fill("heard Read <workflow-folder>/a.ts"));
});

test("nested calls and checkpoints are recorded, and replay", async () => {
  const workflows = { child: `${meta} return agent("inner " + args, { label: "inner" })` };
  const script = `${meta} return [await workflow("child", await checkpoint("Which?")), await agent("outer", { label: "outer" })]`;
  const baseline = await recordBaseline(script, { runner: echo, workflows, exec: { confirm: () => "left" } });
  expect(baseline.calls.map(({ label }) => label)).toEqual(["checkpoint", "inner", "outer"]);
  const runner = simulated();
  expect((await runPropagation({ baseline, runner, cwd: "/w" })).result).toEqual(["heard inner left", "heard outer"]);
  expect(runner.calls).toEqual([]);
});

test("a run that does not complete is no baseline", async () => {
  const runner = { run: () => Promise.reject(new WorkflowError("No key.", "AUTH_REQUIRED")) };
  await expect(recordBaseline(SCRIPT, { runner, args: { n: 1 } })).rejects.toThrow(/"triage" is paused/);
});

test("a secret is redacted alike everywhere, so that the saved baseline still replays", async () => {
  const key = `sk-${"a1".repeat(16)}`;
  const file = join(folderWith(), "b.json");
  await saveBaseline(
    file,
    await recordBaseline(`${meta} return agent("Use " + args.key)`, { runner: echo, args: { key } }),
  );
  expect(readFileSync(file, "utf8")).not.toContain(key);
  const { report } = await runPropagation({ baseline: await loadBaseline(file), runner: simulated(), cwd: "/w" });
  expect(report.calls).toMatchObject([{ mode: "served" }]);
});

test("__proto__ is a key like any other", async () => {
  const value = '{"__proto__":{"admin":true}}';
  const file = join(folderWith(), "b.json");
  const runner = { run: async () => JSON.parse(value) };
  await saveBaseline(
    file,
    await recordBaseline(`${meta} return agent("x", { schema: { type: "object" } })`, { runner }),
  );
  const { result } = await runPropagation({ baseline: await loadBaseline(file), runner: simulated(), cwd: "/w" });
  expect([JSON.stringify(result), {}.admin]).toEqual([value, undefined]);
});

test("a recording's schemas are recovered by rehearsal", async () => {
  const loaded = await loadBaseline(fileOf(await recordingOf(runDynamicWorkflow, SCRIPT, { n: 1 })));
  const requests = ({ calls }) => calls.map(({ prompt, options, untestable }) => ({ prompt, options, untestable }));
  expect(requests(loaded)).toEqual(requests(await triage()));
});

test("a call whose request does not give the recorded hash is served, and is untestable", async () => {
  const recording = await recordingOf(runDynamicWorkflow, SCRIPT, { n: 1 });
  const { calls, unreplayable } = await loadBaseline(
    fileOf({ ...recording, script: SCRIPT.replace('"number"', '"integer"') }),
  );
  expect([calls.map(({ untestable }) => Boolean(untestable)), unreplayable]).toEqual([[false, true, false], undefined]);
});

test.each([
  ["a paused run", (run) => ({ ...run, status: "paused" }), /run\.json: the run is paused.*Resume/],
  [
    "a lost result",
    (run) => ({ ...run, journal: run.journal.slice(1) }),
    /run\.json: .*no result for call 0 \(classify\)/,
  ],
  ["a file that is cut short", (run) => JSON.stringify(run).slice(0, 200), /run\.json: not valid JSON/],
  ["a merge conflict", () => '{\n<<<<<<< HEAD\n"a": 1\n', /run\.json: line 2 starts a merge conflict/],
  ["some other JSON", () => ({ name: "x" }), /neither a baseline nor/],
  ["a newer format", () => ({ format: 4 }), /format 4.*Upgrade/],
  ["endless nesting", () => "[".repeat(1e6), /nesting is deeper than the limit of 200/],
  ["an endless list", () => `[${"0,".repeat(2e6)}0]`, /longer than the limit of 1,000,000/],
])("%s is refused by name", async (_name, change, message) => {
  await expect(loadBaseline(fileOf(change(await recordingOf(runDynamicWorkflow, SCRIPT, { n: 1 }))))).rejects.toThrow(
    message,
  );
});

test("a baseline gives the same with a byte-order mark, CRLF and tabs", async () => {
  const baseline = await triage();
  const file = fileOf("");
  writeFileSync(file, `\uFEFF${JSON.stringify(baseline, null, "\t").replaceAll("\n", "\r\n")}`);
  expect(await loadBaseline(file)).toEqual(baseline);
});

test("a stem with several schemas splits into steps, across baselines", async () => {
  const root = folderWith();
  for (const [name, type] of [
    ["draft", "object"],
    ["review", "array"],
  ]) {
    const script = `${meta} await agent("a", { label: "report:${name}", schema: { type: "${type}" } }); await agent("b", { label: "check 2:${name}" })`;
    await saveBaseline(join(root, `${name}.json`), await recordBaseline(script, { runner: echo }));
  }
  const found = withStepsAlike(await findBaselines(["*.json"], root));
  expect(found.flatMap(({ baseline }) => baseline.calls.map(({ step }) => step))).toEqual([
    "report:draft",
    "check",
    "report:review",
    "check",
  ]);
  await expect(findBaselines(["*.json", "none/*.json"], root)).rejects.toThrow('No file matches "none/*.json"');
});

test("a credential in a recording's arguments does not reach its baseline", async () => {
  const recording = await recordingOf(runDynamicWorkflow, SCRIPT, { n: 1, dbPassword: "made-up-for-this-test" });
  expect(JSON.stringify(await loadBaseline(fileOf(recording)))).not.toContain("made-up-for-this-test");
});
