// Measures of runs of the evals. Each gives its rows of the table.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { recordingOf } from "../baseline/recording-of.js";
import { PRICES, simulated } from "../simulated.js";
import { command, fanOut, firstRun, KIND, load, META, run, sandbox, spendOf, suiteProject } from "./projects.js";
import { memory, race, seconds, timed, times } from "./timing.js";

const ALL_TRIALS = 'candidates: ["sim/small"], earlyStop: false';
const SENTENCE = "The parcel left our depot on Monday, and the carrier says: it is on its way. ";

const trialsProject = (trials, runner = "runner()") =>
  suiteProject(fanOut(20), 1, `${ALL_TRIALS}, trials: ${trials / 20}, runner: ${runner}`);

/** Gives every call the same 50 KB, whichever model answers. It is also used as source text. */
const longAnswer = new Function(
  "prompt",
  `return { text: "Thanks for " + prompt.slice(0, 20) + ${JSON.stringify(SENTENCE)}.repeat(${Math.ceil(50_000 / SENTENCE.length)}) };`,
);

async function againstBare(measure, ours, calls = 1000) {
  const bare = sandbox.project({
    "vitest.config.js": 'export default { test: { include: ["evals/*.eval.ts"] } };',
    "evals/a.eval.ts": `import { createHarness, createJudge, describeEval } from "vitest-evals";
      const harness = createHarness({ name: "echo", run: ({ input }) => ({ output: input, messages: [{ role: "assistant", content: input }] }) });
      describeEval("bare", { harness, judges: [createJudge("same", ({ input, output }) => ({ score: Number(input === output) }))] }, (it) => {
        for (let n = 0; n < 1000; n++) it.concurrent("case " + n, async ({ run }) => { await run("text " + n); });
      });`,
  });
  const [a, b] = await race(
    3,
    () => firstRun(ours, calls),
    () => run(bare),
  );
  const from = `${seconds(a.ms)} and ${seconds(b.ms)}; CPU ${seconds(a.cpu)} and ${seconds(b.cpu)}`;
  return [[measure, times(a.ms / b.ms), "none", from]];
}

export async function overhead() {
  const single = await suiteProject(fanOut(1), 1, `${ALL_TRIALS}, trials: 1, gate: false, runner: runner()`);
  return [
    ...(await againstBare("1,000 trials against 1,000 bare vitest-evals cases", await trialsProject(1000))),
    ...(await againstBare("A single trial against those 1,000 cases", single, 1)),
  ];
}

export async function tools() {
  const project = sandbox.project();
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.test"];
  for (const args of ["init -q", "add -A", "commit -qm First"])
    execFileSync("git", [...identity, ...args.split(" ")], { cwd: project.root });
  const script = `${META} await agent("Classify " + args.n, { label: "classify", schema: ${KIND} });
    return agent("Extract " + args.n, { label: "extract", schema: { type: "object" } });`;
  await suiteProject(script, 20, `${ALL_TRIALS}, trials: 25, runner: runner({ tools: undefined })`, { project });
  return againstBare("The same with two steps, 20 baselines and `tools` unset", project);
}

export async function rerun() {
  const script = `${META} return agent("Ticket " + args.n, { label: "write", schema: { type: "object" } });`;
  const options = `${ALL_TRIALS}, trials: 50, judge: "sim/judge", runner: runner({ change: ${longAnswer} })`;
  const project = await suiteProject(script, 20, options, { change: longAnswer });
  const [first, free] = await race(
    1,
    () => firstRun(project, 1000),
    () => run(project, 0),
  );
  const from = `${seconds(free.cpu)} and ${seconds(first.cpu)}`;
  return [["The CPU time of a free rerun against the first run", times(free.cpu / first.cpu), "under 1×", from]];
}

export async function scale() {
  const [large, small] = [await trialsProject(10_000), await trialsProject(1000)];
  const [a, b] = await race(
    1,
    () => firstRun(large, 10_000),
    () => firstRun(small, 1000),
  );
  return [
    [
      "10,000 trials against 1,000",
      times(a.ms / b.ms),
      "at most 10×",
      `${seconds(a.ms)} and ${seconds(b.ms)}; CPU ${seconds(a.cpu)} and ${seconds(b.cpu)}`,
    ],
    ["Memory for 10,000 trials", memory(a), "under 400 MiB", `${memory(b)} for 1,000`],
  ];
}

