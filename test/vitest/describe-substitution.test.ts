import { beforeAll, describe, expect, test, vi } from "vitest";
import { totalUsd } from "../../src/verdict/purchases.js";
import { evalFile, HEAD, suiteSource, triageProject } from "./triage-project.js";

const EXTRACT = 'candidates: ["sim/small"], steps: ["extract"]';

describe("a run in which one candidate fails a step", () => {
  const ran = {};
  beforeAll(async () => {
    ran.project = await triageProject('candidates: ["sim/sloppy"], steps: ["classify", "extract"]');
    const reporters = ["junit", "json"].flatMap((kind) => [
      `--reporter=${kind}`,
      `--outputFile.${kind}=results.${kind}`,
    ]);
    Object.assign(ran, await ran.project.vitest(["run", "evals/", ...reporters]));
  });

  test("fails, and so does the command that shows its report", async () => {
    const { code, report, project } = ran;
    expect([code, report.complete, report.problems]).toEqual([
      1,
      true,
      [expect.stringContaining("extract on sim/sloppy")],
    ]);
    expect(await project.cli(["report"])).toMatchObject({ code: 1, stdout: expect.stringContaining("sim/sloppy") });
  });

  test("prints its verdicts within 80 columns", () => {
    const printed = ran.stdout.replace(/^.* report written to .*$/gm, "");
    expect(printed).toContain("sim/sloppy");
    expect(printed.split("\n").filter((line) => line.length > 80)).toEqual([]);
  });

  test("has a row in JUnit for each verdict", () => {
    const rows = ran.project
      .read("results.junit")
      .matchAll(/<testcase .*?name="triage &gt; (.*?)"[^>]*>\s*(<failure)?/g);
    expect([...rows].map(([, name, failure]) => [name, Boolean(failure)])).toEqual([
      ["verdict: classify on sim/sloppy", false],
      ["verdict: extract on sim/sloppy", true],
      ["verdict: the cheapest plan, on the whole workflow", false],
    ]);
  });

  test("has a run and a score in vitest-evals serve for each verdict", async ({ onTestFinished }) => {
    const server = ran.project.start("vitest-evals/bin/vitest-evals.js", ["serve", "results.json", "--port", "0"]);
    onTestFinished(() => server.signal("SIGKILL"));
    const [url] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(server.printed.output), {
      timeout: 60_000,
    });
    const { cases } = await (await fetch(`${url}/data/workspace.json`)).json();
    const scored = cases.filter((one) => one.harness?.run.usage.metadata.cost > 0 && one.eval);
    expect(scored.map((one) => [one.harness.run.output.verdict, one.eval.avgScore])).toEqual([
      ["promising", 1],
      ["not-comparable", 0],
      ["promising", 1],
    ]);
  });
});

test("six suites share the run's budget, the report gives the total, and a second run buys nothing", async () => {
  const project = await triageProject(undefined, { baselines: 8 });
  // The second file fails, and Vitest would then run it first.
  const options = (n) =>
    `${EXTRACT}, gate: ${n > 3}, confirm: false, runner: simulated({ log, id: "runner-${n}" }), prices: { "sim/small": { input: 100, output: 100 } }`;
  const fileOf = (...numbers) => HEAD + numbers.map((n) => suiteSource(options(n), `suite ${n}`)).join("");
  project.write({ "evals/a.eval.ts": fileOf(1, 2, 3), "evals/b.eval.ts": fileOf(4, 5, 6) });
  const { report, calls, output } = await project.vitest();
  expect([calls.length, report.spend.calls, totalUsd(report.spend)]).toEqual([48, 48, expect.closeTo(4.8)]);
  expect(output).toContain("$4.80");
  expect((await project.vitest()).calls).toEqual([]);
});

/** Two files with the same suite, under a budget that is enough for one. */
async function projectWithTwins() {
  const options = `${EXTRACT}, confirm: false`;
  const project = await triageProject(options);
  project.write({
    "evals/second.eval.ts": evalFile(options, "second"),
    "vitest.config.js": project
      .read("vitest.config.js")
      .replace("evalsPlugin()", "evalsPlugin({ budget: { usd: 0.035 } })"),
  });
  return project;
}

test("two files that share answers buy and count them once, within the plugin's budget", async () => {
  const { code, calls, report } = await (await projectWithTwins()).vitest();
  expect([code, calls.length, report.spend.calls, report.spend.reused]).toEqual([0, 30, 30, 0]);
});

