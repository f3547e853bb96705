import { setTimeout as sleep } from "node:timers/promises";
import { loadBaseline, WorkflowError } from "../../src/core.js";
import { referencePath } from "./reference-data.js";

export const recordingPath = (name) => referencePath(`agentprism/recordings/${name}.json`);
export const load = (name, options = {}) => loadBaseline(recordingPath(name), { agents: {}, ...options });

/** The runner that a case's `candidate` scripts. */
export function scriptedRunner(script) {
  const unused = [...script];
  const calls = [];
  const run = async (prompt, options) => {
    calls.push({ ...options, prompt });
    const at = unused.findIndex(({ label }) => label === options.label);
    if (at < 0) throw new WorkflowError(`No answer is scripted for ${options.label}.`, "UNSCRIPTED");
    const [{ backendId, modelResolved, modelFallback, delayMs, usage, result, error }] = unused.splice(at, 1);
    if (backendId) options.onSessionOpen({ backendId });
    if (modelResolved) options.onModelResolved(modelResolved);
    if (modelFallback) options.onModelFallback(modelFallback);
    if (delayMs) await sleep(delayMs);
    if (usage) options.onUsage(usage);
    if (error) throw new WorkflowError(error.message, error.code, error);
    return result;
  };
  return { run, calls };
}
