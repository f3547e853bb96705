// Prints the tables of docs/reference/verdicts.md. Its argument is a folder of real models' pass rates.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { generator } from "../random.js";
import { noises, redShare } from "../verdict/guard-simulation.js";
import { drawFrom, measure, pairsIn, ROWS } from "../verdict/real-models.js";
import { simulator } from "../verdict/simulation.js";
import { load } from "./projects.js";
import { printRulingsTable } from "./rulings-table.js";

const [{ runStudy }, { createBudget }] = await Promise.all(
  ["study/rounds/run-study.js", "model/money/budget.js"].map(load),
);
const RUNS = 2000;
/** By the number of recorded runs, how many guards stand behind each figure. */
const GUARDS = { 10: 500, 30: 500, 100: 200 };
const [folder = "../shared/real-models/pass-rates"] = process.argv.slice(2);
const simulate = simulator({ runStudy, createBudget });
const pairs = existsSync(folder) ? pairsIn(folder) : [];
if (pairs.length === 0) console.log(`There are no pass rates in ${folder}, so only simulated models are measured.`);

console.log("\nA guard: how often it is red\n\n| Recorded model | Runs | Harmless | Calls | Breaks 15% | Breaks 25% |");
console.log(`|${" --- |".repeat(6)}`);
for (const runs of [10, 30, 100]) {
  const random = generator(runs);
  for (const [name, draw] of noises(runs, pairs, random)) {
    const found = [];
    for (const broken of [0, 0.15, 0.25]) found.push(await redShare(simulate, { draw, broken }, GUARDS[runs], random));
    const [harmless, ...others] = found.map(({ red }) => `${(red * 100).toFixed(1)}%`);
    console.log(`| ${[name, runs, harmless, Math.round(found[0].calls), ...others].join(" | ")} |`);
  }
}

for (const inputs of [200, 30, 8]) {
  const random = generator(inputs);
  const alwaysWrongOn = (share) => () =>
    Array.from({ length: inputs }, () => ({ control: 1, candidate: Number(random() >= share) }));
  const rows = [
    ...(pairs.length > 0 ? Object.entries(ROWS) : []).map(([name, holds]) => [
      name,
      drawFrom(pairs.filter(holds), inputs, random),
    ]),
    ["Simulated: faultless", alwaysWrongOn(0)],
    ...[2, 12, 30].map((points) => [`Simulated: always wrong on ${points}% of inputs`, alwaysWrongOn(points / 100)]),
  ];
  console.log(
    `\n${inputs} inputs\n\n| True gap | \`comparable\` | \`promising\` | \`not-comparable\` | Calls | Of those, the control's |`,
  );
  console.log(`|${" --- |".repeat(6)}`);
  for (const [name, draw] of rows) {
    const found = await measure(simulate, draw, RUNS, random);
    const shares = ["comparable", "promising", "not-comparable"].map(
      (verdict) => `${(found[verdict] * 100).toFixed(1)}%`,
    );
    console.log(`| ${[name, ...shares, Math.round(found.calls), Math.round(found.control)].join(" | ")} |`);
  }
}

if (pairs.length > 0) await printRulingsTable(dirname(folder));
