// Runs the workflow once for each ticket that has no run in fixtures/triage, and saves the run there.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { recordBaseline, saveBaseline } from "agentprism-evals/core";
import { local } from "./local-models.js";

const script = await readFile("evals/triage/workflow.js", "utf8");
const tickets = JSON.parse(await readFile("evals/triage/tickets.json", "utf8"));
const fileOf = (ticket) => `fixtures/triage/${ticket.id}.json`;
const waiting = tickets.filter((ticket) => !existsSync(fileOf(ticket)));

async function recordWaiting() {
  while (waiting.length > 0) {
    const ticket = waiting.shift();
    const baseline = await recordBaseline(script, { runner: local.runner, args: { ticket } });
    await saveBaseline(fileOf(ticket), baseline);
    console.log(ticket.id, JSON.stringify(baseline.result));
  }
}

// llama.cpp takes less processor time for calls that it answers together.
await Promise.all(Array.from({ length: 4 }, recordWaiting));
