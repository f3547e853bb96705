import { expect, test } from "vitest";
import { SCRIPT } from "../simulated.js";
import { evalFile, HEAD, triageProject } from "./triage-project.js";

test("a swap whose model is never asked is not comparable", async () => {
  const project = await triageProject('script: "today.js", plan: { extrct: "sim/sloppy" }');
  project.write({ "today.js": SCRIPT });
  expect(await project.vitest()).toMatchObject({ code: 1, output: expect.stringContaining('step "extrct"') });

  project.set('script: "today.js", plan: { extract: "sim/sloppy" }');
  project.write({ "today.js": SCRIPT.replace(/const \{ amount \}.*/, "const amount = args.n * 10;") });
  expect(await project.vitest()).toMatchObject({
    code: 1,
    suite: { workflow: { verdict: "inconclusive", explanation: [expect.stringContaining("never tried")] } },
  });
});

test("a workflow that returns nothing proves nothing, and nothing is bought", async () => {
  const project = await triageProject('plan: "sim/sloppy"', { script: SCRIPT.replace(/return \{.*/, "") });
  expect(await project.vitest()).toMatchObject({
    code: 1,
    calls: [],
    output: expect.stringContaining("returns nothing"),
  });
});

test("a survey in which no trial was scored fails", async () => {
  const { code, report } = await (
    await triageProject('candidates: ["sim/wordy", "sim/sloppy"], steps: ["reply"]')
  ).vitest();
  expect([code, report.problems]).toEqual([1, [expect.stringMatching(/nothing was measured.*set judge/)]]);
});

test("a suite that is not awaited fails its file", async () => {
  const project = await triageProject();
  const second = evalFile('candidates: ["sim/sloppy"]', "second").replace(HEAD, "").replace("await ", "");
  project.write({ "evals/a.eval.ts": evalFile('candidates: ["sim/small"]') + second });
  expect(await project.vitest()).toMatchObject({
    code: 1,
    output: expect.stringContaining('describeSubstitution("second") was not awaited'),
  });
});

test("an answer that holds a secret still equals its reference, with or without the variable", async () => {
  const say = '() => "Deploy to acme-billing-prod."';
  const project = await triageProject(
    `candidates: ["sim/small"], steps: ["reply"], confirm: false, runner: simulated({ change: ${say} })`,
    {
      change: (_prompt, { label }) => (label === "reply" ? "Deploy to acme-billing-prod." : undefined),
    },
  );
  expect((await project.vitest(undefined, { SONAR_PROJECT_KEY: "acme-billing-prod" })).code).toBe(0);
  expect((await project.vitest()).code).toBe(0);
});

test("a dry run calls nothing through any harness", async () => {
  const project = await triageProject('candidates: ["sim/small"]');
  project.write({
    "evals/others.eval.ts": `${HEAD} const runner = simulated({ log });
      const agent = evals.agentHarness(async (prompt) => ({ finalText: await runner.run(prompt, {}) }));
      const inputs = [[evals.substitutionHarness({ runner }), { baseline: "fixtures/triage/ticket-1.json", target: "reply" }], [evals.workflowHarness({ runner }), { script: SCRIPT, args: {} }], [agent, "Hello"]];
      for (const [harness, input] of inputs) describeEval(harness.name, { harness }, (it) => { it("runs", ({ run }) => run(input)); });
      await evals.describeAgent("agent", { agents: { agent }, cases: evals.starterCases });`,
  });
  expect(await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" })).toMatchObject({ code: 0, calls: [] });
});

test("two files that share answers buy them once", async () => {
  const options =
    'candidates: ["sim/small"], steps: ["extract"], confirm: false, runner: simulated({ log, delayMs: 20 })';
  const project = await triageProject(options);
  project.write({ "evals/second.eval.ts": evalFile(options, "second") });
  expect((await project.vitest(["run", "evals/", "--maxWorkers=2"])).calls).toHaveLength(30);
});
