// Prints how often the interval of a saving holds the true one, on simulated costs. See docs/reference/cost.md.
import { generator } from "../random.js";
import { load } from "./projects.js";

const { costOf, isSaving } = await load("verdict/cost.js");
const [RUNS, RECORDED, HEAVY] = [2000, 300, 0.05];
const random = generator(1);
const spread = (sigma) => Math.exp(sigma * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
const pareto = () => (1 - random()) ** (-1 / 1.2);

/** An input's size, and what the candidate costs on it. `null` is an input that it cannot answer. */
const ROWS = {
  "Even sizes, a third of the price": [() => spread(0.3), (size) => (size / 3) * spread(0.3)],
  "Even sizes, 20% cheaper": [() => spread(0.3), (size) => size * 0.78 * spread(0.2)],
  "Log-normal sizes, a third of the price": [() => spread(1.5), (size) => (size / 3) * spread(0.3)],
  "Pareto sizes, a third of the price": [pareto, (size) => (size / 3) * spread(0.3)],
  "Pareto sizes, the largest 3% overflow": [pareto, (size) => (size > 18.6 ? null : (size / 3) * spread(0.3))],
  "Pareto sizes, dearer on large inputs": [pareto, (size) => 0.3 * size ** 1.25 * spread(0.2)],
  "Pareto sizes, cheaper on large inputs": [pareto, (size) => 0.6 * size ** 0.7 * spread(0.2)],
  "Even sizes, 3% refused": [() => spread(0.3), (size) => (random() < 0.03 ? null : size / 3)],
  "Even sizes, 3% of answers ten times as dear": [() => spread(0.3), (size) => size * (random() < 0.03 ? 3 : 0.3)],
  "Even sizes, log-normal answers": [() => spread(0.3), (size) => (size / 4) * spread(1)],
  "Log-normal sizes, the same price": [() => spread(1.5), (size) => size * spread(0.3) * Math.exp(-0.045)],
};

console.log(
  "| Costs | Holds the truth, 30 of 300 tried | 100 tried | Called a saving, 30 tried |\n| --- | --- | --- | --- |",
);
for (const [name, row] of Object.entries(ROWS)) {
  const [few, many] = [30, 100].map((tried) => Array.from({ length: RUNS }, () => once(row, tried)));
  const share = (runs, key) => `${Math.round((100 * runs.filter((run) => run[key]).length) / RUNS)}%`;
  console.log(`| ${name} | ${share(few, "holds")} | ${share(many, "holds")} | ${share(few, "saves")} |`);
}

function once([sizeOf, liveOf], tried) {
  const inputs = Array.from({ length: RECORDED }, (_, at) => {
    const cost = sizeOf();
    return { id: `${at}`, recorded: { cost }, live: liveOf(cost) };
  });
  const cost = inputs.reduce((all, { recorded }) => all + recorded.cost, 0);
  const truth = inputs.reduce((all, { recorded, live }) => all + (live ?? recorded.cost), 0) - cost;
  const trials = inputs
    .filter(({ recorded }, at) => at < tried || recorded.cost > cost * HEAVY)
    .map(({ id, live }) => (live === null ? { case: id, unable: true } : { case: id, price: { cost: live } }));
  const found = costOf({ cases: inputs, perRun: { cost, calls: RECORDED } }, trials);
  return { holds: found.low <= truth && truth <= found.high, saves: isSaving(found) };
}
