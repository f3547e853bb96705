import { expect, test } from "vitest";
import { renderHtml } from "../../src/report/html/page.js";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderTerminal } from "../../src/report/terminal.js";
import { numberIn, oneStep, projectWith, shape } from "../study/project.js";
import { casesOf, finding, oneFinding, reportOf, resultsOf } from "./sample.js";

const renderings = (report) => [
  renderTerminal(report, { columns: 100, color: false }),
  renderMarkdown(report),
  renderHtml([{ name: "report", report }]),
];

test("inputs that were tried twice count once, and `trials` still counts trials", async () => {
  const answers = (prompt) => ({ id: `id-${numberIn(prompt)}` });
  const project = await projectWith({
    baselines: 40,
    script: oneStep(shape({ id: { type: "string" } })),
    change: answers,
  });
  const { suite, finding } = await project.run({ candidates: ["sim/small"], confirm: false, trials: 2, answers });
  expect(finding).toMatchObject({ inputs: 30, trials: { pass: 60 }, byInput: { sample: { pass: 30 } } });
  for (const text of renderings(reportOf({ suites: [suite] }))) expect(text).toMatch(/ 30\/30 /);
});

test("unscored inputs and errors stand apart from those that failed", () => {
  const outcomes = ["pass", "pass", "pass", "error", "unscored", "unscored"];
  const results = resultsOf(casesOf("classify", "billing", 6), 2, (at) => ({ outcome: outcomes[at] }));
  for (const text of renderings(oneFinding(finding(results, { verdict: "inconclusive" })))) {
    expect(text).toMatch(/ 3\/3\b/);
    expect(text).toContain("3 more inputs: 1 error, 2 unscored");
  }
});

test("failures outside the sample are not hidden behind a full count", () => {
  const none = { pass: 0, fail: 0, error: 0, unscored: 0, skipped: 0 };
  const byInput = { sample: { ...none, pass: 20 }, others: { ...none, pass: 1, fail: 2 }, control: none };
  for (const text of renderings(oneFinding({ byInput, verdict: "not-comparable" })))
    expect(text).toContain("3 more inputs picked for a check: 1 passed, 2 failed");
});
