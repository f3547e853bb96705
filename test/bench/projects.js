// The projects that the benchmark runs, with the package built into them. Every model is simulated.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openSandbox } from "../project.js";
import { simulated } from "../simulated.js";
import { measured } from "./timing.js";

export const sandbox = openSandbox();
process.on("exit", sandbox.remove);

// The bundles export only what is public, so measures of the inner parts take them from a build of single files.
const modules = sandbox.compile("modules");
export const load = (file) => import(pathToFileURL(join(modules, file)).href);
const { recordBaseline, saveBaseline } = await load("core.js");

export const META = 'export const meta = { name: "bench", description: "d", model: "sim/big" };';
export const KIND = '{ type: "object", properties: { kind: { enum: ["bug", "billing"] } } }';

/** A workflow that makes so many calls of one step. */
export const fanOut = (calls) =>
  `${META} return parallel(Array.from({ length: ${calls} }, (_, at) => () => agent("Classify ticket " + at, { label: "classify", schema: ${KIND} })))`;

/** An eval file and its runner. `options` is source text. */
export const evalFiles = (options) => ({
  "bench/runner.js": readFileSync(new URL("runner.js", import.meta.url)),
  "evals/a.eval.ts": `import { describeSubstitution } from "agentprism-evals";
  import { runner } from "../bench/runner.js";
  import { FAMILIES, PRICES } from "../simulated.js";
  await describeSubstitution("bench", { baselines: "fixtures/bench", prices: PRICES, families: FAMILIES, budget: { usd: 1000 }, confirm: false, ${options} });`,
});

/** A project with so many recorded runs of `script`, in which `change` may give other answers than the usual ones. */
export async function suiteProject(script, baselines, options, { change, project = sandbox.project() } = {}) {
  project.write(evalFiles(options));
  for (let n = 1; n <= baselines; n++) {
    const baseline = await recordBaseline(script, { runner: simulated({ change }), args: { n }, cwd: project.root });
    await saveBaseline(project.path(`fixtures/bench/${n}.json`), baseline);
  }
  return project;
}

/** One whole Vitest process. With `calls`, it must have bought exactly that many. */
export async function run(project, calls = undefined) {
  const figures = await measured(() => project.startVitest());
  const bought = calls === undefined ? calls : spendOf(project).calls;
  if (bought !== calls) throw new Error(`The run bought ${bought} answers, and not ${calls}.`);
  return figures;
}

/** The same, with no answer stored yet. */
export function firstRun(project, calls = undefined) {
  rmSync(project.path("fixtures/answers"), { recursive: true, force: true });
  return run(project, calls);
}

/** One whole process of the command line. */
export const command = (project, ...args) =>
  measured(() => project.start("agentprism-evals/dist/cli/main.js", args, {}));

export const reportOf = (project) => JSON.parse(project.read(".agentprism-evals/report.json"));
export const spendOf = (project) => reportOf(project).spend;
