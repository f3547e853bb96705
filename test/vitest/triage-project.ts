import { afterAll } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { openSandbox } from "../project.js";
import { SCRIPT, simulated } from "../simulated.js";

export const sandbox = openSandbox();
afterAll(sandbox.remove);

export const HEAD = `import * as evals from "agentprism-evals";
import { describeEval } from "vitest-evals";
import { FAMILIES, PRICES, SCRIPT, simulated } from "../simulated.js";
const { describeSubstitution, field, WorkflowError } = evals;
const log = "calls.log";
`;

/** An eval file. `options` is source text, and overrides the defaults. */
export const evalFile = (options, name = "triage") => `${HEAD}
await describeSubstitution("${name}", { baselines: "fixtures/triage/*.json", prices: PRICES, families: FAMILIES, runner: simulated({ log }), ${options} });`;

/** A project with simulated baselines, and an eval file with `options`. */
export async function triageProject(options, { baselines = 6, script = SCRIPT, change = undefined } = {}) {
  const project = sandbox.project(options ? { "evals/triage.eval.ts": evalFile(options) } : {});
  for (let n = 1; n <= baselines; n++) {
    const baseline = await recordBaseline(script, { runner: simulated({ change }), args: { n }, cwd: project.root });
    await saveBaseline(project.path(`fixtures/triage/ticket-${n}.json`), baseline);
  }
  return { ...project, set: (next) => project.write({ "evals/triage.eval.ts": evalFile(next) }) };
}
