// Prints the table in docs/verdicts.md.
import { defaultTrials, runStudy } from "../../dist/trials/waves.js";
import { assess } from "../../dist/verdict/assess.js";
import { simulator } from "../verdict/simulation.js";

const simulate = simulator({ runStudy, defaultTrials, assess });
const COLUMNS = [
  [1, false],
  [8, false],
  [8, true],
  [20, false],
  [20, true],
];
const RATES = [
  [0.99, 0.99],
  [0.97, 0.97],
  [0.9, 0.9],
  [0.7, 0.7],
  [0.99, 0.89],
  [0.99, 0.88],
  [0.97, 0.6],
];
const percent = (share) => (share * 100).toFixed(1);

for (const [control, candidate] of RATES) {
  const cells = [];
  for (const [cases, uneven] of COLUMNS) {
    const { comparable, notComparable } = await simulate({ cases, uneven, control, candidate, runs: 20_000 });
    cells.push(`${percent(comparable)} / ${percent(notComparable)}`);
  }
  console.log(`| ${control.toFixed(2)}, ${candidate.toFixed(2)} | ${cells.join(" | ")} |`);
}
