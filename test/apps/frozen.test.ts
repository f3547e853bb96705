import { cpSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadBaseline } from "../../src/core.js";
import { clearEnvironment } from "../model/providers/loopback.js";
import { projectWith } from "../study/project.js";
import { support } from "./frozen-app.js";

const FROZEN = fileURLToPath(new URL("../frozen/app", import.meta.url));

async function replay(options) {
  const project = await projectWith({ baselines: 0 });
  clearEnvironment();
  cpSync(FROZEN, "fixtures", { recursive: true });
  const usual = { runner: null, prices: undefined, families: undefined, mode: "strict" };
  return project.run({ ...usual, baselines: "fixtures/support", app: support, ...options });
}

test.each([1, 2])("the format-3 baseline of an app's run %i opens whole", async (n) => {
  const file = `${FROZEN}/support/${n}.json`;
  expect(await loadBaseline(file)).toEqual({ ...JSON.parse(readFileSync(file, "utf8")), format: 3 });
});

test("the frozen runs of an app pass its guard with no key", async () => {
  const { problems, suite } = await replay();
  expect([problems, suite.workflow.changedSteps, suite.workflow.inputs]).toEqual([[], [], 2]);
});

test("the stored answers of a swap on an app, and of the call that it changed, are found again", async () => {
  const { problems, suite } = await replay({ plan: { route: "anthropic/claude-haiku-4-5" }, trials: 1, gate: false });
  expect(problems).toEqual([]);
  expect(suite.workflow.trials).toMatchObject({ pass: 1, fail: 1, error: 0 });
  expect(suite.spend.calls).toBe(0);
});
