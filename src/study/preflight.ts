import type { Budget } from "../model/budget.js";
import { profileOf } from "../model/runner.js";
import { purchases, totalUsd } from "../verdict/purchases.js";
import { type Quote, quoteExperiment } from "./estimate.js";
import type { Experiment, Setup } from "./experiment.js";
import type { Log } from "./log.js";
import { candidateOf } from "./options.js";

/** Checks the plan before anything is bought. What would make it fail is thrown or, in a dry run, noted. */
export async function preflight(setup: Setup, experiments: Experiment[], dryRun: boolean, log: Log): Promise<void> {
  const { budget, store } = setup.lab;
  const quotes: Quote[] = [];
  // Strict replay buys nothing, and names each answer that it lacks.
  if (dryRun || store.mode !== "strict") for (const one of experiments) quotes.push(await quoteExperiment(setup, one));
  const owed = quotes.flatMap((quote) => quote.owed);
  log({ kind: "estimate", estimate: { ...purchases(owed), budget: { usd: budget.usd, calls: budget.calls } } });
  const problems = new Set([...unknownModels(setup), ...owed.flatMap(({ problem }) => problem ?? [])]);
  const excess = overBudget(owed, budget, experiments);
  if (excess) problems.add(excess);
  if (!dryRun && problems.size > 0) throw new Error(`Nothing was bought. ${[...problems].join(" ")}`);
  if (!dryRun) return;
  const blocked = experiments.flatMap(({ design }) =>
    design.arms.flatMap(({ name, blocked }) => (blocked ? [`${design.id} on ${name}: ${blocked}`] : [])),
  );
  const uncontrolled = quotes.flatMap(({ uncontrolled }) => (uncontrolled ? [`No control: ${uncontrolled}.`] : []));
  for (const text of [...problems, ...blocked, ...uncontrolled]) log({ kind: "note", text });
}

/** Why some calls do not fit in what is left of a budget, with settings that would. */
export function overBudget(owed: Quote["owed"], budget: Budget, experiments: Experiment[]): string | undefined {
  const left = { usd: budget.usd - budget.spent.usd, calls: budget.calls - budget.spent.calls };
  const share = (calls: Quote["owed"]): number => {
    const bill = purchases(calls);
    return Math.max(
      totalUsd(bill) && totalUsd(bill) / Math.max(left.usd, 0),
      bill.unpriced && bill.unpriced / left.calls,
    );
  };
  const times = share(owed);
  if (times <= 1) return undefined;

  const bill = purchases(owed);
  const dollars = (amount: number): number => Number(amount.toPrecision(3));
  const usd = totalUsd(bill) > left.usd;
  const [wanted, room] = usd
    ? [`$${dollars(totalUsd(bill))}`, `$${dollars(Math.max(left.usd, 0))}`]
    : [`${bill.unpriced} calls of unknown price`, `${left.calls}`];
  const enough = [
    ...(usd ? [`usd: ${dollars((budget.spent.usd + totalUsd(bill)) * 1.01)}`] : []),
    ...(bill.unpriced > left.calls ? [`calls: ${budget.spent.calls + bill.unpriced}`] : []),
  ];
  let trials = Math.max(...experiments.map(({ design }) => design.trialsPerCase));
  while (trials > 0 && share(owed.filter(({ trial }) => trial <= trials)) > 1) trials--;
  const settings = [`budget: { ${enough.join(", ")} }`, ...(trials > 0 ? [`trials: ${trials}`] : [])];
  return `The estimate is ${wanted}, and the budget has room for ${room}. Set ${settings.join(" or ")}, or choose fewer steps, candidates or casesPerStep.`;
}

function unknownModels({ lab, judges, options: { candidates = [], plan = {} } }: Setup): string[] {
  const planned = typeof plan === "string" ? [plan] : Object.values(plan);
  const models = [...[...candidates, ...planned].map(candidateOf), ...judges.filter(({ runner }) => !runner)];
  return models.flatMap(({ model }) => {
    const { problem } = profileOf(lab.runner, model);
    return problem?.kind === "unknown-model" ? [problem.message] : [];
  });
}
