import { expect, test } from "vitest";
import { createJudgeHarness } from "vitest-evals";
import { z } from "zod";
import { comparable, fieldScorer, substitutionHarness } from "../../src/index.js";
import { FAMILIES, PRICES, simulated } from "../simulated.js";
import { oneStep, projectWith } from "../study/project.js";
import { REVIEW, reviewer } from "../study/reviewer.js";

const contextOf = (output, expected) => ({
  input: "Say it",
  output,
  expected,
  run: { output, usage: {}, session: { events: [] } },
});

test("by hand too, the control shows that a list of findings may vary", async () => {
  await projectWith({ baselines: 1, script: oneStep(REVIEW), change: reviewer(1) });
  const harness = substitutionHarness({ runner: simulated({ change: reviewer(2) }), prices: PRICES });
  const scorer = comparable({ judge: "sim/judge", families: FAMILIES });
  const scoreOf = async (model) => {
    const input = { baseline: "fixtures/triage/ticket-1.json", target: "step", model };
    const run = await harness.run(input);
    return (await scorer.assess({ harness, input, run, output: run.output })).score;
  };
  expect(await scoreOf("sim/small")).toBe(1);
  expect(await scoreOf("sim/sloppy")).toBeCloseTo(2 / 3, 1);
});

test("all that a judge needs is in a run's artifacts", async () => {
  await projectWith({ baselines: 1 });
  const harness = substitutionHarness({ runner: simulated(), prices: PRICES });
  const scorer = comparable({ judge: "sim/judge", families: FAMILIES, runner: simulated() });
  const scores = [];
  for (const model of ["sim/wordy", "sim/sloppy"]) {
    const run = structuredClone(
      await harness.run({ baseline: "fixtures/triage/ticket-1.json", target: "reply", model }),
    );
    scores.push((await scorer.assess({ run, output: run.output })).score);
  }
  expect(scores).toEqual([1, 0]);
});

test("a judge that calls everything equivalent passes nothing", async () => {
  await projectWith({ baselines: 0 });
  const judge = createJudgeHarness({ run: () => ({ reason: "Fine.", verdict: "equivalent" }) });
  const { score, metadata } = await comparable({ judge }).assess(contextOf("asdf asdf", "Your refund is on its way."));
  expect([score, metadata.agentprismEvals.score.cause, metadata.agentprismEvals.score.judgement.check]).toEqual([
    null,
    "judge-untrusted",
    { shown: 2, passed: 2, trusted: false },
  ]);
});

test("a scorer takes a zod schema", async () => {
  const scorer = fieldScorer({ schema: z.object({ amount: z.number().positive() }) });
  const scores = await Promise.all([1, -1].map((amount) => scorer.assess(contextOf({ amount }, { amount }))));
  expect(scores.map(({ score }) => score)).toEqual([1, 0]);
});
