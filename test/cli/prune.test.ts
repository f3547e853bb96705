import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { pruneCommand } from "../../src/cli/prune.js";
import { openAnswers } from "../../src/model/answers/answer-store.js";
import { startLastRun } from "../../src/vitest/reporting/answers-used.js";
import { folderWith } from "../folders.js";

const [OLD, NEWER, FUTURE] = ["2020", "2021", "2999"].map((year) => `${year}-01-01T00:00:00.000Z`);
const answer = (key, at = OLD) => ({ format: 1, key, at, role: "judge", model: "m", trial: 1, durationMs: 5 });
const line = (...args) => `${JSON.stringify(answer(...args))}\n`;
const INDENTED = `${JSON.stringify(answer("indented"), null, 2)}\n`;
const prune = (flags = {}) => pruneCommand.run([], flags);
const filesIn = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, "utf8")]));

/** A project after a run of one test, which used the answers `used` and `indented`. */
async function afterRun({ run = {}, result = {}, meta = {}, errors = [], during = undefined } = {}) {
  const root = folderWith({
    "evals/a.eval.ts": "",
    "answers/a.jsonl": line("used") + line("stale") + INDENTED,
    "answers/b.JSONL": line("used", NEWER) + line("another run's", FUTURE),
    "answers/c.jsonl": line("gone"),
    "others/a.jsonl": line("never opened"),
  });
  const before = process.cwd();
  process.chdir(root);
  onTestFinished(() => process.chdir(before));
  utimesSync("evals/a.eval.ts", 1, 1);
  const scratch = folderWith();
  const end = startLastRun(root, scratch);
  const store = openAnswers("answers", { mode: "auto", scratch });
  for (const key of ["used", "indented"]) store.has(key);
  await during?.(store, scratch);
  const one = { options: {}, result: () => ({ state: "passed", ...result }), meta: () => ({ agentprismEvals: meta }) };
  const children = { allSuites: () => [], allTests: () => [one] };
  end([{ moduleId: `${root}/evals/a.eval.ts`, errors: () => errors, children }], { errors: [], ...run });
}
const withTrial = (trial) => ({ meta: { entries: [{ kind: "trial", trial }] } });

test("lists what the run did not use, and removes nothing", async () => {
  await afterRun();
  const before = filesIn("answers");
  const { text, json } = await prune();
  expect(json.unused.map(({ key, at }) => [key, at])).toEqual(["used", "stale", "gone"].map((key) => [key, OLD]));
  expect(text).toMatch(/did not use 3 stored answers.*3 answers in answers: .* on m, as judge.*--remove/s);
  expect(filesIn("answers")).toEqual(before);
});

test.each([
  ["a run that passed", {}],
  ["a verdict that failed its gate", { result: { state: "failed", errors: [{ name: "EvalFailure" }] } }],
  ["a study that its budget ended", withTrial({ outcome: "skipped", obstacle: { kind: "budget" } })],
])("after %s it removes them when told to, and keeps the rest as it was written", async (_name, how) => {
  await afterRun(how);
  await prune({ remove: true });
  expect(filesIn("answers")).toEqual({
    "a.jsonl": INDENTED,
    "b.JSONL": line("used", NEWER) + line("another run's", FUTURE),
  });
  expect([existsSync("others/a.jsonl"), (await prune()).json.unused]).toEqual([true, []]);
});

test("keeps what arrived after the run, and a folder outside the project", async () => {
  const outside = folderWith({ "a.jsonl": line("used") + line("another project's") });
  await afterRun({ during: (_store, scratch) => openAnswers(outside, { mode: "auto", scratch }).has("used") });
  writeFileSync("answers/pulled.jsonl", line("pulled"));
  writeFileSync("answers/c.jsonl", line("gone") + line("merged"));
  expect((await prune()).json.unused.map(({ key }) => key)).toEqual(["used", "stale"]);
});

test.each([
  ["was interrupted", { run: { interrupted: true } }, /interrupted/],
  ["was a shard", { run: { shard: true } }, /shard/],
  ["was dry", { run: { dryRun: true } }, /dry run/],
  ["had a dry suite", { meta: { header: { dryRun: true } } }, /dry run/],
  ["skipped a test", { result: { state: "skipped" } }, /skipped/],
  ["could not collect a file", { errors: [new Error("syntax")] }, /errors/],
  ["had a test that threw", { result: { state: "failed", errors: [{ name: "AssertionError" }] } }, /errors/],
  ["had a trial that erred", withTrial({ outcome: "error" }), /errors/],
  ["had an agent that erred", { meta: { agentTrial: { outcome: "error" } } }, /errors/],
  [
    "had a call that failed",
    { during: (store) => store.findOrBuy("x", () => Promise.reject()).catch(() => {}) },
    /errors/,
  ],
  ["lacked a key", withTrial({ outcome: "skipped", obstacle: { kind: "out-of-reach" } }), /could not buy/],
  [
    "was strict and lacked a round",
    withTrial({ outcome: "skipped", obstacle: { kind: "not-stored" } }),
    /could not buy/,
  ],
  ["left out a file", { during: () => writeFileSync("b.eval.js", "") }, /left out b\.eval\.js/],
  ["saw another eval file", { during: () => utimesSync("evals/a.eval.ts", 9e9, 9e9) }, /has changed/],
])("refuses after a run that %s", async (_name, how, message) => {
  await afterRun(how);
  const before = filesIn("answers");
  await expect(prune({ remove: true })).rejects.toThrow(message);
  expect(filesIn("answers")).toEqual(before);
});

test("refuses after a run that was killed, whatever came before it", async () => {
  await afterRun();
  startLastRun(process.cwd(), folderWith());
  await expect(prune({ remove: true })).rejects.toThrow(/interrupted/);
});