export async function size() {
  const script = `${META} let last; const page = ${JSON.stringify(SENTENCE)}.repeat(${Math.ceil(100_000 / SENTENCE.length)});
    for (const step of "abcdef") last = await agent(step + " " + args.n + " " + page, { label: step, schema: { type: "object" } });
    return last;`;
  const candidates = Array.from({ length: 10 }, (_, at) => `sim/small-${at}`);
  const prices = { ...PRICES, ...Object.fromEntries(candidates.map((model) => [model, PRICES["sim/small"]])) };
  // Four candidates answer as recorded, three in words of their own, and three badly.
  const change = `(prompt, { label, model }) => label === "judge" ? undefined :
    { text: (/[0-3]$/.test(model) ? "" : /[4-6]$/.test(model) ? "Well. " : "Go away. ") + (${longAnswer})(prompt).text }`;
  const options = `candidates: ${JSON.stringify(candidates)}, prices: ${JSON.stringify(prices)}, judge: "sim/judge",
    families: { ...FAMILIES, ${candidates.map((model) => `"${model.slice(4)}": "a"`)} }, confirm: true, runner: runner({ change: ${change} })`;
  const project = await suiteProject(script, 200, options, { change: longAnswer });
  const whole = await firstRun(project);
  const read = await command(project, "report");
  const [json, html] = ["json", "html"].map((kind) => statSync(project.path(`.agentprism-evals/report.${kind}`)).size);
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
  const from = `${spendOf(project).calls} calls in ${seconds(whole.ms)}; CPU ${seconds(whole.cpu)}`;
  return [
    ["Memory for 200 large baselines, 10 candidates and 6 steps", memory(whole), "under 1 GiB", from],
    [
      "Its reports, JSON and HTML",
      `${megabytes(json)}, ${megabytes(html)}`,
      "under 20 MB each",
      `\`report\` reads it in ${seconds(read.ms)}`,
    ],
  ];
}

export async function length() {
  const [{ recordBaseline }, { openContext }, { answerTrial, unjudgedTrial }] = await Promise.all(
    ["core.js", "study/context.js", "study/trials/answer-trial.js"].map(load),
  );
  const options = { runner: simulated(), prices: PRICES, budget: { usd: 1000 } };
  const { root } = sandbox.project();
  const context = openContext(options, { root });
  let trial = 0;
  const thousandTrials = async (calls) => {
    const source = await context.sources.get(await recordBaseline(fanOut(calls), { runner: simulated(), cwd: root }));
    const work = { source, call: source.baseline.calls.at(-1), candidate: { model: "sim/small" } };
    return () =>
      timed(async () => {
        for (let count = 0; count < 1000; count++) {
          const { outcome, reason } = unjudgedTrial(context, await answerTrial(context, { ...work, trial: ++trial }));
          if (outcome !== "pass") throw new Error(reason);
        }
      });
  };
  const [a, b] = await race(5, await thousandTrials(900), await thousandTrials(10));
  const from = `${Math.round(a.ms)} µs and ${Math.round(b.ms)} µs`;
  return [["A trial on a 900-call baseline against a 10-call one", times(a.ms / b.ms), "at most 2×", from]];
}

export async function loading() {
  const { loadBaseline, runDynamicWorkflow } = await load("core.js");
  const loadingOf = async (calls) => {
    const recording = await recordingOf(runDynamicWorkflow, fanOut(calls), {});
    const project = sandbox.project({ "run.json": JSON.stringify(recording) });
    return () => timed(() => loadBaseline(project.path("run.json")));
  };
  const [a, b] = await race(15, await loadingOf(900), await loadingOf(90));
  const from = `${Math.round(a.ms)} ms and ${Math.round(b.ms)} ms`;
  return [["Loading a 900-call recording against a 90-call one", times(a.ms / b.ms), "at most 12×", from]];
}

export async function concurrency() {
  const { ms } = await firstRun(await trialsProject(1000, "runner({ delayMs: 200 })"), 1000);
  const ideal = (1000 * 200) / 8;
  const from = `${seconds(ms)} and ${seconds(ideal)}`;
  return [["1,000 trials of 200 ms, 8 at a time, against their ideal", times(ms / ideal), "at most 1.25×", from]];
}
