import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runsFolder } from "../../src/agentprism/run-store.js";
import { runDynamicWorkflow } from "../../src/core.js";
import { sha256 } from "../../src/data/json.js";
import { gitState } from "../../src/workspace/git-state.js";

/** Runs a script on the embedded engine, and leaves in the store at `root` what AgentPrism would. Gives the file. */
export async function storedRun(script, { runner, root, cwd, ...options }) {
  const [agents, journal] = [[], []];
  const environment = async () => {
    const state = await gitState(cwd);
    return { git: state && { head: state.commit, dirtyDigest: sha256(state.dirty ? "dirty" : "") } };
  };
  async function run(prompt, asked) {
    const { runId: scope, callIndex, label, model } = asked;
    const row = { callIndex, scope, label, prompt, model, status: "done" };
    agents.push(row);
    const result = await runner.run(prompt, {
      ...asked,
      onUsage: (usage) => asked.onUsage(Object.assign(row, { usage }).usage),
      onHistory: (history) => (row.history = history.map(({ args: _args, ...entry }) => entry)),
    });
    const text = typeof result === "string" ? result : JSON.stringify(result);
    row.resultPreview = text.length > 80 ? `${text.slice(0, 79)}…` : text;
    if (!scope.includes("-nested")) journal.push({ index: callIndex, hash: asked.callHash, result });
    return result;
  }
  const start = await environment();
  const { runId, status, result, calls } = await runDynamicWorkflow(script, { ...options, cwd, runner: { run } });
  const nestedWorkflows = agents.some(({ scope }) => scope !== runId) || undefined;
  const facts = { runId, workflowName: "w", script, args: options.args, status, result, effectiveCwd: cwd };
  const ends = { environment: start, resume: { terminalEnvironment: await environment() } };
  const file = join(runsFolder(cwd, root), `${runId}.json`);
  mkdirSync(runsFolder(cwd, root), { recursive: true });
  writeFileSync(file, JSON.stringify({ ...facts, ...ends, nestedWorkflows, calls, journal, agents }));
  return file;
}
