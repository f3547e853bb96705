import { expect, test } from "vitest";
import { field } from "../../src/core.js";
import { renderHtml } from "../../src/report/html/page.js";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderTerminal } from "../../src/report/terminal.js";
import { generator } from "../random.js";
import { META, numberIn, oneStep, projectWith, shape, verdicts } from "./project.js";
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
  expect(suite.steps[0].loosened).toEqual(
    expect.arrayContaining([
      { field: "findings", rule: "findings" },
      expect.objectContaining({ field: "reportFile", rule: "ignore" }),
    ]),
  );
  const again = await project.run({ ...JUDGED, candidates: ["sim/small", "sim/sloppy"], answers: reviewer(3) });
  expect([again.calls, again.suite.steps[0].candidates[0].gap]).toEqual([[], equal.gap]);
});

test("where answers earn part credit, every rendering gives both sides' scores and no count of passes", async () => {
  const project = await projectWith({ baselines: 60, script: oneStep(REVIEW), change: reviewer(1) });
  const { suite } = await project.run({ ...JUDGED, candidates: ["sim/sloppy"], answers: reviewer(2) });
  const report = { format: 2, complete: true, problems: [], suites: [suite], agentSuites: [] };
  const terminal = renderTerminal(report, { columns: 200, color: false, verbose: true });
  for (const text of [terminal, renderMarkdown(report), renderHtml([{ name: "report", report }])]) {
    expect(text).toMatch(/scored [4-7]\d% vs (9\d|100)%/);
    expect(text).not.toMatch(/passed \d+\/\d\d/);
  }
});

test("a failure shows what was missed and what was added, with recall and precision beside the control's", async () => {
  const project = await projectWith({ baselines: 8, script: oneStep(REVIEW), change: reviewer(1) });
  const [review, invented] = [reviewer(2), { file: "src/none.ts", line: 1, message: "An invented fault" }];
  const answers = (prompt, call) => {
    const answer = review(prompt, call);
    return call.model === "sim/sloppy" ? { ...answer, findings: [...answer.findings, invented] } : answer;
  };
  const { finding } = await project.run({ ...JUDGED, candidates: ["sim/sloppy"], answers });
  const { missed, added } = finding.results[0].findings[0];
  expect([finding.verdict, added]).toEqual(["not-comparable", expect.arrayContaining([invented])]);
  expect(missed.map(({ file }) => file)).toEqual(expect.arrayContaining(["src/part-1.ts", "src/part-3.ts"]));
  expect(finding.explanation.join()).toMatch(
    /recall [3-6]\d% \(control (9\d|100)%\), precision [4-7]\d% \(control (9\d|100)%\).*missed.*added/,
  );
});

/** A step that lists findings as texts. */
const listing = (findings) => ({
  script: oneStep(shape({ findings: { type: "array", items: { type: "string" } } })),
  change: (prompt) => ({ findings: findings(numberIn(prompt)) }),
});
const PAIRED = { ...JUDGED, candidates: ["sim/small"], fields: { step: { findings: field.findings() } } };

test("pairing costs one request for each order, however long the lists, and identical answers are paired once", async () => {
  const defects = (words, n) => Array.from({ length: 25 }, (_, at) => `${words} defect ${n}-${at}`);
  const project = await projectWith({ baselines: 3, ...listing((n) => defects("There is", n)) });
  const judge = reviewer(1);
  const answers = (prompt, call) =>
    call.label === "judge" ? judge(prompt, call) : { findings: defects("Mind", numberIn(prompt)) };
  const { finding, calls } = await project.run({ ...PAIRED, trials: 4, answers });
  const pairings = calls.filter(({ label, prompt }) => label === "judge" && prompt.includes("Mind defect"));
  expect([finding.trials.pass, pairings.length]).toEqual([12, 3 * 2]);
});

test("an invented finding against an empty list fails, under a judge that agrees to anything", async () => {
  const project = await projectWith(listing(() => []));
  const agreeing = { reason: "Fine.", verdict: "equivalent", pairs: [{ a: 1, b: 1 }] };
  const answers = (_prompt, { label, model }) =>
    label === "judge" ? agreeing : { findings: model === "sim/small" ? ["An invented fault in the cart"] : [] };
  for (const fields of [PAIRED.fields, undefined])
    expect((await project.run({ ...PAIRED, fields, answers })).finding.verdict).toBe("not-comparable");
});

test("stating an optional argument at its default is no fault, and stating another value is", async () => {
  const schema = { ...shape({ id: { type: "integer" }, limit: { type: "integer", default: 10 } }), required: ["id"] };
  const stated = { "sim/small": { limit: 10 }, "sim/sloppy": { limit: 99 } };
  const change = (prompt, { model }) => ({ id: numberIn(prompt), ...stated[model] });
  const project = await projectWith({ script: oneStep(schema), change });
  const { suite } = await project.run({ confirm: false, candidates: ["sim/small", "sim/sloppy"] });
  expect(verdicts(suite)).toEqual({ "step sim/small": "promising", "step sim/sloppy": "not-comparable" });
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

test("a confidence and a commit id that always differ are set aside, and excuse no wrong decision", async () => {
  const schema = shape({ real: { type: "boolean" }, confidence: { type: "number" }, commit: { type: "string" } });
  const verifier =
    (random) =>
    (prompt, { model }) => ({
      real: model === "sim/sloppy" || numberIn(prompt) % 3 > 0,
      confidence: Number((0.8 + random() / 10).toFixed(3)),
      commit: random().toString(16).slice(2, 12),
    });
  const project = await projectWith({ baselines: 50, script: oneStep(schema), change: verifier(generator(1)) });
  const { suite } = await project.run({
    confirm: false,
    candidates: ["sim/small", "sim/sloppy"],
    answers: verifier(generator(2)),
  });
  expect(suite.steps[0].candidates.map(({ verdict }) => verdict)).toEqual(["comparable", "not-comparable"]);
  expect(suite.steps[0].loosened.map((one) => one.field).sort()).toEqual(["commit", "confidence"]);
  expect(suite.steps[0].candidates[1].explanation.join()).not.toContain("field.");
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

test("findings that the recorded model splits only now and then are paired too", async () => {
  const [random, judge] = [generator(5), reviewer(1)];
  const change = (prompt, call) => {
    if (call.label === "judge") return judge(prompt, call);
    const n = numberIn(prompt);
    const defects = call.model === "sim/sloppy" ? [0] : random() < 0.2 ? [0, 1, 1] : [0, 1];
    const findings = defects.map((at, part) => ({
      file: `src/${at}.ts`,
      line: n,
      message: `${part < 2 ? "Mind" : "There is more to"} defect ${n}-${at}`,
    }));
    return { reportFile: "report.md", findings };
  };
  const project = await projectWith({ baselines: 30, script: oneStep(REVIEW), change });
  const { suite } = await project.run({ ...JUDGED, candidates: ["sim/small", "sim/sloppy"] });
  expect(suite.steps[0].loosened).toEqual([{ field: "findings", rule: "findings" }]);
  expect(verdicts(suite)).toEqual({ "step sim/small": "comparable", "step sim/sloppy": "not-comparable" });
});
