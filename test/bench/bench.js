// Measures the figures in docs/performance.md. Every model is simulated.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { recordingOf } from "../baseline/recording-of.js";
import { openSandbox } from "../project.js";
import { PRICES, simulated } from "../simulated.js";

const sandbox = openSandbox();
const load = (file) => import(pathToFileURL(join(sandbox.dist, file)).href);
const { loadBaseline, recordBaseline, runDynamicWorkflow, saveBaseline } = await load("core.js");

const META = 'export const meta = { name: "bench", description: "d", model: "sim/big" };';
const fanOut = (calls) =>
  `${META} return parallel(Array.from({ length: ${calls} }, (_, at) => () => agent("Classify ticket " + at, { label: "classify", schema: { type: "object", properties: { kind: { enum: ["bug", "billing"] } } } })))`;

const median = (figures) => figures.toSorted((a, b) => a - b)[Math.floor(figures.length / 2)];
async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median milliseconds of each of some works, taken in turn after one round that is not counted. */
async function race(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = 0; round <= rounds; round++) for (const [at, work] of works.entries()) times[at].push(await work());
  return times.map((own) => median(own.slice(1)));
}

async function suiteProject(script, baselines, options, change = undefined) {
  const project = sandbox.project({
    "evals/a.eval.ts": `import { describeSubstitution } from "agentprism-evals";
      import { FAMILIES, PRICES, simulated } from "../simulated.js";
      await describeSubstitution("bench", { baselines: "fixtures/bench", prices: PRICES, families: FAMILIES, budget: { usd: 1000 }, confirm: false, ${options} });`,
  });
  for (let n = 1; n <= baselines; n++) {
    await saveBaseline(
      project.path(`fixtures/bench/${n}.json`),
      await recordBaseline(script, { runner: simulated({ change }), args: { n }, cwd: project.root }),
    );
  }
  return project;
}

const trialsProject = (trials, runner = "simulated()") =>
  suiteProject(fanOut(20), 1, `candidates: ["sim/small"], trials: ${trials / 20}, runner: ${runner}`);

/** One whole process, with no answer stored yet. `watch` is called with its id while it runs. */
async function wholeRun(project, watch = undefined) {
  rmSync(project.path("fixtures/answers"), { recursive: true, force: true });
  return timed(async () => {
    const running = project.startVitest();
    const timer = watch && setInterval(() => watch(running.pid), 200);
    const { code, output } = await running.ended.finally(() => clearInterval(timer));
    if (code !== 0) throw new Error(output);
  });
}

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const show = (measure, ratio, target, detail) => console.log(`| ${measure} | ${ratio} | ${target} | ${detail} |`);
const times = (ratio) => `${ratio.toFixed(2)}×`;

