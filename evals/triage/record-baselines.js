// Runs the workflow once for each ticket, and saves the runs in fixtures/triage.
import { readFile } from "node:fs/promises";
import { recordBaseline, saveBaseline } from "agentprism-evals/core";
import { local } from "./local-models.js";

const script = await readFile("evals/triage/workflow.js", "utf8");

for (const ticket of JSON.parse(await readFile("evals/triage/tickets.json", "utf8"))) {
  const baseline = await recordBaseline(script, { runner: local.runner, args: { ticket } });
  await saveBaseline(`fixtures/triage/${ticket.id}.json`, baseline);
  console.log(ticket.id, baseline.result);
}
