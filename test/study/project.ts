// A user's project in a temporary folder, whose suites run in this process.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { captureRun } from "../../src/agentprism/capture-run.js";
import { formatBaseline } from "../../src/baseline/baseline-file.js";
import { redactBaseline } from "../../src/baseline/save-baseline.js";
import { parseScript } from "../../src/baseline/script.js";
import { nameSteps } from "../../src/baseline/steps.js";
import { foldSuite } from "../../src/report/fold.js";
import { suiteProblems } from "../../src/report/problems.js";
import { reportSchema } from "../../src/report/report.js";
import { openSuite } from "../../src/vitest/suite/open-suite.js";
import { folderWith } from "../folders.js";
import { FAMILIES, PRICES, SCRIPT, simulated } from "../simulated.js";

export const META = 'export const meta = { name: "w", description: "d", model: "sim/big" };';

/** A workflow of one step, `step`, whose answer is its result. */
export const oneStep = (schema) =>
  `${META} return agent("Input " + args.n, { label: "step", schema: ${JSON.stringify(schema)} });`;

export const shape = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

/** The number in a prompt. */
export const numberIn = (prompt) => Number(/\d+/.exec(prompt)?.[0]);

/** Unlike `recordBaseline` and `saveBaseline`, this neither runs git nor waits for the disk. */
async function baselineText(script, change, n) {
  const { run, calls } = await captureRun(script, { runner: simulated({ change }), args: { n }, cwd: process.cwd() });
  const workflow = parseScript(script).meta.name;
  const [baseline] = nameSteps([
    { format: 2, workflow, id: `${n}`, script, args: { n }, result: run.result ?? null, calls },
  ]);
  return formatBaseline(redactBaseline(baseline));
}

/** By `change` and then by script, the runs that were recorded so far. Most tests want the same ones. */
const recorded = new Map();

/** The files of `baselines` runs of `script`, in which `change` may give other answers than the usual ones. */
export async function baselineFiles({ baselines = 6, script = SCRIPT, change = undefined }) {
  const byScript = recorded.get(change) ?? {};
  const texts = byScript[script] ?? [];
  recorded.set(change, { ...byScript, [script]: texts });
  while (texts.length < baselines) texts.push(await baselineText(script, change, texts.length + 1));
  return Object.fromEntries(
    texts.slice(0, baselines).map((text, at) => [`fixtures/triage/ticket-${at + 1}.json`, text]),
  );
}

/** Makes `root` the current folder, and puts such baselines there. */
export async function projectWith({ baselines = 6, script = SCRIPT, change = undefined, root = folderWith() } = {}) {
  const before = process.cwd();
  process.chdir(root);
  onTestFinished(() => {
    process.chdir(before);
    vi.unstubAllEnvs();
  });
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
  };
  write(await baselineFiles({ baselines, script, change }));

  /** Runs a suite. `answers` changes what the simulated models say, and `mode` is the replay mode. */
  async function run({ answers = change, mode = "auto", runner = simulated({ change: answers }), ...options }) {
    vi.stubEnv("VITEST_EVALS_REPLAY_MODE", mode);
    const defaults = {
      baselines: "fixtures/triage/*.json",
      prices: PRICES,
      families: FAMILIES,
      runner: runner ?? undefined,
    };
    const open = await openSuite("triage", { ...defaults, ...options });
    const entries = [...open.entries];
    await open.run({ log: (entry) => entries.push(entry) });
    const folded = foldSuite({ file: "", header: open.header, entries: JSON.parse(JSON.stringify(entries)) });
    const { suite } = folded;
    reportSchema.parse({ format: 2, complete: true, problems: [], suites: [suite], agentSuites: [] });
    const calls = runner?.calls ?? [];
    const finding = suite.steps[0]?.candidates[0];
    return { suite, finding, problems: suiteProblems(folded), calls, bought: countBy(calls, "model") };
  }
  return { root, write, run };
}

/** The report of a run that has only this suite. */
export const reportOf = (suite) => ({
  format: 2,
  complete: true,
  problems: [],
  suites: [suite],
  agentSuites: [],
  spend: suite.spend,
});

/** `{ "classify sim/small": "comparable", … }` */
export const verdicts = ({ steps }) =>
  Object.fromEntries(
    steps.flatMap(({ step, name = step, candidates }) =>
      candidates.map(({ model, verdict }) => [`${name} ${model}`, verdict]),
    ),
  );

export const countBy = (calls, key) =>
  calls.reduce((counts, call) => Object.assign(counts, { [call[key]]: (counts[call[key]] ?? 0) + 1 }), {});

/** A report without what depends on the clock, or on which run bought the answers. */
export const findings = (report) =>
  JSON.parse(
    JSON.stringify(report, (key, value) => (["spend", "estimate", "latencyMs"].includes(key) ? undefined : value)),
  );