const MEASURES = {
  async overhead() {
    const ours = await trialsProject(1000);
    const bare = sandbox.project({
      "vitest.config.js": 'export default { test: { include: ["evals/*.eval.ts"] } };',
      "evals/a.eval.ts": `import { createHarness, createJudge, describeEval } from "vitest-evals";
        const harness = createHarness({ name: "echo", run: ({ input }) => ({ output: input, messages: [{ role: "assistant", content: input }] }) });
        describeEval("bare", { harness, judges: [createJudge("same", ({ input, output }) => ({ score: Number(input === output) }))] }, (it) => {
          for (let n = 0; n < 1000; n++) it.concurrent("case " + n, async ({ run }) => { await run("text " + n); });
        });`,
    });
    const [a, b] = await race(
      5,
      () => wholeRun(ours),
      () => wholeRun(bare),
    );
    show(
      "1,000 trials against 1,000 bare vitest-evals cases",
      times(a / b),
      "at most 2×",
      `${seconds(a)} and ${seconds(b)}`,
    );
  },

  async scale() {
    const [large, small] = [await trialsProject(10_000), await trialsProject(1000)];
    let peak = 0;
    const watch = (pid) => {
      const rows = execFileSync("ps", ["-A", "-o", "pgid=,rss="], { encoding: "utf8" })
        .trim()
        .split("\n")
        .map((row) => row.trim().split(/\s+/).map(Number));
      peak = Math.max(
        peak,
        rows.reduce((sum, [group, kibibytes]) => sum + (group === pid ? kibibytes : 0), 0),
      );
    };
    const [a, b] = await race(
      3,
      () => wholeRun(large, watch),
      () => wholeRun(small),
    );
    show(
      "10,000 trials against 1,000",
      `${times(a / b)}, ${Math.round(peak / 1024)} MiB`,
      "at most 10×, under 1 GiB",
      `${seconds(a)} and ${seconds(b)}`,
    );
  },

  async length() {
    const [{ openLab }, { attemptTrial }, { scoreAttempt }, { sourceMaker }] = await Promise.all(
      ["lab", "attempt", "score-attempt", "source"].map((name) => load(`trials/${name}.js`)),
    );
    const lab = openLab({ runner: simulated(), prices: PRICES, budget: { usd: 1000 } }, sandbox.project().root);
    let trial = 0;
    const thousandTrials = async (calls) => {
      const baseline = await recordBaseline(fanOut(calls), { runner: simulated() });
      const work = {
        source: sourceMaker()({ name: "b", baseline }),
        call: baseline.calls.at(-1),
        candidate: { model: "sim/small" },
        role: "candidate",
      };
      return () =>
        timed(async () => {
          for (let count = 0; count < 1000; count++) {
            const { outcome, reason } = await scoreAttempt(
              lab,
              await attemptTrial(lab, { ...work, trial: ++trial }),
              {},
            );
            if (outcome !== "pass") throw new Error(reason);
          }
        });
    };
    const [a, b] = await race(5, await thousandTrials(900), await thousandTrials(10));
    show(
      "A trial on a 900-call baseline against a 10-call one",
      times(a / b),
      "at most 2×",
      `${Math.round(a)} µs and ${Math.round(b)} µs`,
    );
  },

  async loading() {
    const loading = async (calls) => {
      const project = sandbox.project({
        "run.json": JSON.stringify(await recordingOf(runDynamicWorkflow, fanOut(calls), {})),
      });
      return () => timed(() => loadBaseline(project.path("run.json")));
    };
    const [a, b] = await race(15, await loading(900), await loading(90));
    show(
      "Loading a 900-call recording against a 90-call one",
      times(a / b),
      "at most 12×",
      `${Math.round(a)} ms and ${Math.round(b)} ms`,
    );
  },

  async concurrency() {
    const [taken, ideal] = [await wholeRun(await trialsProject(1000, "simulated({ delayMs: 200 })")), (1000 * 200) / 8];
    show(
      "1,000 trials of 200 ms, 8 at a time, against their ideal",
      times(taken / ideal),
      "at most 1.25×",
      `${seconds(taken)} and ${seconds(ideal)}`,
    );
  },

  async money() {
    const script = `${META} for (const step of "abcdef") await agent("Step " + step + " of " + args.n, { label: step, schema: step < "e" ? { type: "object" } : undefined })`;
    const change = (_prompt, { label, model, schema }) => {
      const bad = model === "sim/sloppy" || model === "sim/wordy";
      if (label !== "judge")
        return schema ? { right: !bad } : bad ? "Go away now" : `Thanks, in wording ${Math.random()}`;
    };
    const candidates = ["sim/small", "sim/sloppy", "sim/wordy"];
    const project = await suiteProject(
      script,
      8,
      `candidates: ${JSON.stringify(candidates)}, judge: "sim/judge", runner: simulated({ change: ${change} })`,
      change,
    );
    const { spend, steps } = (await project.vitest()).suite;
    if (steps.some((step) => step.candidates.some(({ verdict }) => verdict === "inconclusive")))
      throw new Error("A verdict is missing.");
    const reruns = 6 * 8 * 5;
    const perCall = (model) => PRICES[model].input / 1000;
    const naive = {
      calls: reruns * 3 * 6,
      usd: candidates.reduce((sum, model) => sum + reruns * (5 * perCall("sim/big") + perCall(model)), 0),
    };
    const usd = spend.usd.candidates + spend.usd.judge + spend.usd.control;
    const saving = `${times(naive.calls / spend.calls)} fewer calls, ${times(naive.usd / usd)} fewer dollars`;
    show("All step verdicts against whole reruns", saving, "at least 5×", `${spend.calls} and ${naive.calls} calls`);
  },
};

try {
  console.log("| Measure | Result | Target | From |\n|---|---|---|---|");
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES)) await MEASURES[name]();
} finally {
  sandbox.remove();
}
