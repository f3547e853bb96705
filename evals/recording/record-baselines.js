// Runs the workflow and the app once on each input that has no run in fixtures/, and saves the run there.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { recordApp, recordBaseline, saveBaseline } from "agentprism-evals/core";
import pLimit from "p-limit";
import { app } from "../expenses/app.js";
import { local } from "../local-models.js";

async function recordMissing(workflow, inputsFile, record) {
  const inputs = JSON.parse(await readFile(inputsFile, "utf8"));
  // llama.cpp takes less processor time for calls that it answers together.
  await pLimit(6).map(inputs, async (input) => {
    const file = `fixtures/${workflow}/${input.id}.json`;
    if (existsSync(file)) return;
    const baseline = await record(input);
    await saveBaseline(file, baseline);
    console.log(input.id, JSON.stringify(baseline.result));
  });
}

const script = await readFile("evals/triage/workflow.js", "utf8");
await recordMissing("triage", "evals/triage/tickets.json", (ticket) =>
  recordBaseline(script, { runner: local.runner, args: { ticket } }),
);
await recordMissing("expenses", "evals/expenses/notes.json", ({ text }) =>
  recordApp(app, { workflow: "expenses", args: { note: text }, ...local }),
);
