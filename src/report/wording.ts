import { groupBy } from "../data/group-by.js";
import { type Loosening, looseningSource } from "../scoring/loosening/loosening.js";
import { type Change, isSaving } from "../verdict/cost.js";
import type { Verdict } from "../verdict/decision.js";
import { type Purchases, together, totalUsd } from "../verdict/purchases.js";
import type { Tally } from "../verdict/trial.js";
import { ran } from "../verdict/trial.js";
import { count, duration, percent, usd, whole } from "./figures.js";
import type { Finding, Report, Spend, StepReport, SuiteReport, WorkflowReport } from "./report.js";

/** What every rendering says of a run with `complete: false`. */
export const INCOMPLETE = "Incomplete run: some trials are missing, so do not act on this report.";

/** A verdict as it is printed. */
export const VERDICTS: Record<Verdict, string> = {
  comparable: "comparable",
  promising: "promising",
  "not-comparable": "not comparable",
  inconclusive: "inconclusive",
};

/** A verdict's sign, which tells it from the others without colour. */
export const SIGNS: Record<Verdict, string> = {
  comparable: "✓",
  promising: "◐",
  "not-comparable": "✗",
  inconclusive: "?",
};

/** The parts that are not empty, on one line. */
export function dotted(parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** How the run ended, in a few words. A run with no problem may still hold verdicts against a candidate. */
export function status({ problems, complete, suites, agentSuites }: Report): string {
  if (problems.length > 0) return `Failed, with ${count(problems.length, "problem")}`;
  if (!complete) return "Incomplete";
  if (agentSuites.length > 0 || suites.some((suite) => !suite.dryRun)) return "Finished";
  return suites.length > 0 ? "Dry run" : "No verdicts";
}

/** `triage · 20 baselines` */
export function suiteTitle(suite: SuiteReport): string {
  return dotted([suite.name, count(suite.baselines, "baseline"), suite.dryRun && "dry run"]);
}

/** What a whole-workflow run changed: `classify on claude/haiku, reply on claude/haiku`. */
export function planName({ script, swaps }: WorkflowReport): string {
  const moves = Object.entries(swaps).map(([step, model]) => `${step === "*" ? "every step" : step} on ${model}`);
  return (script === undefined ? moves : [`script ${script}`, ...moves]).join(", ") || "unchanged";
}

/** A suite's whole-workflow runs under their headings, the plan on offer first. */
export function plans({ workflow, attempts }: SuiteReport): { heading: string; plan: WorkflowReport }[] {
  const tried = attempts.map((plan) => ({ heading: "Also tried", plan }));
  return workflow ? [{ heading: "Whole workflow", plan: workflow }, ...tried] : tried;
}

/** `91/100`. A run that stopped because it was going badly has no rate to show. */
export function passed({ stopped, trials }: Finding): string {
  return stopped ? "stopped" : outOf(trials);
}

/** Passes over the trials that ran. */
export function outOf(trials: Tally): string {
  return ran(trials) === 0 ? "none ran" : `${whole(trials.pass)}/${whole(ran(trials))}`;
}

/** The control's passes; empty when no control was needed. */
export function controlled({ control, uncontrolled }: Finding): string {
  if (uncontrolled) return "uncontrolled";
  return control ? outOf(control) : "";
}

/** `$0.031 → $0.006 −81%`. With either side unknown there is no percentage. */
export function costChange({ cost }: Finding): string {
  if (cost.baseline === null && cost.candidate === null) return "unknown";
  const share = cost.delta !== null && cost.baseline ? cost.delta / cost.baseline : 0;
  const isNoise = share < 0 && !isSaving(cost);
  const change = share === 0 ? "" : isNoise ? " (may be noise)" : ` ${share > 0 ? "+" : ""}${percent(share)}`;
  return `${usd(cost.baseline)} → ${usd(cost.candidate)}${change}`;
}

/** The label on a change of cost between two harnesses, whose prices are not like for like; empty within one. */
export function crossHarness({ cost }: Finding): string {
  return cost.crossHarness && cost.delta !== null ? `${cost.delta < 0 ? "saving" : "cost"} across harnesses` : "";
}

/** A table's cell away from its column: `control 20/20`, but `uncontrolled` alone. */
export function labelled(heading: string, cell: string): string {
  return /^(|stopped|uncontrolled|none ran)$/.test(cell) ? cell : `${heading} ${cell}`;
}

/** The columns of a verdict's row, for where there is no table. */
export function figures(finding: Finding): string[] {
  return [
    labelled("passed", passed(finding)),
    labelled("control", controlled(finding)),
    labelled("per run", costChange(finding)),
    crossHarness(finding),
  ];
}

/** The trials that neither passed nor failed: `2 errors, 1 unscored`. */
export function unsettled({ error, unscored, skipped }: Tally): string {
  return [
    error && count(error, "error"),
    unscored && `${whole(unscored)} unscored`,
    skipped && `${whole(skipped)} skipped`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** The figures that have no column of their own. */
export function facts(finding: Finding | WorkflowReport): string[] {
  const { trials, stopped, passHatK, inputs, gap, answered } = finding;
  const points = (share: number): string => percent(share).replace("%", "");
  const live = "liveSteps" in finding ? finding.liveSteps.join(", ") : "";
  return [
    stopped ? `${whole(trials.pass)} passed and ${whole(trials.fail)} failed before the stop` : "",
    gap
      ? `gap ${points(gap.estimate)} points (${points(gap.low)} to ${points(gap.high)}) on ${count(inputs ?? 0, "input")}`
      : "",
    unsettled(trials),
    passHatK ? `pass^${passHatK.k} ${percent(passHatK.value)}` : "",
    known("tokens", finding.tokens, whole),
    known("latency", finding.latencyMs, duration),
    live && `ran live: ${live}`,
    answered
      ? `answered ${answered.by.length > 0 ? `by ${answered.by.join(", ")} ` : ""}${answered.from === answered.to ? `on ${answered.to}` : `from ${answered.from} to ${answered.to}`}`
      : "",
  ].filter(Boolean);
}

/** `20 of 57 inputs, recorded on claude/opus` */
export function stepScope({ cases, available, trialsPerCase, models }: StepReport): string {
  const sample = cases.length > 0 && cases.length < available ? `${whole(cases.length)} of ` : "";
  const size = `${sample}${count(available, "input")}${trialsPerCase ? ` × ${count(trialsPerCase, "trial")}` : ""}`;
  return `${available === 0 ? "no testable case" : size}${models.length > 0 ? `, recorded on ${models.join(", ")}` : ""}`;
}

/** A step's untestable calls, one sentence for each reason. */
export function untestable(step: StepReport): string[] {
  return [...groupBy(step.untestable, (call) => call.reason)].map(([reason, calls]) => {
    const more = calls.length > 1 ? ` and ${whole(calls.length - 1)} more` : "";
    return `${count(calls.length, "untestable call")} (${calls[0].label} in ${calls[0].baseline}${more}): ${reason}`;
  });
}

/** What the verdicts leave out, namely cases not sampled and calls that cannot be tested, then the suite's notes. */
export function caveats({ steps, workflow, notes, dryRun }: SuiteReport): string[] {
  const gaps = steps.flatMap((step) => {
    const partial = step.candidates.length === 0 || (step.name === undefined && step.cases.length < step.available);
    return [...(partial ? [stepScope(step)] : []), ...untestable(step)].map(
      (line) => `${step.name ?? step.step}: ${line}`,
    );
  });
  const loosened = [...steps.map((step) => openEnded(step.step, step)), openEnded("$result", workflow ?? {})];
  return dryRun ? notes : [...gaps, ...loosened.filter(Boolean), ...notes];
}

/** What was loosened because the recorded model varies there, with the `fields` that would pin it; empty if nothing. */
export function openEnded(owner: string, { loosened = [] }: Pick<StepReport, "loosened">): string {
  const what = loosened.map(({ field, rule }) => {
    const how = {
      ignore: "was set aside",
      number: "may vary as much as it did",
      findings: "is scored as a list of findings",
    }[rule];
    return `${field || "the answer"} ${how}`;
  });
  const name = owner === "$result" ? "The workflow's result" : owner;
  return what.length > 0
    ? `${name} is open-ended, since the recorded model varies too: ${what.join(", ")}. To pin that, set ${fieldsSource(owner, loosened)}`
    : "";
}

/** `fields: { review: { confidence: field.ignore() } }` */
export function fieldsSource(owner: string, loosened: Loosening[]): string {
  const key = /^[A-Za-z_$][\w$]*$/.test(owner) ? owner : JSON.stringify(owner);
  return `fields: { ${key}: { ${loosened.map(looseningSource).join(", ")} } }`;
}

/** The sentences that close a suite: its judges, its gate and its bill, or a dry run's estimate. */
export function smallPrint(suite: SuiteReport): string[] {
  if (suite.dryRun) return [...estimate(suite), "Dry run: nothing was called."];
  const judges = suite.judges.map(({ model, rubric, pairs, disagreed, check }) => {
    const orders = pairs > 0 ? `: its two orders disagreed in ${whole(disagreed)} of ${count(pairs, "pair")}` : "";
    const checked = check
      ? ` It let through ${check.passed} of ${count(check.shown, "answer")} known to be wrong${check.trusted ? "" : ", and is not trusted"}.`
      : "";
    return `Judge ${model}, rubric ${rubric}${orders}.${checked}`;
  });
  const gate = `Gate ${suite.gate.level ?? (suite.gate.on ? "on" : "off")} (${suite.gate.reason}). Margin ${percent(suite.margin)}.`;
  return [...judges, gate, `This suite: ${spent(suite.spend)}.`];
}

/** What the whole run bought or, in a dry run, can buy. Nothing if its only suite has said so already. */
export function runTotal({ suites, agentSuites, spend }: Report): string[] {
  const estimates = suites.flatMap(({ dryRun, estimate }) => (dryRun && estimate ? [estimate] : []));
  const least = together(estimates.flatMap((one) => one.least ?? []));
  return [
    ...(estimates.length > 1
      ? [`Estimate for all suites, before any budget stops them: ${range(least, together(estimates))}.`]
      : []),
    ...(spend &&
    spend.calls + spend.reused > 0 &&
    (suites.length !== 1 || agentSuites.length > 0 || spend.calls !== suites[0]?.spend.calls)
      ? [`The whole run: ${spent(spend)}.`]
      : []),
  ];
}

function estimate({ estimate }: SuiteReport): string[] {
  if (!estimate) return [];
  const { budget, least } = estimate;
  const over = totalUsd(estimate) > budget.usd || estimate.unpriced > budget.calls;
  const cap = estimate.unpriced > 0 ? ` and ${count(budget.calls, "call")} of unknown cost` : "";
  const limit = `the budget of ${usd(budget.usd)}${cap}`;
  return [
    `Estimate: ${range(least, estimate)}. ${over ? `It spends no more than ${limit}` : `That is within ${limit}`}.`,
  ];
}

function range(least: Purchases | undefined, most: Purchases): string {
  if (most.calls === 0) return "nothing to buy";
  return `${least?.calls ? `at least ${bill(least)}, and ` : ""}at most ${bill(most)}`;
}

function spent(spend: Spend): string {
  const age = spend.oldestDays ? ` (the oldest is ${count(spend.oldestDays, "day")} old)` : " (stored today)";
  const reused =
    spend.reused > 0 ? `, ${count(spend.reused, "answer")} reused${spend.oldestDays === null ? "" : age}` : "";
  return `${spend.calls > 0 ? bill(spend) : "nothing bought"}${reused}`;
}

function bill(purchases: Purchases): string {
  const { calls, unpriced } = purchases;
  const unknown = `${count(unpriced, "call")} of unknown cost`;
  if (unpriced === calls) return unknown;
  const roles = Object.entries(purchases.usd).flatMap(([role, amount]) => (amount > 0 ? `${role} ${usd(amount)}` : []));
  const split = roles.length > 0 ? ` (${roles.join(", ")})` : "";
  return `${usd(totalUsd(purchases))} for ${count(calls - unpriced, "call")}${split}${unpriced > 0 ? ` and ${unknown}` : ""}`;
}

function known(name: string, { baseline, candidate }: Change, format: (figure: number) => string): string {
  if (candidate === null) return "";
  return `${name} ${baseline === null ? "unknown" : format(baseline)} → ${format(candidate)}`;
}
