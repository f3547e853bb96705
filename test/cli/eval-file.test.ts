import { join } from "node:path";
import { parse } from "acorn";
import { beforeEach, expect, test, vi } from "vitest";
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

beforeEach(() => {
  for (const name of Object.keys(process.env).filter((one) => one.endsWith("_API_KEY"))) vi.stubEnv(name, undefined);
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

test("the budget covers every input of each step on the candidates and the recorded model", async () => {
  const dear = (step) =>
    Array(30).fill(call(step, { options: { model: "claude/opus" }, usage: { ...usage, cost: 2 } }));
  const { budget, text, notes } = await made([...dear("plan"), ...dear("review")], { script: "" });
  expect(budget).toBeGreaterThan(2 * 30 * 2);
  expect(budget).toBeLessThan(2 * 30 * 2 * 3);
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

const opus = "anthropic/claude-opus-4-8";
const [haiku, sonnet] = ["anthropic/claude-haiku-5-5", "anthropic/claude-sonnet-5-5"];
const [luna, terra] = ["openai/gpt-5.6-luna", "openai/gpt-5.6-terra"];

test.each([
  [opus, [], [haiku, sonnet, "anthropic/claude-haiku-4-5"], terra, /Set ANTHROPIC_API_KEY.*Set OPENAI_API_KEY/],
  [opus, ["ANTHROPIC"], [haiku, sonnet, "anthropic/claude-haiku-4-5"], undefined, /Only one maker has a key/],
  [opus, ["ANTHROPIC", "OPENAI"], [haiku, luna, sonnet], [terra, sonnet], /It tries/],
  [opus, ["OPENAI", "GEMINI", "ANTHROPIC"], [haiku, luna, "google/gemini-3.5-flash-lite"], [terra, sonnet], /It tries/],
  [opus, ["OPENAI"], [luna, terra, "openai/gpt-5.4-mini"], undefined, /Set ANTHROPIC_API_KEY/],
  [luna, ["OPENAI", "ANTHROPIC"], [haiku, "openai/gpt-4.1-nano"], [terra, sonnet], /It tries/],
  [haiku, ["ANTHROPIC"], [haiku], undefined, /No suggested model with a key is cheaper/],
])("a step on %s, with keys for %j, tries %j", async (model, keys, candidates, judge, note) => {
  for (const key of keys) vi.stubEnv(`${key}_API_KEY`, "a-key");
  const { text, notes } = await made([call("reply", { options: { model }, result: "We have sent it again." })]);
  const option = (name) => new RegExp(`^  ${name}: (.*),$`, "m").exec(text)?.slice(1).map(JSON.parse)[0];
  expect(["candidates", "judge", "cascades"].map(option)).toEqual([candidates, judge, true]);
  expect(notes.join(" ")).toMatch(note);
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
