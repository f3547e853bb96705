import { expect, test } from "vitest";
import { evalFile, HEAD, triageProject } from "./triage-project.js";

const EXTRACT = 'candidates: ["sim/small"], steps: ["extract"]';

test("each verdict is a row in JUnit, and one candidate that fails a step fails the run", async () => {
  const project = await triageProject('candidates: ["sim/sloppy"], steps: ["classify", "extract"]');
  const { code, report, output } = await project.vitest([
    "run",
    "evals/",
    "--reporter=junit",
    "--outputFile=junit.xml",
  ]);
  expect([code, report.complete, report.problems]).toEqual([
    1,
    true,
    [expect.stringContaining("extract on sim/sloppy is not comparable")],
  ]);
  const rows = [...project.read("junit.xml").matchAll(/<testcase .*?name="triage &gt; (.*?)"[^>]*>\s*(<failure)?/g)];
  expect(rows.map(([, name, failure]) => [name, Boolean(failure)])).toEqual([
    ["verdict: classify on sim/sloppy", false],
    ["verdict: extract on sim/sloppy", true],
    ["verdict: the cheapest plan, on the whole workflow", false],
  ]);
  expect(
    Math.max(
      ...output
        .slice(output.indexOf("triage · 6"))
        .split("\n")
        .map((line) => line.length),
    ),
  ).toBeLessThanOrEqual(80);
  expect((await project.cli(["report"])).code).toBe(1);
});

test("six suites share the run's budget, and the report gives the total", async () => {
  const project = await triageProject(undefined, { baselines: 8 });
  for (const n of [1, 2, 3, 4, 5, 6]) {
    const options = `${EXTRACT}, gate: false, confirm: false, runner: simulated({ log, id: "runner-${n}" }), prices: { "sim/small": { input: 100, output: 100 } }`;
    project.write({
      [`evals/${n % 2}.eval.ts`]:
        n > 2
          ? project.read(`evals/${n % 2}.eval.ts`) + evalFile(options, `suite ${n}`).replace(HEAD, "")
          : evalFile(options, `suite ${n}`),
    });
  }
  const { report, calls, output } = await project.vitest();
  expect(report.spend).toMatchObject({ calls: calls.length, usd: { candidates: expect.closeTo(calls.length * 0.1) } });
  expect([calls.length, output]).toEqual([48, expect.stringContaining("The whole run: $4.80")]);
  expect((await project.vitest()).calls).toEqual([]);
});

test("two files that share answers buy and count them once, within the plugin's budget", async () => {
  const options = `${EXTRACT}, confirm: false`;
  const project = await triageProject(options);
  project.write({ "evals/second.eval.ts": evalFile(options, "second") });
  project.write({
    "vitest.config.js": project
      .read("vitest.config.js")
      .replace("evalsPlugin()", "evalsPlugin({ budget: { usd: 0.035 } })"),
  });
  const dry = await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect(dry.report.suites.map(({ estimate }) => [estimate.least.calls, estimate.budget.usd])).toEqual([
    [6, 0.035],
    [0, 0.035],
  ]);
  const { code, calls, report } = await project.vitest();
  expect([code, calls.length, report.spend.calls, report.spend.reused]).toEqual([0, 30, 30, 0]);
});

test("a suite that is refused, not awaited, broken or timed out fails the run by name", async () => {
  const project = await triageProject();
  const late = evalFile(EXTRACT, "late").replace(HEAD, "").replace("await ", "");
  project.write({
    "evals/a.eval.ts": evalFile(`${EXTRACT}, candidates: ["sim/small", "sim/wordy"], budget: { usd: 0.001 }`, "dear"),
    "evals/b.eval.ts": evalFile(EXTRACT, "early") + late,
    "evals/c.eval.ts": 'throw new Error("broken on purpose");',
    "evals/d.eval.ts": evalFile(
      `${EXTRACT}, gate: false, runner: { id: "silent", tools: false, run: () => new Promise(() => {}) }`,
      "silent",
    ),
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

test("a dry run calls nothing through any harness", async () => {
  const project = await triageProject(EXTRACT);
  project.write({
    "evals/others.eval.ts": `${HEAD} const runner = simulated({ log });
      const agent = evals.agentHarness(async (prompt) => ({ finalText: await runner.run(prompt, {}) }));
      const inputs = [[evals.substitutionHarness({ runner }), { baseline: "fixtures/triage/ticket-1.json", target: "reply" }], [evals.workflowHarness({ runner }), { script: SCRIPT, args: {} }], [agent, "Hello"]];
      for (const [harness, input] of inputs) describeEval(harness.name, { harness }, (it) => { it("runs", ({ run }) => run(input)); });
      await evals.describeAgent("agent", { agents: { agent }, cases: evals.starterCases });`,
  });
  const { code, calls, output } = await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect([code, calls, output]).toEqual([0, [], expect.stringMatching(/at least \$0\.0060 .*at\s+most/s)]);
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
