import { inject } from "vitest";
import { openSandbox } from "../project.js";
import { baselineFiles } from "../study/project.js";

export const sandbox = openSandbox(inject("scratch"));

export const HEAD = `import * as evals from "agentprism-evals";
import { describeEval } from "vitest-evals";
import { FAMILIES, PRICES, SCRIPT, simulated } from "../simulated.js";
const { describeSubstitution, field, WorkflowError } = evals;
const log = "calls.log";
`;

/** The source of a suite. `options` is source text, and overrides the defaults. */
export const suiteSource = (options, name = "triage") => `
await describeSubstitution("${name}", { baselines: "fixtures/triage/*.json", prices: PRICES, families: FAMILIES, runner: simulated({ log }), ${options} });`;

/** An eval file with that one suite. */
export const evalFile = (options, name) => HEAD + suiteSource(options, name);

/** An eval file with several sources, each in a scope of its own and with its `name`. Starting Vitest is what takes time. */
export const together = (sources) =>
  HEAD +
  Object.entries(sources)
    .map(([name, source]) => `{ const name = ${JSON.stringify(name)};\n${source}\n}`)
    .join("\n");

/** A project with simulated baselines, and an eval file with `options`. */
export async function triageProject(options, recorded = {}) {
  const project = sandbox.project(options ? { "evals/triage.eval.ts": evalFile(options) } : {});
  project.write(await baselineFiles(recorded));
  return project;
}
