// Prints the table of docs/reference/cost.md: how often a dry run's likely range holds what the run then spends.
import { rmSync } from "node:fs";
import { generator } from "../random.js";
import { answer, FAMILIES, PRICES, SCRIPT } from "../simulated.js";
import { REVIEW, reviewer } from "../study/reviewer.js";
import { moreRunsChecker } from "../verdict/more-runs.js";
import { KIND, load, META, sandbox } from "./projects.js";

const [{ planSuite }, { runSuite }, { openContext }, { foldSuite }, { totalUsd }, { recordBaseline, saveBaseline }] =
  await Promise.all(
    [
      "study/planning/plan-suite.js",
      "study/rounds/run-suite.js",
      "study/context.js",
      "report/fold.js",
      "verdict/purchases.js",
      "core.js",
    ].map(load),
  );
const SEEDS = Number(process.argv[2] ?? 2);
const CLASSIFY = `agent("Classify ticket " + (args.n * 10 + at), { label: "classify", schema: ${KIND} })`;
const CHAIN = SCRIPT.replace(
  /const reply[\s\S]*/,
  'const due = await agent("Bill " + args.n + kind + amount, { label: "extract:due", schema: shape({ amount: { type: "number" } }) });\nreturn { kind, due };',
);
const WORKFLOWS = {
  "One step": { script: `${META} const at = 0; return ${CLASSIFY};`, runs: 120 },
  "Three typed steps": { script: CHAIN, runs: 60 },
  "Fan-out of five": { script: `${META} return parallel([0, 1, 2, 3, 4].map((at) => () => ${CLASSIFY}));`, runs: 40 },
  "Free text, with a judge": { script: SCRIPT, runs: 40 },
  "Findings, with a judge": {
    script: `${META} return agent("Input " + args.n, { label: "step", schema: ${JSON.stringify(REVIEW)} });`,
    runs: 40,
    noises: [0],
  },
  "A guard": { script: SCRIPT, runs: 40, edit: ["Classify ticket", "Sort ticket"] },
};
/** How many more of its answers a candidate, or an edited prompt, gets wrong. */
const GAPS = { faultless: 0, "slightly worse": 0.05, bad: 0.3 };

/** Simulated models whose tokens vary from call to call. Every model slips on `noise` of its calls. */
function models(seed, noise, gap = 0) {
  const [random, review] = [generator(seed), reviewer(seed)];
  const run = async (prompt, call) => {
    const input = Math.round(prompt.length / 4 + (call.label === "judge" ? 0 : 800));
    const output = Math.round((call.model === "sim/big" ? 100 : 150) * (0.5 + random()));
    call.onUsage?.({ input, output, cacheRead: 0, cacheWrite: 0, total: input + output, cost: 0 });
    const isTried = call.model === "sim/small" || prompt.startsWith("Sort");
    const lot = generator(seed * 7919 + Number(/\d+/.exec(prompt)?.[0]) * 31 + call.label.length)();
    const isWrong = (isTried && lot < gap) || random() < noise;
    if (call.label === "step" || prompt.includes("<A1>"))
      return review(prompt, isWrong ? { ...call, model: "sim/sloppy" } : call);
    const right = answer(prompt, { ...call, label: call.label.split(":")[0] });
    if (call.label === "judge") return right;
    if (typeof right === "string")
      return isWrong ? "Go away now" : `${right}. ${"Do write. ".repeat(1 + random() * 50)}`;
    if (!isWrong) return right;
    return right.kind ? { kind: right.kind === "bug" ? "billing" : "bug" } : { amount: right.amount + 1 };
  };
  return { id: "simulated", tools: false, run };
}

async function suiteOf(root, runner, options) {
  const given = {
    baselines: "fixtures/w",
    prices: PRICES,
    families: FAMILIES,
    budget: { usd: 1000 },
    runner,
    ...options,
  };
  const context = openContext(given, { root, concurrency: 8, timeout: 0 });
  const start = process.cpuUsage();
  const planned = await planSuite("w", { context, options: given, judges: [{ model: "sim/judge" }] });
  const entries = [...planned.entries];
  await runSuite(planned, { log: (entry) => entries.push(entry), schedule: (trial) => trial({}) });
  return { ...foldSuite({ file: "", header: planned.header, entries }).suite, ms: process.cpuUsage(start).user / 1000 };
}

console.log(
  "| Simulated workflow | Runs | In the range | Spend over the figure to plan with | Range, high over low | Dry run, processor time |",
);
console.log(`|${" --- |".repeat(6)}`);
const all = [];
for (const [name, { script, runs, edit, noises = [0, 0.1] }] of Object.entries(WORKFLOWS)) {
  const rows = [];
  for (const noise of noises) {
    const { root, path } = sandbox.project({ "today.js": edit ? script.replace(...edit) : "" });
    const recorder = models(1, noise);
    for (let n = 1; n <= runs; n++)
      await saveBaseline(
        path(`fixtures/w/${n}.json`),
        await recordBaseline(script, { runner: recorder, args: { n }, cwd: root }),
      );
    const options = edit ? { script: "today.js" } : { candidates: ["sim/small"] };
    const { estimate, ms } = await suiteOf(root, recorder, { ...options, dryRun: true });
    for (const [kind, gap] of Object.entries(GAPS))
      for (let seed = 2; seed < 2 + SEEDS; seed++) {
        rmSync(path("fixtures/answers"), { recursive: true, force: true });
        const usd = totalUsd((await suiteOf(root, models(seed, noise, gap), options)).spend);
        const { low, high } = estimate.range;
        const isHeld = totalUsd(low) <= usd && usd <= totalUsd(high);
        rows.push({ isHeld, ratio: usd / totalUsd(estimate.likely), width: totalUsd(high) / totalUsd(low), ms });
        if (process.env.VERBOSE)
          console.error(
            name,
            noise,
            kind,
            [estimate.faultless, low, estimate.likely, high, estimate].map((one) => totalUsd(one).toFixed(2)).join(" "),
            usd.toFixed(2),
            isHeld,
          );
      }
  }
  print(name, rows);
  all.push(...rows);
}
print("All", all);

const rule = ["next-round", "assess", "more-runs", "study"].map((file) => load(`verdict/${file}.js`));
const { open, ranges, settled } = moreRunsChecker(Object.assign({}, ...(await Promise.all(rule)))).check(
  2000,
  generator(1),
);
console.log(
  `\nOf ${open} studies with failures and too few inputs, ${ranges} gave a range. Its upper end settled ${settled}.`,
);

function print(name, rows) {
  const sorted = (key) => rows.map((row) => row[key]).sort((a, b) => a - b);
  const middle = (key) => sorted(key)[rows.length >> 1];
  const held = `${Math.round((100 * rows.filter(({ isHeld }) => isHeld).length) / rows.length)}%`;
  const ratios = `${sorted("ratio")[0].toFixed(1)} to ${sorted("ratio").at(-1).toFixed(1)}`;
  console.log(
    `| ${[name, rows.length, held, ratios, middle("width").toFixed(0), `${(middle("ms") / 1000).toFixed(1)} s`].join(" | ")} |`,
  );
}
