import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { totalUsd } from "../../src/verdict/purchases.js";
import { PRICES, simulated } from "../simulated.js";
import { projectWith } from "../study/project.js";
import { HEAD, sandbox, suiteSource, triageProject } from "./triage-project.js";

/** An agent eval of 30 trials, each of which costs $1. */
const agentSuite = (name, options = "") => `
await evals.describeAgent("${name}", { trials: 30, cases: [{ name: "hi", instruction: "Hi", expect: [evals.expectation.noToolCalls()] }], ${options}
  agents: { dear: evals.agentHarness(async () => { await simulated({ log, delayMs: 2 }).run("Hi", { label: "${name}" }); return { cost: 1 }; }) } });`;

test("agent evals stop at the budget, fail the run, and are in its spend", async () => {
  const source =
    HEAD + agentSuite("first") + agentSuite("second") + agentSuite("third") + agentSuite("own", "budget: { usd: 30 },");
  const { code, calls, report, output } = await sandbox.project({ "evals/a.eval.ts": source }).vitest();
  // What an agent costs is unknown until it has run, so one run can pass the budget.
  expect([code, calls.length, totalUsd(report.spend), report.complete]).toEqual([1, 36, 36, false]);
  expect(report.agentSuites.map(({ agents }) => agents[0].trials)).toMatchObject([
    { pass: 5, skipped: 25, error: 0 },
    { pass: 1, skipped: 29, error: 0 },
    { pass: 0, skipped: 30, error: 0 },
    { pass: 30, skipped: 0, error: 0 },
  ]);
  expect(report.problems).toEqual([
    expect.stringContaining("84 agent trials did not run. The budget of $5 is used up"),
  ]);
  expect(output).toMatch(/The whole run: \$36\.00 for 36 calls.*Its\s+budget\s+is\s+\$35\.00/s);
});

test("an agent's harness in an eval by hand stops at the budget too", async () => {
  const source = `${HEAD} describeEval("by hand", { harness: evals.agentHarness(() => ({ cost: 2 })) }, (it) => {
    for (const n of [1, 2, 3, 4]) it("run " + n, async ({ run }) => void (await run("Hi")));
  });`;
  const { code, report } = await sandbox.project({ "evals/a.eval.ts": source }).vitest();
  expect([code, totalUsd(report.spend), report.problems.length]).toEqual([1, 4, 2]);
  expect(report.problems[0]).toContain("run 3: The budget of $5 is used up");
});

test("shards divide the run's budget, and a suite's own stays whole", async () => {
  const project = sandbox.project({
    "evals/a.eval.ts": HEAD + agentSuite("a") + agentSuite("own", "budget: { usd: 3 },"),
    "evals/b.eval.ts": HEAD + agentSuite("b"),
  });
  for (const index of [1, 2]) await project.vitest(["run", "evals/", `--shard=${index}/2`, "--reporter=blob"]);
  expect(
    project
      .calls()
      .map(({ label }) => label)
      .sort()
      .join(" "),
  ).toBe("a a b b own own own");
  expect((await project.vitest(["run", "--merge-reports"])).output).toMatch(
    /run: \$7\.00.*Its\s+budget\s+is\s+\$8\.00/s,
  );
});

test("suites that each bought the same answers report both purchases", async () => {
  const suite = (name) =>
    suiteSource(`candidates: ["sim/small"], steps: ["classify"], confirm: false, answers: "${name}"`, name);
  const project = await triageProject();
  project.write({ "evals/a.eval.ts": HEAD + suite("one") + suite("two") });
  const { calls, report } = await project.vitest();
  expect(report.spend.calls).toBe(calls.length);
  expect(totalUsd(report.spend)).toBeCloseTo(2 * totalUsd(report.suites[0].spend));
});

test("a dry run and a killed run leave the last whole report, which does not pass for theirs", async () => {
  const project = await triageProject('candidates: ["sim/small"], steps: ["classify"], confirm: false');
  const saved = (name) => project.read(`.agentprism-evals/${name}`);
  const dry = () => project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect((await dry()).suite.estimate.calls).toBeGreaterThan(0);
  await project.vitest();
  const whole = ["json", "md", "html"].map((extension) => saved(`report.${extension}`));

  expect((await dry()).output).toContain(".agentprism-evals/dry-run.html");
  expect(["json", "md", "html"].map((extension) => saved(`report.${extension}`))).toEqual(whole);
  expect(JSON.parse(saved("dry-run.json")).suites[0].estimate.calls).toBe(0);

  project.write({ "evals/z.eval.ts": "await new Promise(() => setInterval(() => {}, 1000));" });
  const running = project.startVitest();
  await vi.waitUntil(() => !existsSync(project.path(".agentprism-evals/dry-run.html")), 30_000);
  running.signal("SIGKILL");
  await running.ended;
  expect(saved("report.json")).toBe(whole[0]);
  expect(saved("report.md")).toContain("A later run did not finish");
  expect(await project.cli(["report"])).toMatchObject({
    code: 1,
    output: expect.stringContaining("A later run did not"),
  });

  await project.vitest(["run", "evals/triage.eval.ts"]);
  expect((await project.cli(["report"])).code).toBe(0);
});

test("on GitHub Actions, a value is in the log and in nothing that is posted", async () => {
  const project = await triageProject('candidates: ["sim/sloppy"], steps: ["extract"]');
  project.write({
    "unit.test.js": 'import { test } from "vitest"; test("unit", () => { throw new Error("Broken"); });',
  });
  const env = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: project.path("summary.md") };
  const { output } = await project.vitest(["run", "evals/", "unit.test.js"], env);
  expect(output).toMatch(/amount: \d+ → \d+/);
  expect(output.match(/^::error.*/gm)).toEqual([expect.stringContaining("Broken")]);
  expect(project.read("summary.md")).toContain("amount differs");
  expect(project.read("summary.md")).not.toMatch(/\d → \d/);
});

const capped = (usd) => ({
  candidates: ["sim/sloppy"],
  steps: ["extract"],
  prices: { ...PRICES, "sim/big": { input: 1, output: 50 } },
  budget: { usd },
  runner: { ...simulated(), profile: () => ({ id: "capped", tools: false, maxOutputTokens: 128_000 }) },
});

test("a cap of 128,000 tokens does not keep the control from running", async () => {
  const { finding, bought } = await (await projectWith()).run(capped(5));
  expect(bought["sim/big"]).toBeGreaterThan(0);
  expect(finding.verdict).toBe("not-comparable");
});

test("the sum that a study says it lacks is enough to go on", async () => {
  const project = await projectWith();
  const { cause } = (await project.run(capped(0.5))).finding;
  expect((await project.run(capped(0.5 + cause.obstacle.usd))).finding.verdict).toBe("not-comparable");
});
