import { groupBy } from "../data/group-by.js";
import { type Cost, isSaving, total } from "../verdict/cost.js";
import { isPositive } from "../verdict/decision.js";
import { cheapestPlan, holdsAndPays } from "../verdict/plan.js";
import { count, percent, usd } from "./figures.js";
import type { Finding, StepReport, WorkflowReport } from "./report.js";
import { VERDICTS } from "./wording.js";

const LIST = new Intl.ListFormat("en-GB");

/** What a suite found, for `advise`. */
export interface Findings {
  steps: StepReport[];
  workflow: WorkflowReport | null;
  attempts: WorkflowReport[];
  /** USD of a whole recorded run. */
  runCost: number | null;
  scripted: boolean;
}

/** The answer in a sentence or two. It starts with "Move" only for a whole workflow that is `comparable`, and saves. */
export function advise(findings: Findings): string {
  const { workflow, attempts } = findings;
  if (!workflow) return unconfirmed(findings);
  const { verdict, cost, script, changedSteps = [] } = workflow;
  const whole = `Whole workflow: ${VERDICTS[verdict]}.`;
  const swaps = Object.entries(workflow.swaps);
  const price = priceOf(cost);
  if (script !== undefined) {
    const changed = `changes ${LIST.format(changedSteps) || "no call"}`;
    return `${script}${swaps.length > 0 ? `, with ${listed(swaps, "on")},` : ""} ${changed}: ${price}. ${whole}`;
  }
  if (verdict === "not-comparable")
    return `Keep the recorded models: the outcome does not hold with ${listed(swaps, "on")}. ${whole}`;
  if (verdict === "inconclusive")
    return `Keep the recorded models for now: it is not known whether the outcome holds with ${listed(swaps, "on")}. ${whole}`;
  if (!holdsAndPays(workflow)) return `Putting ${listed(swaps, "on")} makes the whole run dearer: ${price}. ${whole}`;
  if (verdict === "promising")
    return `Promising, but not proven: ${listed(swaps, "on")}, ${price}.${toProve([workflow])}${blame(workflow, attempts[0])}`;
  if (!isSaving(cost))
    return `The outcome holds with ${listed(swaps, "on")}, but no saving is shown: ${price}. ${whole}`;
  return `Move ${listed(swaps, "to")}: ${price}. ${whole}${blame(workflow, attempts[0])}`;
}

function toProve(findings: Finding[]): string {
  const runs = Math.max(0, ...findings.map(({ cause }) => (cause && "moreRuns" in cause ? cause.moreRuns : 0)));
  return runs > 0 ? ` Record about ${count(runs, "more run")} to prove it.` : "";
}

function blame(offered: WorkflowReport, full: WorkflowReport | undefined): string {
  const left = Object.entries(full?.swaps ?? {}).filter(([step]) => !Object.hasOwn(offered.swaps, step));
  const includesOffer = Object.entries(offered.swaps).every(([step, model]) => full?.swaps[step] === model);
  if (!full || !includesOffer || left.length === 0) return "";
  return ` Putting ${listed(left, "on")} as well ${isPositive(full.verdict) ? "makes the run dearer" : "breaks the outcome"}.`;
}

function unconfirmed({ steps: reported, runCost, scripted }: Findings): string {
  const steps = reported.map((one) => ({ ...one, step: one.name ?? one.step }));
  const plan = cheapestPlan(steps);
  const findings = steps.flatMap(({ step, candidates }) => candidates.map((finding) => ({ step, ...finding })));
  const chosen = findings.filter(({ step, model }) => plan.some((swap) => swap.step === step && swap.model === model));
  if (chosen.length > 0) {
    const sumOf = (key: "delta" | "low" | "high"): number => total(chosen.map(({ cost }) => cost[key] ?? null)) ?? 0;
    const crossHarness = chosen.some(({ cost }) => cost.crossHarness);
    const delta = sumOf("delta");
    const price =
      runCost === null
        ? `${usd(-delta)} less a run${crossHarness ? ", across harnesses" : ""}`
        : priceOf({
            baseline: runCost,
            candidate: runCost + delta,
            delta,
            low: sumOf("low"),
            high: sumOf("high"),
            crossHarness,
          });
    const isProven = chosen.every(({ verdict }) => verdict === "comparable");
    const swaps = listed(
      plan.map(({ step, model }) => [step, model]),
      "on",
    );
    const whole = `The whole workflow was not checked${scripted ? "" : ", since a trace has no script to rerun"}.`;
    return `${isProven ? "Comparable" : "Promising"} step by step: ${swaps}, ${price}. ${whole}${toProve(chosen)}`;
  }
  const held = findings.filter(({ verdict }) => isPositive(verdict));
  if (held.some(({ cost }) => cost.delta === null)) {
    return "No swap is known to save anything: the cost of a candidate that holds is unknown. Give both models in prices.";
  }
  if (held.length > 0)
    return `Keep the recorded models: no candidate that holds is shown to be cheaper.${toProve(held)}`;
  return findings.length > 0
    ? "Keep the recorded models: no candidate was shown to be comparable."
    : "Nothing was measured.";
}

/** `classify and extract on claude/haiku, and reply on codex/gpt-5.6-luna` */
function listed(swaps: [step: string, model: string][], preposition: "on" | "to"): string {
  return [...groupBy(swaps, ([, model]) => model)]
    .map(
      ([model, own]) =>
        `${LIST.format(own.map(([step]) => (step === "*" ? "every step" : step)))} ${preposition} ${model}`,
    )
    .join(", and ");
}

function priceOf({ baseline, candidate, delta, low = null, high = null, crossHarness }: Cost): string {
  if (delta === null) return "the change in cost is unknown";
  if (delta === 0) return `${usd(baseline)} a run, as before`;
  const signed = (change: number): string => `${change > 0 ? "+" : ""}${percent(change / (baseline || 1))}`;
  const isNoise = low === null || high === null || (low <= 0 && high >= 0);
  const range =
    low !== null && high !== null && signed(low) !== signed(high) && `between ${signed(low)} and ${signed(high)}`;
  const aside = [
    isNoise ? "a difference that may be noise" : baseline && signed(delta),
    range,
    crossHarness && "across harnesses",
  ];
  return `${usd(baseline)} → ${usd(candidate)} a run (${aside.filter(Boolean).join(", ")})`;
}
