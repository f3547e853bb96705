import { expect, test } from "vitest";
import { price, review, risk, slug } from "./noisy.js";
import { oneStep, projectWith } from "./project.js";

const OPTIONS = { judge: "sim/judge", budget: { usd: 100 }, gate: false };
const low = (estimate, { n }) => Math.round(65 * estimate(n)) / 100;
const BESIDE = "beside an enum";

async function projectOf({ schema, answers }) {
  const project = await projectWith({ baselines: 60, script: oneStep(schema), change: answers(101) });
  return async (options) => (await project.run({ ...OPTIONS, answers: answers(7), ...options })).suite;
}

test.each([
  ["a price that is always 0", price(BESIDE, { noise: 0.3, fault: () => 0 }), /value: [\d.]+ → 0/],
  ["prices that are all 35% low", price("in a list", { noise: 0.3, fault: low }), /items\[\]\.value runs lower/],
  ["a risk that is always 50", risk("alone", { low: 30, high: 70, fault: () => 50 }), /value hardly varies/],
  ["another input's risk", risk(BESIDE, { low: 25, high: 75, fault: (score, { n }) => score(n + 1) }), /value/],
  ["an empty slug", slug(BESIDE, () => ""), /value: "ticket-.*" → ""/],
  ["a constant slug", slug(BESIDE, () => "some-ticket-slug"), /value hardly varies/],
  [
    "half of the grave findings",
    review({ label: "tier", grave: () => 2, slight: 12, found: 0.8 }),
    /misses findings with findings\[\]\.tier = "must"/,
  ],
  [
    "more slight findings in place of unlabelled grave ones",
    review({ grave: () => 3, slight: 10, found: 0.6, eager: 0.85 }),
    /misses findings that the recorded model nearly always repeats/,
  ],
])("an equally noisy model holds, and one that gives %s does not", async (_, step, why) => {
  const suite = await (await projectOf(step))({ confirm: false, candidates: ["sim/small", "sim/sloppy"] });
  const [equal, bad] = suite.steps[0].candidates;
  expect([equal.verdict, bad.verdict]).toEqual(["comparable", "not-comparable"]);
  expect(bad.explanation.join()).toMatch(why);
});

test("a workflow's result is held to the same", async () => {
  const run = await projectOf(risk(BESIDE, { low: 30, high: 70, fault: () => 50 }));
  expect((await run({ plan: "sim/small" })).workflow.verdict).toBe("comparable");
  expect((await run({ plan: "sim/sloppy" })).workflow.cause).toMatchObject({ kind: "loose-value", fault: "constant" });
});

test("a number that is all noise proves nothing alone, and does no harm beside a field that can fail", async () => {
  const findingOf = async (layout) => {
    const run = await projectOf(risk(layout, { low: 50, high: 50 }));
    return (await run({ confirm: false, candidates: ["sim/small"] })).steps[0].candidates[0];
  };
  expect(await findingOf("alone")).toMatchObject({ verdict: "inconclusive", cause: { kind: "cannot-tell" } });
  expect((await findingOf(BESIDE)).verdict).toBe("comparable");
});
