import { appendFileSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { claimAnswer } from "../../../src/model/answers/answer-claim.js";
import { openAnswers } from "../../../src/model/answers/answer-store.js";
import { readAnswerUse } from "../../../src/model/answers/answer-use.js";
import { folderWith } from "../../folders.js";

const AT = "2026-01-01T00:00:00.000Z";
const NO_SUCH_PROCESS = 2 ** 30;
const answer = (key, result = `réponse ${key}`) => ({ format: 1, key, at: AT, trial: 1, durationMs: 5, result });
const line = (...args) => `${JSON.stringify(answer(...args))}\n`;
const open = (folder, scratch) => openAnswers(folder, { mode: "auto", scratch });
const resultOf = async (store, key) => (await store.findOrBuy(key, async () => answer(key, "bought"))).answer.result;

test("runs on one folder buy each answer once between them, and leave no claim behind", async () => {
  const [folder, bought] = [join(folderWith(), "answers"), []];
  const keys = [..."abcdefgh"];
  const buy = (key) => async () => bought.push(key) && (await sleep(10, answer(key)));
  const stores = [open(folder), open(folder), open(folder)];
  const found = await Promise.all(stores.flatMap((store) => keys.map((key) => store.findOrBuy(key, buy(key)))));
  expect(bought.sort()).toEqual(keys);
  expect(found.map((one) => one.answer)).toEqual(stores.flatMap(() => keys.map((key) => answer(key))));
  expect(found.filter((one) => one.bought)).toHaveLength(keys.length);
  expect(readdirSync(folder).filter((name) => !name.endsWith(".jsonl"))).toEqual([]);
});

test("a run that waits buys the answer itself if the first one's call fails", async () => {
  const folder = folderWith();
  const failing = open(folder).findOrBuy("a", () => sleep(10).then(() => Promise.reject(new Error("down"))));
  const second = resultOf(open(folder), "a");
  await expect(failing).rejects.toThrow("down");
  expect(await second).toBe("bought");
});

test("an abort ends a wait, and frees the claim of a runner that ignores it", async () => {
  const [folder, buyer, waiter] = [folderWith(), new AbortController(), new AbortController()];
  void open(folder).findOrBuy("a", () => new Promise(() => {}), buyer.signal);
  const waiting = open(folder).findOrBuy("a", async () => answer("a"), waiter.signal);
  waiter.abort(new Error("enough"));
  await expect(waiting).rejects.toThrow("enough");
  buyer.abort();
  expect(await resultOf(open(folder), "a")).toBe("bought");
});

test.each([
  ["was killed a minute ago", NO_SUCH_PROCESS, 60, true],
  ["is out of sight, and touched it just now", NO_SUCH_PROCESS, 0, false],
  ["has been blocked for a minute", process.pid, 60, false],
  ["was killed an hour ago, and whose id is in use again", process.pid, 3600, true],
])("the claim of a buyer that %s", (_name, pid, seconds, lapses) => {
  const folder = folderWith();
  const release = claimAnswer(folder, "a");
  const buyer = readFileSync(join(folder, ".buying-a"), "utf8").replace(/\d+$/, pid);
  release();
  writeFileSync(join(folder, ".buying-a"), buyer);
  const then = new Date(Date.now() - seconds * 1000);
  utimesSync(join(folder, ".buying-a"), then, then);
  const [first, second] = [claimAnswer(folder, "a"), claimAnswer(folder, "a")];
  first?.();
  expect([Boolean(first), second, readdirSync(folder)]).toEqual([lapses, undefined, lapses ? [] : [".buying-a"]]);
});

test("a file whose extension is in upper case is read", async () => {
  expect(await resultOf(open(folderWith({ "OLD.JSONL": line("a") })), "a")).toBe("réponse a");
});

test("a later suite of a run does not read again what an earlier one has", async () => {
  const [folder, scratch] = [folderWith({ "a.jsonl": line("a") + line("b") }), folderWith()];
  const file = join(folder, "a.jsonl");
  utimesSync(file, 1, 1);
  open(folder, scratch);
  // Damage that leaves size and time as they were is seen only by whoever reads the file.
  writeFileSync(file, readFileSync(file, "utf8").replace("{", "["));
  utimesSync(file, 1, 1);
  expect(await resultOf(open(folder, scratch), "b")).toBe("réponse b");
  expect(() => open(folder)).toThrow("a.jsonl:1");
});

test.each([
  ["grows", (file) => appendFileSync(file, line("c"))],
  ["is rewritten longer", (file) => writeFileSync(file, line("c") + line("b") + line("a"))],
  ["is rewritten shorter", (file) => writeFileSync(file, line("b") + line("c").trim())],
])("answers are found in a file that %s during a run", async (_name, change) => {
  const folder = folderWith({ "a.jsonl": line("a") + line("b") });
  const store = open(folder);
  change(join(folder, "a.jsonl"));
  expect([await resultOf(store, "b"), await resultOf(store, "c")]).toEqual(["réponse b", "réponse c"]);
});

test("a record that another run has half written is found once it is whole", async () => {
  const folder = folderWith({ "a.jsonl": line("a") + line("b").slice(0, 30) });
  const store = open(folder);
  appendFileSync(join(folder, "a.jsonl"), line("b").slice(30));
  expect(await resultOf(store, "b")).toBe("réponse b");
});

test("a run's record holds what it read, what it only looked for and what it bought", async () => {
  const [folder, scratch] = [folderWith({ "a.jsonl": line("read") + line("seen") + line("unused") }), folderWith()];
  const store = open(folder, scratch);
  for (const key of ["read", "new"]) await resultOf(store, key);
  for (const key of ["seen", "absent"]) store.has(key);
  expect(readAnswerUse(scratch)).toEqual({
    used: new Map([[folder, new Set(["read", "new", "seen"])]]),
    hasFailed: false,
  });
});
