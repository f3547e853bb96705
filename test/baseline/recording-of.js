import { simulated } from "../simulated.js";

/** A simulated run, made by `runDynamicWorkflow`, in the shape of AgentPrism's run file. */
export async function recordingOf(runDynamicWorkflow, script, args, change = undefined) {
  const inner = simulated({ change });
  const [agents, journal] = [[], []];
  const run = async (prompt, options) => {
    const result = await inner.run(prompt, options);
    agents.push({ callIndex: options.callIndex, prompt, history: [] });
    journal.push({ index: options.callIndex, hash: options.callHash, result });
    return result;
  };
  const effectiveCwd = "/home/dev/shop";
  const { runId, status, result, calls } = await runDynamicWorkflow(script, {
    runner: { run },
    args,
    cwd: effectiveCwd,
  });
  const rows = calls.map(({ scope: _scope, ...row }) => row);
  return { runId, workflowName: "triage", script, args, status, result, effectiveCwd, calls: rows, journal, agents };
}
