import { total } from "../verdict/cost.js";
import { type Purchases, together, totalUsd } from "../verdict/purchases.js";
import { count, usd } from "./figures.js";
import type { Report, Spend, SuiteReport } from "./report.js";

type SuiteEstimate = Omit<NonNullable<SuiteReport["estimate"]>, "budget">;

/** What the whole run bought, against its budget, or in a dry run what it can buy. */
export function runTotal({ suites, agentSuites, spend }: Report): string[] {
  const estimates = suites.flatMap(({ dryRun, estimate }) => (dryRun && estimate ? [estimate] : []));
  const sumOf = (of: (one: SuiteEstimate) => Purchases | undefined): Purchases =>
    together(estimates.flatMap((one) => of(one) ?? []));
  const [least, faultless, likely] = (["least", "faultless", "likely"] as const).map((key) => sumOf((one) => one[key]));
  const range = { low: sumOf((one) => one.range?.low), high: sumOf((one) => one.range?.high) };
  const all = `Estimate for all suites, before any budget stops them: ${figures({ ...together(estimates), least, faultless, likely, range })}.`;
  const isSpent = spend && spend.calls + spend.reused > 0;
  const budget = budgetOf([...suites.map((suite) => suite.spend), ...agentSuites].map((one) => one.budget));
  return [
    ...(estimates.length > 1 ? [all] : []),
    ...(isSpent ? [`The whole run: ${spent(spend)}.${budget === null ? "" : ` Its budget is ${usd(budget)}.`}`] : []),
  ];
}

/** What a suite's dry run found that it will cost. */
export function estimateLine({ estimate }: SuiteReport): string[] {
  if (!estimate) return [];
  const { budget } = estimate;
  const over = totalUsd(estimate) > budget.usd || estimate.unpriced > budget.calls;
  const cap = estimate.unpriced > 0 ? ` and ${count(budget.calls, "call")} of unknown cost` : "";
  const limit = `the budget of ${usd(budget.usd)}${cap}`;
  return [`Estimate: ${figures(estimate)}. ${over ? `It spends no more than ${limit}` : `That is within ${limit}`}.`];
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

function figures({ least, faultless, likely, range, ...most }: SuiteEstimate): string {
  if (most.calls === 0) return "nothing to buy";
  const bounds = `${least?.calls ? `at least ${bill(least)}, and ` : ""}at most ${bill(most)}`;
  const ifFaultless = faultless?.calls ? `about ${bill(faultless)} if no answer fails. It can be ${bounds}` : bounds;
  if (!likely || !range?.high.calls) return ifFaultless;
  const [low, high] = [range.low, range.high].map((one) =>
    likely.unpriced > 0 ? count(one.calls, "call") : usd(totalUsd(one)),
  );
  return `plan on ${bill(likely)}, with a likely range of ${low} to ${high}. It is ${ifFaultless}`;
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
