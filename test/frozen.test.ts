import { cpSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { loadBaseline } from "../src/core.js";
import { readReport } from "../src/report/files.js";
import { renderTerminal } from "../src/report/terminal.js";
import { projectWith, verdicts } from "./study/project.js";

const frozen = (name) => fileURLToPath(new URL(`frozen/${name}`, import.meta.url));
const parsed = (name) => JSON.parse(readFileSync(frozen(name), "utf8"));

test("a format-1 baseline opens whole", async () => {
  expect(await loadBaseline(frozen("triage/ticket-1.json"))).toEqual(parsed("triage/ticket-1.json"));
});

test("a format-1 report opens whole, and renders", async () => {
  const report = await readReport(frozen("report.json"));
  expect(report).toEqual(parsed("report.json"));
  expect(renderTerminal(report, { columns: 80, color: false })).toContain("amount: 10 → 1");
});

test("format-1 answers of candidates, judge and control are all found again", async () => {
  const project = await projectWith({ baselines: 0 });
  cpSync(frozen(""), "fixtures", { recursive: true });
  const options = { candidates: ["sim/wordy", "sim/sloppy"], judge: "sim/judge", trials: 4, mode: "strict" };
  const { suite, problems, calls } = await project.run(options);
  const [then] = parsed("report.json").suites;
  const trialsOf = ({ steps }) => steps.map(({ candidates }) => candidates.map(({ trials }) => trials));
  expect([problems, calls, trialsOf(suite)]).toEqual([[], [], trialsOf(then)]);
  expect(Object.keys(verdicts(suite))).toEqual(Object.keys(verdicts(then)));
  expect([suite.spend.reused > 0, suite.judges[0].pairs]).toEqual([true, then.judges[0].pairs]);
});