test("the wait behind a step's first call does not count against a trial's time limit", async () => {
  const project = await triageProject();
  const slow = "runner: simulated({ log, delayMs: 1300 }), trials: 1, control: false, gate: false";
  project.write({ "evals/triage.eval.ts": evalFile(`${EXTRACT}, ${slow}`) });
  const { suite, calls } = await project.vitest(["run", "evals/", "--testTimeout=2400"]);
  expect(suite.steps[0].candidates[0].trials).toMatchObject({ pass: calls.length, error: 0 });
  expect(calls.length).toBeGreaterThan(1);
});

test("a suite that is refused, not awaited, broken or timed out fails the run by name", async () => {
  const project = await triageProject();
  const silent = 'gate: false, runner: { id: "silent", tools: false, run: () => new Promise(() => {}) }';
  project.write({
    "evals/a.eval.ts":
      evalFile(`${EXTRACT}, candidates: ["sim/small", "sim/wordy"], budget: { usd: 0.001 }`, "dear") +
      suiteSource(`${EXTRACT}, ${silent}`, "silent"),
    "evals/b.eval.ts": evalFile(EXTRACT, "early") + suiteSource(EXTRACT, "late").replace("await ", ""),
    "evals/c.eval.ts": 'throw new Error("broken on purpose");',
  });
  const { code, calls, report } = await project.vitest(["run", "evals/", "--testTimeout=200"]);
  expect([code, calls, report.complete]).toEqual([1, [], false]);
  expect(report.problems).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^dear: Nothing was bought\. The first round/),
      expect.stringContaining('describeSubstitution("late") was not awaited'),
      expect.stringContaining("broken on purpose"),
      expect.stringMatching(/^silent: .*timed out after 200 ms/),
    ]),
  );
  expect(report.problems.filter((problem) => problem.startsWith("dear"))).toHaveLength(1);
});

test("a filter buys only the verdicts that it selects, and is never green", async () => {
  const project = await triageProject('candidates: ["sim/small", "sim/wordy"], steps: ["classify", "extract"]');
  const some = await project.vitest(["run", "evals/", "-t", "extract on sim/wordy"]);
  expect(new Set(some.calls.map(({ label, model }) => `${label} ${model}`))).toEqual(new Set(["extract sim/wordy"]));
  expect([some.code, some.report.problems]).toEqual([1, [expect.stringContaining("trials are missing")]]);
  const none = await project.vitest(["run", "evals/", "-t", "no such test"]);
  expect([none.code, none.report.problems]).toEqual([1, [expect.stringContaining("Nothing was measured")]]);
});

test("a dry run calls nothing through any harness, and estimates shared answers once", async () => {
  const project = await projectWithTwins();
  project.write({
    "evals/second.eval.ts": `${project.read("evals/second.eval.ts")} const runner = simulated({ log });
      const agent = evals.agentHarness(async (prompt) => ({ finalText: await runner.run(prompt, {}) }));
      const inputs = [[evals.substitutionHarness({ runner }), { baseline: "fixtures/triage/ticket-1.json", target: "reply" }], [evals.workflowHarness({ runner }), { script: SCRIPT, args: {} }], [agent, "Hello"]];
      for (const [harness, input] of inputs) describeEval(harness.name, { harness }, (it) => { it("runs", ({ run }) => run(input)); });
      await evals.describeAgent("agent", { agents: { agent }, cases: evals.starterCases });`,
  });
  const { code, calls, report, output } = await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect([code, calls, output]).toEqual([0, [], expect.stringContaining("$0.006")]);
  expect(report.suites.map(({ estimate }) => [estimate.least.calls, estimate.budget.usd])).toEqual([
    [6, 0.035],
    [0, 0.035],
  ]);
});

test("a plain vitest run runs only the unit tests, and spends nothing", async () => {
  const project = await triageProject(EXTRACT);
  project.write({
    "src/sum.test.ts": 'import { expect, test } from "vitest"; test("sum", () => expect(1 + 1).toBe(2));',
  });
  expect(await project.vitest(["run"])).toMatchObject({
    code: 0,
    calls: [],
    report: undefined,
    output: expect.stringContaining("1 passed (1)"),
  });
});
