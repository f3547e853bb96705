// The time of the commands, at the usual size and at ten times it.
import { openProvider } from "../apps/provider.js";
import { recordingOf } from "../baseline/recording-of.js";
import { SCRIPT } from "../simulated.js";
import { command, evalFiles, firstRun, load, sandbox } from "./projects.js";
import { measured, seconds, times } from "./timing.js";
import { writeTraces } from "./traces.js";

const USUAL = { runs: 100, traceBytes: 10e6, inputs: 20 };
const APP = `const body = JSON.stringify({ model: "gpt-4.1", messages: [{ role: "user", content: await text(process.stdin) }] });
const headers = { "content-type": "application/json", authorization: "Bearer " + process.env.OPENAI_API_KEY };
const reply = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body });
console.log(JSON.stringify((await reply.json()).choices[0].message.content));`;

/** `record`, of a Node app that makes one call to a simulated provider. */
async function recording(inputs) {
  const provider = await openProvider(() => "billing");
  const project = sandbox.project({
    "app.js": `import { text } from "node:stream/consumers";\n${APP}`,
    "inputs.jsonl": Array.from({ length: inputs }, (_, n) => `{ "n": ${n} }\n`).join(""),
  });
  const args = ["record", "--inputs", "inputs.jsonl", "--", process.execPath, "app.js"];
  return measured(() => project.start("agentprism-evals/dist/cli/main.js", args, provider.env)).finally(provider.close);
}

async function timesAt(factor) {
  const { runDynamicWorkflow } = await load("core.js");
  const options = `baselines: "fixtures/triage", candidates: ["sim/small", "sim/sloppy"], judge: "sim/judge",
    earlyStop: false, casesPerStep: ${USUAL.runs * factor}, runner: runner()`;
  const project = sandbox.project({ ...evalFiles(options), "triage.js": SCRIPT });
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
    "`review --json` on that run": await command(project, "review", "--json"),
    "`apply` of its advice": await command(project, "apply", "triage.js", "--unproven"),
    "`record` of 20 inputs": await recording(USUAL.inputs * factor),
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
