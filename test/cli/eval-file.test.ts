import { join } from "node:path";
import { parse } from "acorn";
import { expect, test } from "vitest";
import { evalFile } from "../../src/cli/eval-file.js";
import { folderWith } from "../folders.js";

const usage = { input: 1000, output: 100, cacheRead: 0, cacheWrite: 0, total: 1100, cost: 0 };
const call = (step, more = {}) => ({
  kind: "agent",
  step,
  prompt: "Hi",
  options: { model: "openai/gpt-4.1" },
  result: true,
  usage,
  ...more,
});

async function made(calls, more = {}, files = {}) {
  const root = folderWith({ "a.json": "", ...files });
  const file = await evalFile(
    "shop",
    [{ file: join(root, "a.json"), baseline: { calls, result: null, ...more } }],
    root,
  );
  parse(file.text, { ecmaVersion: "latest", sourceType: "module" });
  return file;
}

test("the budget covers eight inputs of each step on the candidate and the recorded model", async () => {
  const dear = (step) =>
    Array(30).fill(call(step, { options: { model: "claude/opus" }, usage: { ...usage, cost: 2 } }));
  const { budget, text, notes } = await made([...dear("plan"), ...dear("review")], { script: "" });
  expect([budget >= 2 * 8 * 2, budget <= 2 * 8 * 4]).toEqual([true, true]);
  expect([text, notes[0]]).toEqual([
    expect.stringContaining(`budget: { usd: ${budget} }`),
    expect.stringContaining(`$${budget}.00`),
  ]);
  expect((await made([call("plan")])).budget).toBe(5);
});

test("a judge is named only where there is free text", async () => {
  expect((await made([call("sort")])).text).not.toContain("judge");
  expect((await made([call("reply", { result: "We have sent it again." })])).text).toContain('judge: "anthropic/');
});

test("steps that lack something get a commented form, whatever their names hold", async () => {
  const result = { toolCalls: [{ name: "find", arguments: {} }] };
  const { text } = await made([
    call("a\u2028b\nc", { lacks: ["tools"], result }),
    call("facts", { lacks: ["schema"] }),
  ]);
  expect(text).toMatch(/\/\/ requests: \{[\s\S]*\/\/ +\{ name: "find"[\s\S]*\/\/ +"facts": \{\n +\/\/ +schema:/);
});

test("a step that writes gets npm test as its check, or else is left out until it has one", async () => {
  const calls = [call("plan"), call("fix", { wrote: true })];
  const npm = { "package.json": '{"scripts":{"test":"vitest run"}}', "package-lock.json": "{}" };
  expect((await made(calls, { script: "" }, npm)).text).toMatch(/^ {2}check: .*npm test/m);
  expect((await made(calls, { script: "" })).text).toMatch(/^ {2}\/\/ check: .*\n {2}steps: \["plan"\]/m);
});
