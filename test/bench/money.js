// Measures of what verdicts cost. Each gives its rows of the table.
import { existsSync } from "node:fs";
import { generator } from "../random.js";
import { PRICES } from "../simulated.js";
import { drawInputs, pairsIn } from "../verdict/real-models.js";
import { simulator } from "../verdict/simulation.js";
import { firstRun, load, META, reportOf, suiteProject } from "./projects.js";
import { times } from "./timing.js";

const SURVEY = { inputs: 200, candidates: 5, repeats: 100 };
const sum = (values) => values.reduce((total, value) => total + value, 0);

export async function money() {
  const script = `${META} for (const step of "abcdef") await agent("Step " + step + " of " + args.n, { label: step, schema: step < "e" ? { type: "object" } : undefined })`;
  const change = (prompt, { label, model, schema }) => {
    const bad = model === "sim/sloppy" || model === "sim/wordy";
    const wording = Math.random().toString(36).replace(/\d/g, "");
    if (label !== "judge") return schema ? { right: !bad } : bad ? "Go away now" : `Thanks for ${prompt}, ${wording}`;
  };
  const candidates = ["sim/small", "sim/sloppy", "sim/wordy"];
  const options = `candidates: ${JSON.stringify(candidates)}, judge: "sim/judge", runner: runner({ change: ${change} })`;
  const project = await suiteProject(script, 8, options, { change });
  await firstRun(project);
  const [{ spend, steps }] = reportOf(project).suites;
  if (steps.some((step) => step.candidates.some(({ verdict }) => verdict === "inconclusive")))
    throw new Error("A verdict is missing.");
  const reruns = 6 * 8 * 5;
  const perCall = (model) => PRICES[model].input / 1000;
  const naive = {
    calls: reruns * 3 * 6,
    usd: sum(candidates.map((model) => reruns * (5 * perCall("sim/big") + perCall(model)))),
  };
  const usd = spend.usd.candidates + spend.usd.judge + spend.usd.control;
  const saving = `${times(naive.calls / spend.calls)} fewer calls, ${times(naive.usd / usd)} fewer dollars`;
  return [["All step verdicts against whole reruns", saving, "at least 5×", `${spend.calls} and ${naive.calls} calls`]];
}

export async function survey() {
  const measure = "Dollars to all verdicts of a survey of real models, against trying everything once";
  const folder = process.env.PASS_RATES ?? "../shared/real-models/pass-rates";
  const pairs = (existsSync(folder) ? pairsIn(folder) : []).filter((one) => one.candidate.cost < one.control.cost);
  if (pairs.length === 0) return [[measure, "skipped", "at least 3×", `no pass rates with costs in ${folder}`]];
  const [{ runStudy }, { createBudget }] = await Promise.all(
    ["study/rounds/run-study.js", "model/money/budget.js"].map(load),
  );
  const simulate = simulator({ runStudy, createBudget });
  const random = generator(1);
  const totals = { ours: 0, control: 0, all: 0, verdicts: 0, open: 0 };
  for (const control of new Set(pairs.map((pair) => pair.control))) {
    for (let repeat = 0; repeat < SURVEY.repeats; repeat++) {
      const cheaper = pairs.filter((pair) => pair.control === control).map(({ candidate }) => candidate);
      const drawn = Array.from({ length: SURVEY.candidates }, () => cheaper.splice(random() * cheaper.length, 1));
      const models = Object.entries({ control, ...drawn.flat() });
      const inputs = drawInputs(control, SURVEY.inputs, random).map((at) =>
        Object.fromEntries(models.map(([name, { rates }]) => [name, rates[at]])),
      );
      const { verdicts, calls } = await simulate(inputs, random);
      totals.ours += sum(models.map(([name, { cost }]) => calls[name] * cost));
      totals.control += calls.control * control.cost;
      totals.all += sum(models.map(([, { cost }]) => SURVEY.inputs * cost));
      totals.verdicts += verdicts.length;
      totals.open += verdicts.filter((verdict) => verdict === "inconclusive").length;
    }
  }
  const percent = (share) => `${Math.round(share * 100)}%`;
  const from = `the control takes ${percent(totals.control / totals.ours)}; ${percent(totals.open / totals.verdicts)} inconclusive`;
  return [[measure, `${times(totals.all / totals.ours)} fewer`, "at least 3×", from]];
}
