import { cpSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadBaseline } from "../src/core.js";
import { readReport } from "../src/report/files.js";
import { renderHtml } from "../src/report/html/page.js";
import { renderMarkdown } from "../src/report/markdown.js";
import { verdictsOf } from "../src/report/problems.js";
import { renderTerminal } from "../src/report/terminal.js";
import { projectWith, verdicts } from "./study/project.js";

const frozen = (name) => fileURLToPath(new URL(`frozen/${name}`, import.meta.url));
const parsed = (name) => JSON.parse(readFileSync(frozen(name), "utf8"));

test.each(["triage/ticket-1.json", "baseline-3.json"])("the baseline %s opens whole", async (name) => {
  expect(await loadBaseline(frozen(name))).toEqual(parsed(name));
});

test.each(["report.json", "report-2.json", "report-3.json"])(
  "%s opens whole, and every form has its advice and reasons",
  async (name) => {
    const report = await readReport(frozen(name));
    expect(report).toEqual(parsed(name));
    const sentences = report.suites.flatMap((suite) => [
      suite.advice,
      ...(suite.plan?.swaps.map(({ how }) => how) ?? []),
      ...verdictsOf(suite).flatMap(({ finding }) => finding.explanation),
    ]);
    const verbose = report.format > 1;
    const words = (text) => text.replace(/<\/?code>|&#\d+;|\W|_/g, "");
    for (const text of [
      renderTerminal(report, { columns: 80, color: false, verbose }),
      renderHtml([{ name, report }]).split("<dialog")[0],
    ]) {
      expect(sentences.filter((sentence) => !words(text).includes(words(sentence)))).toEqual([]);
      expect(text.split("</style>").at(-1)).not.toMatch(/undefined|NaN/);
    }
    const posted = renderMarkdown(report, { verbose });
    expect(report.suites.filter(({ advice }) => !words(posted).includes(words(advice)))).toEqual([]);
    expect(posted).not.toMatch(/undefined|NaN/);
  },
);

test("format-1 answers of candidates, judge and control are all found again", async () => {
  const project = await projectWith({ baselines: 0 });
  cpSync(frozen(""), "fixtures", { recursive: true });
  const options = { candidates: ["sim/wordy", "sim/sloppy"], judge: "sim/judge", trials: 4, mode: "strict" };
  const [then] = parsed("report.json").suites;
  // Four trials of one input no longer choose a plan, so the one that was chosen then is named.
  const { suite, problems, calls } = await project.run({ ...options, plan: then.workflow.swaps, gate: false });
  const trialsOf = ({ steps }) => steps.map(({ candidates }) => candidates.map(({ trials }) => trials));
  expect([problems, calls, trialsOf(suite)]).toEqual([[], [], trialsOf(then)]);
  expect(Object.keys(verdicts(suite))).toEqual(Object.keys(verdicts(then)));
  expect([suite.spend.reused > 0, suite.judges[0].pairs]).toEqual([true, then.judges[0].pairs]);
});
