import { expect, test } from "vitest";
import { generator } from "../random.js";
import { META, numberIn, oneStep, projectWith, shape } from "./project.js";
import { REVIEW, reviewer } from "./reviewer.js";

const JUDGED = { judge: "sim/judge", confirm: false, budget: { usd: 50 } };

test("with findings that are reworded, split or a line off, an equal model holds and one that misses half does not", async () => {
  const project = await projectWith({ baselines: 60, script: oneStep(REVIEW), change: reviewer(1) });
  const { suite, problems } = await project.run({
    ...JUDGED,
    candidates: ["sim/small", "sim/sloppy"],
    answers: reviewer(2),
  });
  const [equal, bad] = suite.steps[0].candidates;
  expect([equal.verdict, bad.verdict, problems]).toEqual(["comparable", "not-comparable", []]);
  expect(bad.explanation.join()).toMatch(/findings: recall [3-6]\d% \(control (9\d|100)%\), precision .*; missed "/);
  expect(suite.steps[0].loosened).toEqual(
    expect.arrayContaining([
      { field: "findings", rule: "findings" },
      { field: "reportFile", rule: "ignore" },
    ]),
  );
  const again = await project.run({ ...JUDGED, candidates: ["sim/small", "sim/sloppy"], answers: reviewer(3) });
  expect([again.calls, again.suite.steps[0].candidates[0].gap]).toEqual([[], equal.gap]);
});

test("a harmless change of prompt passes on an open-ended result, and a harmful one does not", async () => {
  const script = oneStep(REVIEW);
  const project = await projectWith({ baselines: 30, script, change: reviewer(1) });
  const verdictWith = async (words) => {
    project.write({ "w.js": script.replace("Input ", words) });
    return (await project.run({ ...JUDGED, script: "w.js", answers: reviewer(2) })).suite.workflow.verdict;
  };
  expect(await verdictWith("Please look at ")).toMatch(/^(comparable|promising)$/);
  expect(await verdictWith("Skim ")).toBe("not-comparable");
});

test("a list that the recorded model reproduces stays exact", async () => {
  const schema = shape({
    lines: { type: "array", items: shape({ item: { type: "string" }, amount: { type: "number" } }) },
  });
  const invoice = (prompt, { model }) => ({
    lines: Array.from({ length: 15 }, (_, at) => ({
      item: `Part number ${at}`,
      amount: numberIn(prompt) * 10 + at + (model === "sim/small" && at === 7 ? 1 : 0),
    })),
  });
  const project = await projectWith({ baselines: 12, script: oneStep(schema), change: invoice });
  const { suite, finding } = await project.run({ ...JUDGED, candidates: ["sim/small"] });
  expect([finding.verdict, suite.steps[0].loosened]).toEqual(["not-comparable", undefined]);
});

test("a confidence that always differs blocks no verdict, and excuses no wrong decision", async () => {
  const schema = shape({ real: { type: "boolean" }, confidence: { type: "number" } });
  const verifier =
    (random) =>
    (prompt, { model }) => ({
      real: model === "sim/sloppy" || numberIn(prompt) % 3 > 0,
      confidence: Number((0.8 + random() / 10).toFixed(3)),
    });
  const project = await projectWith({ baselines: 50, script: oneStep(schema), change: verifier(generator(1)) });
  const { suite } = await project.run({
    confirm: false,
    candidates: ["sim/small", "sim/sloppy"],
    answers: verifier(generator(2)),
  });
  expect(suite.steps[0].candidates.map(({ verdict }) => verdict)).toEqual(["comparable", "not-comparable"]);
  expect(suite.steps[0].candidates[1].explanation.join()).not.toContain("field.");
});

test("where one safe override would change the verdict, that is said without buying anything for it", async () => {
  const schema = shape({ real: { type: "boolean" }, line: { type: "integer" } });
  const answers = (prompt, { model }) => ({
    real: true,
    line: numberIn(prompt) * 40 + (model === "sim/small" ? 1 : 0),
  });
  const project = await projectWith({ baselines: 40, script: oneStep(schema), change: answers });
  const { finding, bought } = await project.run({ confirm: false, candidates: ["sim/small"] });
  expect([finding.verdict, bought]).toEqual(["not-comparable", { "sim/small": 8, "sim/big": 8 }]);
  expect(finding.explanation.at(-1)).toMatch(/^if line may vary, .*fields: \{ step: \{ line: field\.number\(/);
});

test("a word that differs only in case goes to the judge, and is no error where that judge cannot be asked", async () => {
  const script = `${META} return agent("Input " + args.n, { label: "step" });`;
  const project = await projectWith({ script, change: () => "Yes" });
  const options = {
    confirm: false,
    gate: false,
    candidates: ["sim/small"],
    answers: (prompt) => (numberIn(prompt) === 1 ? "yes." : "Yes"),
  };
  expect((await project.run(options)).finding.results.find(({ outcome }) => outcome !== "pass").cause).toBe("no-judge");
  const { problems, finding } = await project.run({ ...options, judge: "sim/judge", mode: "strict" });
  expect([problems, finding.verdict]).toEqual([[], "inconclusive"]);
});
