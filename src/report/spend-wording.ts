import { total } from "../verdict/cost.js";
import { type Purchases, together, totalUsd } from "../verdict/purchases.js";
import { count, usd } from "./figures.js";
import type { Report, Spend, SuiteReport } from "./report.js";

/** What the whole run bought, against its budget, or in a dry run what it can buy. */
export function runTotal({ suites, agentSuites, spend }: Report): string[] {
  const estimates = suites.flatMap(({ dryRun, estimate }) => (dryRun && estimate ? [estimate] : []));
  const [least, faultless] = (["least", "faultless"] as const).map((key) =>
    together(estimates.flatMap((one) => one[key] ?? [])),
  );
  const all = `Estimate for all suites, before any budget stops them: ${range({ ...together(estimates), least, faultless })}.`;
  const isSpent = spend && spend.calls + spend.reused > 0;
  const budget = budgetOf([...suites.map((suite) => suite.spend), ...agentSuites].map((one) => one.budget));
  return [
    ...(estimates.length > 1 ? [all] : []),
    ...(isSpent ? [`The whole run: ${spent(spend)}.${budget === null ? "" : ` Its budget is ${usd(budget)}.`}`] : []),
  ];
}

/** The least and the most that a suite's dry run found it can cost. */
export function estimateLine({ estimate }: SuiteReport): string[] {
  if (!estimate) return [];
  const { budget } = estimate;
  const over = totalUsd(estimate) > budget.usd || estimate.unpriced > budget.calls;
  const cap = estimate.unpriced > 0 ? ` and ${count(budget.calls, "call")} of unknown cost` : "";
  const limit = `the budget of ${usd(budget.usd)}${cap}`;
  return [`Estimate: ${range(estimate)}. ${over ? `It spends no more than ${limit}` : `That is within ${limit}`}.`];
}

/** `$1.20 for 90 calls (candidates $0.90, judge $0.30), 64 stored answers reused` */
export function spent(spend: Spend): string {
  const age = spend.oldestDays ? ` (the oldest is ${count(spend.oldestDays, "day")} old)` : "";
  const reused = spend.reused > 0 ? `, ${count(spend.reused, "stored answer")} reused${age}` : "";
  return `${spend.calls > 0 ? bill(spend) : "nothing bought"}${reused}`;
}

/** The shared budget and every suite's own together; `null` if any has no limit, or is not known. */
function budgetOf(all: SuiteReport["spend"]["budget"][]): number | null {
  const counted = [...all.filter((one) => !one?.shared), ...all.filter((one) => one?.shared).slice(0, 1)];
  return counted.length > 0 ? total(counted.map((one) => one?.usd ?? null)) : null;
}

function range({ least, faultless, ...most }: Purchases & { least?: Purchases; faultless?: Purchases }): string {
  if (most.calls === 0) return "nothing to buy";
  const bounds = `${least?.calls ? `at least ${bill(least)}, and ` : ""}at most ${bill(most)}`;
  return faultless?.calls ? `about ${bill(faultless)} if no answer fails. It can be ${bounds}` : bounds;
}

function bill(purchases: Purchases): string {
  const { calls, unpriced } = purchases;
  const unknown = `${count(unpriced, "call")} of unknown cost`;
  if (unpriced === calls) return unknown;
  const roles = Object.entries(purchases.usd).flatMap(([role, amount]) =>
    amount > 0 ? `${role === "control" ? "recorded model" : role} ${usd(amount)}` : [],
  );
  const split = roles.length > 0 ? ` (${roles.join(", ")})` : "";
  return `${usd(totalUsd(purchases))} for ${count(calls - unpriced, "call")}${split}${unpriced > 0 ? ` and ${unknown}` : ""}`;
}
