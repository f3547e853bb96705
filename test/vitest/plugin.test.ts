import { expect, test } from "vitest";
import { evalsPlugin } from "../../src/plugin.js";
import { sandbox } from "./triage-project.js";

const PLUGIN = 'import { evalsPlugin } from "agentprism-evals/plugin";';
const evalNamed = (name) => `import { appendFileSync } from "node:fs";
import { inject, test } from "vitest";
test("runs", () => appendFileSync("calls.log", JSON.stringify(["${name}", process.env.OWNER ?? "root", inject("agentprismEvals").budget]) + "\\n"));`;

test("with test.projects each eval runs once, in the project that names it or else in the root's, on the lowest budget", async () => {
  const project = sandbox.project({
    "vitest.config.js": `${PLUGIN} export default { plugins: [evalsPlugin({ budget: { usd: 2 } })], test: { projects: [
      "packages/*",
      { extends: true, test: { name: "unit" } },
      { extends: true, test: { name: "slow", include: ["evals/slow*"], env: { OWNER: "slow" } } },
      { extends: true, test: { name: "again", include: ["evals/slow*"], env: { OWNER: "again" } } },
    ] } };`,
    "evals/a.eval.ts": evalNamed("a"),
    "evals/slow (1).eval.ts": evalNamed("slow"),
    "packages/plain/evals/b.eval.ts": evalNamed("b"),
    "packages/own/evals/c.eval.ts": evalNamed("c"),
    "packages/own/vitest.config.js": `${PLUGIN} export default { plugins: [evalsPlugin()], test: { env: { OWNER: "own" } } };`,
    "packages/rich/vitest.config.js": `${PLUGIN} export default { plugins: [evalsPlugin({ budget: { usd: 9, calls: 7 } })] };`,
  });
  const { code, calls, report } = await project.vitest();
  const budget = { usd: 2, calls: 7 };
  expect([code, report.complete, calls.toSorted()]).toEqual([
    0,
    true,
    [
      ["a", "root", budget],
      ["b", "root", budget],
      ["c", "own", budget],
      ["slow", "slow", budget],
    ],
  ]);
});

test.each([{ budget: 5 }, { budget: { usd: -1 } }, { budget: { dollars: 1 } }, { budgets: {} }])(
  "the options %j are refused",
  (options) => expect(() => evalsPlugin(options)).toThrow(/^evalsPlugin: .*budget/),
);
