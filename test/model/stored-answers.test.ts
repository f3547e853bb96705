import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WorkflowError } from "../../src/data/errors.js";
import { openAnswers } from "../../src/model/answer-store.js";
import { budgeted, createBudget } from "../../src/model/budget.js";
import { priceList } from "../../src/model/prices.js";
import { storedAnswers } from "../../src/model/stored-answers.js";
import { folderWith } from "../folders.js";
import { PRICES, simulated } from "../simulated.js";

const prices = priceList(PRICES);
const SCOPE = { role: "candidate", sample: "s", trial: 1, commit: "c" };
const REQUEST = { label: "reply", model: "sim/small" };

function ask(folder, inner, { mode = "auto", scope = {}, prompt = "Hello", options = {} } = {}) {
  const runner = storedAnswers(inner, { store: openAnswers(folder, mode), scope: { ...SCOPE, ...scope }, prices });
  return runner.run(prompt, { ...REQUEST, ...options });
}

/** Another folder with the same answers, after `change` to the text of their file. */
async function storedThen(change) {
  const [first, second] = [folderWith(), folderWith()];
  for (const trial of [1, 2]) await ask(first, simulated(), { scope: { trial } });
  cpSync(first, second, { recursive: true });
  const file = join(second, readdirSync(second)[0]);
  writeFileSync(file, change(readFileSync(file, "utf8")));
  return second;
}

test.each([
  [{}, 0],
  [{ options: { cwd: "/elsewhere" } }, 0],
  [{ prompt: "Other" }, 1],
  [{ options: { model: "sim/big" } }, 1],
  [{ options: { schema: {} } }, 1],
  [{ options: { occurrence: 1 } }, 1],
  [{ scope: { trial: 2 } }, 1],
  [{ scope: { role: "control" } }, 1],
  [{ scope: { commit: "d" } }, 1],
  [{ mode: "record" }, 1],
  [{ mode: "off" }, 1],
])("after one answer, %j buys %i more", async (change, more) => {
  const [folder, inner] = [folderWith(), simulated()];
  await ask(folder, inner, { options: { cwd: "/here" } });
  await ask(folder, inner, { ...change, options: { cwd: "/here", ...change.options } });
  expect(inner.calls).toHaveLength(1 + more);
});

test("two askers at once share one purchase", async () => {
  const [folder, inner] = [folderWith(), simulated({ delayMs: 5 })];
  await Promise.all([ask(folder, inner), ask(folder, inner)]);
  expect(inner.calls).toHaveLength(1);
});

test.each([
  ["AGENT_REFUSED", 1],
  ["AGENT_EXECUTION_ERROR", 2],
])("a failure with code %s is bought %i times in two runs", async (code, times) => {
  const [folder, inner] = [folderWith(), simulated({ change: () => Promise.reject(new WorkflowError("No.", code)) })];
  for (const _ of [1, 2]) await expect(ask(folder, inner)).rejects.toMatchObject({ code });
  expect(inner.calls).toHaveLength(times);
});

test.each([
  ["a byte-order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`, 0],
  ["indentation", (text) => text.replace(/.+/g, (line) => JSON.stringify(JSON.parse(line), null, 4)), 0],
  ["a torn last record", (text) => text.slice(0, -30), 1],
])("answers are found after %s", async (_name, change, lost) => {
  const [folder, inner] = [await storedThen(change), simulated()];
  for (const trial of [1, 2]) await ask(folder, inner, { scope: { trial } });
  expect(inner.calls).toHaveLength(lost);
});

test.each([
  [(text) => text.replace("{", "{{"), /\.jsonl:1: not valid JSON/],
  [(text) => text.replace("\n", "\n<<<<<<< HEAD\n"), /\.jsonl:2: a merge conflict/],
  [(text) => text.replace('"format":1', '"format":2'), /\.jsonl:1: .*Upgrade/],
])("other damage is named by file and line", async (change, message) => {
  const folder = await storedThen(change);
  expect(() => openAnswers(folder, "auto")).toThrow(message);
});

test("a folder that cannot be written stops the spending before it starts", async () => {
  const [file, inner] = [join(folderWith(), "a file"), simulated()];
  appendFileSync(file, "");
  await expect(ask(join(file, "answers"), inner)).rejects.toThrow(/answers cannot be stored.*no more are bought/);
  expect(inner.calls).toEqual([]);
});

test.each([
  [{ usd: 0.0105 }, "sim/small", 10],
  [{ calls: 7 }, "sim/unpriced", 7],
])("a budget of %j holds against 50 calls at once", async (limits, model, allowed) => {
  const inner = simulated({ delayMs: 2 });
  const runner = budgeted(inner, {
    budget: createBudget(limits),
    prices,
    estimate: () => (model in PRICES ? 0.001 : null),
  });
  const ends = await Promise.allSettled(Array.from({ length: 50 }, () => runner.run("Hello", { model })));
  expect([inner.calls.length, ends.at(-1).reason.code]).toEqual([allowed, "BUDGET_EXCEEDED"]);
});
