// Prints the table of docs/reference/performance.md. Usage: npm run bench -- [measure]...
import { apps } from "./apps.js";
import { commands } from "./commands.js";
import { noisy } from "./guard.js";
import { judge } from "./judge.js";
import { money, survey } from "./money.js";
import { concurrency, length, loading, overhead, rerun, scale, size, tools } from "./runs.js";

const MEASURES = {
  overhead,
  tools,
  noisy,
  rerun,
  scale,
  size,
  length,
  loading,
  concurrency,
  money,
  survey,
  judge,
  apps,
  commands,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASURES);
const unknown = names.find((name) => !Object.hasOwn(MEASURES, name));
if (unknown) throw new Error(`There is no measure "${unknown}". They are: ${Object.keys(MEASURES).join(", ")}.`);
console.log("| Measure | Result | Target | From |\n| --- | --- | --- | --- |");
for (const name of names) for (const row of await MEASURES[name]()) console.log(`| ${row.join(" | ")} |`);
