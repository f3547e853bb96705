// What a guard and a plan cost on a workflow that does not reproduce its own result. Each gives its rows of the table.
import { AUDIT, auditor } from "../study/audit.js";
import { firstRun, reportOf, suiteProject } from "./projects.js";

const RUNS = 40;
const AGENTS = `judge: "sim/judge", runner: runner({ change: (await import(${JSON.stringify(import.meta.resolve("../study/audit.js"))})).auditor(2) })`;

async function inRuns(options, files = {}) {
  const project = await suiteProject(AUDIT, RUNS, `${options}, ${AGENTS}`, { change: auditor(1) });
  project.write(files);
  await firstRun(project);
  const [{ spend, runCost, workflow }] = reportOf(project).suites;
  const runs = (spend.usd.candidates + spend.usd.judge + spend.usd.control) / runCost;
  return { cost: `${runs.toFixed(1)} runs' cost`, from: `${spend.calls} calls; ${workflow.verdict}` };
}

export async function noisy() {
  const edit = await inRuns('script: "w.js"', { "w.js": AUDIT.replace("Plan for", "Make a plan for") });
  const move = await inRuns('plan: { plan: "sim/small" }');
  return [
    [`A harmless edit to a noisy workflow, ${RUNS} runs`, edit.cost, "at most 15", edit.from],
    ["A move of one of its steps, to an equal model", move.cost, "at most 40", move.from],
  ];
}
