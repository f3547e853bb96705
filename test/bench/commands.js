// The time of the commands, at the usual size and at ten times it.
import { recordingOf } from "../baseline/recording-of.js";
import { SCRIPT } from "../simulated.js";
import { command, evalFiles, firstRun, load, sandbox } from "./projects.js";
import { measured, seconds, times } from "./timing.js";
import { writeTraces } from "./traces.js";

const USUAL = { runs: 100, traceBytes: 10e6 };

async function timesAt(factor) {
  const { runDynamicWorkflow } = await load("core.js");
  const options = `baselines: "fixtures/triage", candidates: ["sim/small", "sim/sloppy"], judge: "sim/judge",
    earlyStop: false, casesPerStep: ${USUAL.runs * factor}, runner: runner()`;
  const project = sandbox.project(evalFiles(options));
  const runs = Array.from({ length: USUAL.runs * factor }, (_, n) => `runs/${n}.json`);
  for (const [n, file] of runs.entries()) {
    const recording = await recordingOf(runDynamicWorkflow, SCRIPT, { n: n + 1 });
    project.write({ [file]: JSON.stringify({ ...recording, runId: `run-${n}` }) });
  }
  const traces = (form) => {
    writeTraces(project.path(form), USUAL.traceBytes * factor, form);
    return command(project, "import", form, "--out", `from-${form}`);
  };
  return {
    "`import` of 100 recordings": await command(project, "import", ...runs),
    "`import` of 10 MB of traces, as lines": await traces("lines"),
    "`import` of 10 MB of traces, as one document": await traces("document"),
    "`steps` on 100 baselines": await command(project, "steps"),
    "A dry run on 100 baselines": await measured(() =>
      project.startVitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" }),
    ),
    "`report` on their run": await firstRun(project).then(() => command(project, "report")),
  };
}

export async function commands() {
  const [usual, large] = [await timesAt(1), await timesAt(10)];
  return Object.entries(usual).map(([name, { ms, cpu }]) => [
    `${name}, and ten times that`,
    `${seconds(ms)}, ${seconds(large[name].ms)}`,
    "",
    `${times(large[name].ms / ms)}; CPU ${seconds(cpu)} and ${seconds(large[name].cpu)}`,
  ]);
}
