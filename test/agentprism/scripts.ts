import { setImmediate as nextTurn } from "node:timers/promises";
import { runDynamicWorkflow } from "../../src/agentprism/embedded/run-workflow.js";
import { WorkflowError } from "../../src/data/errors.js";

export const script = (body, meta = {}) =>
  `export const meta = ${JSON.stringify({ name: "test", description: "A test", ...meta })};\n${body}`;

export const usage = (total, cost = 0) => ({ input: total, output: 0, cacheRead: 0, cacheWrite: 0, total, cost });

/** A runner that keeps what it was asked. By default it echoes, and fails on the prompts "soft" and "hard". */
export function fakeRunner(answer = echo) {
  const asked = [];
  return {
    asked,
    async run(prompt, options) {
      asked.push({ prompt, ...options });
      return answer(prompt, options);
    },
  };
}

async function echo(prompt) {
  await nextTurn();
  if (prompt === "soft") throw new WorkflowError("try again", "AGENT_EXECUTION_ERROR", { recoverable: true });
  if (prompt === "hard") throw new WorkflowError("bad shape", "SCHEMA_NONCOMPLIANCE");
  return `re: ${prompt}`;
}

/** Runs `body` on the embedded engine, with no routing from the home folder. */
export async function run(body, { meta, answer, ...options } = {}) {
  const runner = fakeRunner(answer);
  const ended = await runDynamicWorkflow(script(body, meta), { runner, tiers: {}, agents: {}, ...options });
  return { ...ended, asked: runner.asked };
}
