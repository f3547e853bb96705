import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { WorkflowError } from "../../../src/data/errors.js";
import { sha256 } from "../../../src/data/json.js";
import { openAnswers } from "../../../src/model/answers/answer-store.js";
import { storedAnswers } from "../../../src/model/answers/stored-answers.js";
import { createBudget } from "../../../src/model/money/budget.js";
import { openLedger } from "../../../src/model/money/ledger.js";
import { priceList } from "../../../src/model/money/prices.js";
import { folderWith } from "../../folders.js";
import { PRICES, simulated, USAGE } from "../../simulated.js";

const prices = priceList(PRICES);
const SCOPE = { role: "candidate", sample: "s", trial: 1, commit: "c" };
const REQUEST = { label: "reply", model: "sim/small" };

const payment = (budget = createBudget(), estimate = { usd: 0.001, priced: true }) => ({
  budget,
  prices,
  estimate: () => estimate,
});

function ask(folder, inner, { mode = "auto", store = undefined, scope = {}, prompt = "Hello", options = {} } = {}) {
  const runner = storedAnswers(inner, {
    ...payment(),
    store: store ?? openAnswers(folder, { mode }),
    scope: { ...SCOPE, ...scope },
  });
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
  await sleep(2);
  await ask(folder, inner, { ...change, options: { cwd: "/here", ...change.options } });
  expect(inner.calls).toHaveLength(1 + more);
});

test("two askers at once share one purchase", async () => {
  const [folder, inner] = [folderWith(), simulated({ delayMs: 5 })];
  const store = openAnswers(folder);
  await Promise.all([ask(folder, inner, { store }), ask(folder, inner, { store })]);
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
  expect(() => openAnswers(folder)).toThrow(message);
});

test("a folder that cannot be written stops the spending before it starts", async () => {
  const [file, inner] = [join(folderWith(), "a file"), simulated()];
  appendFileSync(file, "");
  await expect(ask(join(file, "answers"), inner)).rejects.toThrow(/answers cannot be stored.*no more are bought/);
  expect(inner.calls).toEqual([]);
});

test("what a tool printed is not stored", async () => {
  const history = [
    { role: "tool", kind: "toolCall", text: "env", toolName: "Bash" },
    { role: "tool", kind: "toolResult", text: "a word that nothing marks as a secret" },
  ];
  const folder = folderWith();
  await ask(folder, simulated({ change: (_prompt, { onHistory }) => void onHistory(history) }));
  expect(JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), "utf8")).history).toEqual([history[0]]);
});

test("a runner with no id is refused, and the id in the message finds its stored answers", async () => {
  const [folder, { id: _, ...unnamed }] = [folderWith(), simulated()];
  const message = await ask(folder, unnamed).catch((error) => error.message);
  // This is how a runner with no id was known in format 1.
  const id = `custom-${sha256(String(unnamed.run).replace(/\s+|__vite_ssr_import_\d+__/g, "")).slice(0, 8)}`;
  expect([message, unnamed.calls]).toEqual([expect.stringContaining(`id: "${id}"`), []]);
});

/** Makes 50 calls at once, and gives how many were sent and how the last ended. */
async function rush(inner, payments, model = "sim/small") {
  const store = openAnswers(folderWith());
  const ends = await Promise.allSettled(
    Array.from({ length: 50 }, (_, at) =>
      storedAnswers(inner, { ...payments[at % payments.length], store, scope: SCOPE }).run(`Hello ${at}`, { model }),
    ),
  );
  return [inner.calls.length, ends.findLast(({ reason }) => reason)?.reason.code];
}

test.each([
  [{ usd: 0.0105 }, "sim/small", { usd: 0.001, priced: true }, 10],
  [{ calls: 7 }, "sim/unpriced", { usd: null, priced: false }, 7],
  [{ usd: 0.0505 }, "sim/unpriced", { usd: 0.01, priced: false }, 5],
])("a budget of %j holds against 50 calls at once to %s", async (limits, model, estimate, allowed) => {
  const payments = [payment(createBudget(limits), estimate)];
  expect(await rush(simulated({ delayMs: 2 }), payments, model)).toEqual([allowed, "BUDGET_EXCEEDED"]);
});

test("processes that share a ledger share one budget", async () => {
  const file = join(folderWith(), "ledger.jsonl");
  const payments = [1, 2, 3].map(() => payment(createBudget({ usd: 0.0105 }, openLedger(file).account("run"))));
  expect(await rush(simulated({ delayMs: 2 }), payments)).toEqual([10, "BUDGET_EXCEEDED"]);
  expect(openLedger(file).spent()).toBeCloseTo(0.01, 6);
});

test("one cheap call does not let dear ones past the budget, where their output is capped", async () => {
  let calls = 0;
  const inner = simulated({
    delayMs: 2,
    change: (_prompt, { onUsage }) => void onUsage({ ...USAGE, cost: calls++ ? 1 : 0.001 }),
  });
  const budget = createBudget({ usd: 5 });
  await rush(inner, [payment(budget, { usd: 0.001, priced: true, ceiling: 1 })]);
  expect(budget.account.totals().spent.usd).toBeCloseTo(4.001);
});

/** A runner whose calls report `costOf` their number, and the most of them that were in flight at once. */
function costing(costOf) {
  const flight = { now: 0, most: 0, calls: 0 };
  const change = async (_prompt, { onUsage }) => {
    const cost = costOf(flight.calls++);
    flight.most = Math.max(flight.most, ++flight.now);
    await sleep(5);
    flight.now--;
    onUsage({ ...USAGE, cost });
  };
  return { inner: simulated({ change }), flight };
}

test.each([1, 2, 20])(
  "uncapped calls whose cost jumps after %i cheap ones pass the budget by one call at most",
  async (cheap) => {
    const budget = createBudget({ usd: 5 });
    const { inner } = costing((call) => (call < cheap ? 0.001 : 3));
    await rush(inner, [payment(budget, { usd: 0.001, priced: true, worst: 0.128 })]);
    expect(budget.account.totals().spent.usd).toBeLessThanOrEqual(5 + 3);
  },
);

test.each([
  ["are priced by their tokens", 5, 0, 8],
  ["report their own cost", 5, 0.001, 2],
  ["report their own cost, on a larger budget", 20, 0.001, 8],
])("uncapped calls that %s run side by side", async (_how, usd, cost, atOnce) => {
  const { inner, flight } = costing(() => cost);
  const ended = await rush(inner, [payment(createBudget({ usd }), { usd: 0.001, priced: true, worst: 0.128 })]);
  expect(ended).toEqual([50, undefined]);
  expect(flight.most).toBeGreaterThanOrEqual(atOnce);
});

test("a request that may have been billed is counted each time that it is sent", async () => {
  let sent = 0;
  const run = async (_prompt, { beforeResend }) => {
    for (sent++; sent % 5 > 0; sent++) await beforeResend();
    throw new WorkflowError("The connection dropped.", "AGENT_EXECUTION_ERROR", { details: { mayBeBilled: true } });
  };
  const receipts = [];
  const settings = { ...payment(createBudget({ usd: 0.0075 })), store: openAnswers(folderWith()), scope: SCOPE };
  const runner = storedAnswers(
    { id: "flaky", tools: false, run },
    { ...settings, onReceipt: (one) => receipts.push(one) },
  );
  await expect(runner.run("Hello", REQUEST)).rejects.toThrow("dropped");
  await expect(runner.run("Hello", REQUEST)).rejects.toMatchObject({ code: "BUDGET_EXCEEDED" });
  expect([sent, receipts.length]).toEqual([7, 7]);
});
