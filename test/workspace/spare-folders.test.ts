import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openAnswers } from "../../src/model/answers/answer-store.js";
import { storedAnswers } from "../../src/model/answers/stored-answers.js";
import { createBudget } from "../../src/model/money/budget.js";
import { priceList } from "../../src/model/money/prices.js";
import { openWorkspaces } from "../../src/workspace/workspaces.js";
import { git } from "../folders.js";
import { checkout } from "./trials.js";

/** Makes the function that runs one trial, through the stored answers as a suite does. */
function suite() {
  const repository = checkout();
  const workspaces = openWorkspaces({ repository });
  onTestFinished(() => workspaces.close());
  const call = { kind: "agent", prompt: "Work", options: { label: "work" } };
  const baseline = { git: { commit: git(repository, "rev-parse", "HEAD").trim() }, calls: [call] };
  return async (run) => {
    const workspace = workspaces.open({ baseline, call });
    const payment = { budget: createBudget(), prices: priceList(), estimate: () => ({ usd: 0, priced: true }) };
    const settings = {
      ...payment,
      workspace,
      store: openAnswers(".", { mode: "off" }),
      scope: { sample: "", trial: 1 },
    };
    const answer = await storedAnswers({ id: "agent", run }, settings).run(call.prompt, call.options);
    const diff = await workspace.diff();
    await workspace.dispose();
    return { answer, diff, path: workspace.path };
  };
}

test("a folder that a runner never asked for serves the next trial, and one that it did ask for is removed", async () => {
  const trial = suite();
  const kept = [];
  const { path } = await trial(async (_prompt, options) => {
    kept.push(options);
    return "done";
  });
  expect(readdirSync(path)).toEqual([".git"]);
  expect(() => kept[0].cwd).toThrow("The trial has ended");

  const second = await trial(async (_prompt, { cwd }) => writeFileSync(join(cwd, "sum.js"), "a + b\n") ?? cwd);
  expect([second.answer, second.diff]).toEqual(["<workflow-folder>", expect.stringMatching(/-a - b\n\+a \+ b\n$/)]);
  expect(existsSync(path)).toBe(false);

  const third = await trial(async (_prompt, { cwd }) => readFileSync(join(cwd, "sum.js"), "utf8"));
  expect([third.answer, third.diff]).toEqual(["a - b\n", ""]);
});
