import type { SuiteHeader } from "../study/log/log.js";
import { MOST_NAMED } from "../verdict/breaks.js";
import { type Cost, distinctTerms, isSaving, total } from "../verdict/cost.js";
import { isPositive, isProven } from "../verdict/decision.js";
import { cheapestPlan, holdsAndPays } from "../verdict/plan.js";
import { ran, type Term } from "../verdict/trial.js";
import { cascadeAdvice, cascadeOf, HOW_TO_CASCADE } from "./cascade-wording.js";
import { count, percent, perThousand, usd } from "./figures.js";
import { editOf, howToSwap } from "./how-to-swap.js";
import type { Finding, Plan, StepReport, SuiteReport, WorkflowReport } from "./report.js";
import { reviewAdvice } from "./review-wording.js";
import { groupAdvice } from "./where-it-fails.js";
import { fileName, listOf, moreInputs, swapList, VERDICTS } from "./wording.js";

/** What a suite found, for `advise`. */
export interface SuiteFindings {
  header: SuiteHeader;
  steps: StepReport[];
  workflow: WorkflowReport | null;
  attempts: WorkflowReport[];
  /** USD of every answer that the suite used, bought now or earlier; `null` is unknown. */
  evalCost: number | null;
}

type Advice = Pick<SuiteReport, "advice" | "plan">;
type Swaps = [step: string, model: string][];

/** The answer in a few sentences. It starts with "Move" only for a whole workflow that is `comparable`, and saves. */
export function advise(findings: SuiteFindings): Advice {
  const { advice, plan } = adviceOn(findings);
  const added = plan?.swaps.flatMap(({ step, instructions }) =>
    instructions ? ` That needs this added to the system prompt of ${step}: ${JSON.stringify(instructions)}` : [],
  );
  const { workflow, steps } = findings;
  const review = reviewAdvice(workflow ? [[workflow]] : []) || reviewAdvice(steps.map(({ candidates }) => candidates));
  return {
    advice:
      advice + cascadeAdvice(steps, plan) + groupAdvice({ steps, workflow, plan }) + review + (added ?? []).join("."),
    plan,
  };
}

function adviceOn(findings: SuiteFindings): Advice {
  const { workflow, attempts, evalCost } = findings;
  if (!workflow) return stepByStep(findings);
  const { verdict, script, changedSteps = [] } = workflow;
  const whole = `Whole workflow: ${VERDICTS[verdict]}.${basisOf(workflow)}`;
  const swaps = Object.entries(workflow.swaps);
  const on = swapList(swaps, "on");
  const cost = priceWithCascades(findings, swaps, overAllRuns(workflow, findings.header.runCost));
  const plan = holdsAndPays(workflow) ? planOf(findings, swaps, cost) : undefined;
  const price = (saves: "saves" | "would save"): string =>
    priceOf(cost, saves) + (cost.delta === null ? stepsAlone(findings, swaps) : payback(plan, evalCost));

  if (script !== undefined) {
    const changes = `${script}${on && `, with ${on},`} changes ${listOf(changedSteps) || "no call"}.`;
    const isPriced = workflow.guard ? cost.delta !== null : isPositive(verdict) && cost.delta !== 0;
    const priced = isPriced && price(verdict === "comparable" ? "saves" : "would save");
    return { advice: [changes, breaksOf(workflow), whole, priced].filter(Boolean).join(" "), plan };
  }
  if (verdict === "not-comparable")
    return { advice: `Keep the recorded models: the outcome does not hold with ${on}. ${whole}` };
  if (verdict === "inconclusive")
    return {
      advice: `Keep the recorded models for now: it is not known whether the outcome holds with ${on}. ${whole}${stepsAlone(findings, swaps)}${toProve([workflow], "settle")}`,
    };
  if (!plan) return { advice: `Putting ${on} makes the whole run dearer. ${price("saves")} ${whole}` };
  const blamed = blame(workflow, attempts[0]) + neverSeen([workflow], [workflow]);
  if (verdict === "promising")
    return { advice: `Promising, but not proven: ${on}. ${price("would save")}${toProve([workflow])}${blamed}`, plan };
  if (!isSaving(cost))
    return { advice: `The outcome holds with ${on}, but no saving is shown. ${price("saves")} ${whole}` };
  return { advice: `Move ${swapList(swaps, "to")}. ${price("saves")} ${whole}${blamed}`, plan };
}

function basisOf({ verdict, guard, restsOn, inputs = 0 }: WorkflowReport): string {
  if (guard || !restsOn) return "";
  if (restsOn === "reruns")
    return verdict === "comparable" ? ` That rests on whole reruns of ${count(inputs, "input")}.` : "";
  if (!isPositive(verdict)) return "";
  return " That rests on the steps, weighed together run by run, since the recorded workflow does not reproduce its own result. A few whole reruns only looked for breaks.";
}

function breaksOf({ verdict, guard, broken = [], inputs = 0, cases }: WorkflowReport): string {
  if (broken.length === 0) return guard && isPositive(verdict) ? `Nothing broke on ${count(inputs, "input")}.` : "";
  const names = cases.filter(({ id }) => broken.includes(id)).map(fileName);
  const howMany = `${broken.length >= MOST_NAMED ? "at least " : ""}${count(broken.length, "input")}`;
  return `It breaks ${howMany}${isPositive(verdict) ? ", too few to fail the guard" : ""}: ${listOf(names)}.`;
}

function stepByStep(findings: SuiteFindings): Advice {
  const { runCost, scripted, app } = findings.header;
  const steps = findings.steps.map((one) => ({ ...one, step: one.name ?? one.step }));
  const swaps: Swaps = cheapestPlan(steps).map(({ step, model }) => [step, model]);
  const chosen = findingsOf(findings, swaps);
  if (chosen.length === 0) return { advice: whyKeep(steps.flatMap(({ candidates }) => candidates)) };

  const cost = summed(chosen, runCost);
  const plan = planOf(findings, swaps, cost);
  const verdict = chosen.every(isProven) ? "Comparable" : "Promising";
  const price = priceOf(cost, "would save") + payback(plan, findings.evalCost);
  const unseen = neverSeen(
    steps.filter(({ step }) => swaps.some(([swapped]) => swapped === step)),
    chosen,
  );
  const lack = app === false ? "the suite does not set app" : "a trace has no script to rerun";
  const whole = `The whole workflow was not checked${scripted || app ? "" : `, since ${lack}`}.`;
  return {
    advice: `${verdict} step by step: ${swapList(swaps, "on")}. ${price} ${whole}${toProve(chosen)}${unseen}`,
    plan,
  };
}

function findingsOf({ steps }: SuiteFindings, swaps: Swaps): Finding[] {
  return steps.flatMap(({ step, name = step, candidates }) =>
    candidates.filter((one) => swaps.some(([swapped, model]) => swapped === name && one.model === model)),
  );
}

function summed(chosen: Finding[], runCost: number | null): Cost {
  const sumOf = (key: "delta" | "low" | "high"): number | null => total(chosen.map(({ cost }) => cost[key] ?? null));
  const terms = distinctTerms(chosen.flatMap(({ cost }) => cost.terms ?? []));
  return {
    baseline: runCost,
    candidate: total([runCost, sumOf("delta")]),
    delta: sumOf("delta"),
    low: sumOf("low"),
    high: sumOf("high"),
    crossHarness: chosen.some((one) => one.cost.crossHarness),
    ...(terms.length > 0 && { terms }),
  };
}

/** What the steps showed, where the rerun of the whole workflow is undecided or of unknown cost. */
function stepsAlone(findings: SuiteFindings, swaps: Swaps): string {
  const chosen = findingsOf(findings, swaps);
  const cost = summed(chosen, null);
  const holds = chosen.length === swaps.length && chosen.every(({ verdict }) => isPositive(verdict));
  return holds && isSaving(cost)
    ? ` Step by step, the swaps hold and save ${perThousand(-(cost.delta ?? 0))} per 1,000 runs.${termsOf(cost)}`
    : "";
}

function whyKeep(all: Finding[]): string {
  const held = all.filter(({ verdict }) => isPositive(verdict));
  if (held.some(({ cost }) => cost.delta === null))
    return "No swap is known to save anything: the cost of a candidate that holds is unknown. Give both models in prices.";
  const terms = distinctTerms(held.flatMap(({ cost }) => cost.terms ?? [])).filter(({ state }) => state !== "kept");
  if (held.length > 0)
    return `Keep the recorded models: no candidate that holds is shown to be cheaper.${termsOf({ terms })}${toProve(held)}`;
  if (all.every(({ trials }) => ran(trials) === 0)) return "Nothing was measured.";
  return all.every(({ verdict }) => verdict === "inconclusive")
    ? `Keep the recorded models for now: no candidate has been decided.${toProve(all, "settle")}`
    : "Keep the recorded models: no candidate was shown to be comparable.";
}

function planOf({ header, steps, evalCost }: SuiteFindings, swaps: Swaps, cost: Cost): Plan {
  const policyOf = ([step, model]: Swaps[number]) => cascadeOf(steps, { step, model })?.policy;
  const saving = isSaving(cost) ? -(cost.delta ?? 0) : 0;
  return {
    swaps: swaps.map(([step, model]) => ({
      step,
      model,
      instructions: new Map(header.candidates).get(model)?.instructions,
      policy: policyOf([step, model]),
      how: policyOf([step, model]) ? HOW_TO_CASCADE : howToSwap(header, step, model),
    })),
    cost,
    // Float noise must not add a run.
    paybackRuns: saving > 0 && evalCost !== null ? Math.ceil(evalCost / saving - 1e-9) : null,
    edit: editOf(
      header,
      swaps.filter((swap) => !policyOf(swap)),
    ),
  };
}

/** A cascade's price swings from run to run, so its step knows it better than some reruns, unless they show it dearer. */
function priceWithCascades(findings: SuiteFindings, swaps: Swaps, reruns: Cost): Cost {
  if (!swaps.some(([step, model]) => cascadeOf(findings.steps, { step, model }))) return reruns;
  const steps = summed(findingsOf(findings, swaps), findings.header.runCost);
  return typeof reruns.low === "number" && typeof steps.high === "number" && reruns.low <= steps.high ? steps : reruns;
}

/** A change saves nothing in the runs that it does not touch. */
function overAllRuns({ cost, share = 1 }: WorkflowReport, runCost: number | null): Cost {
  if (share === 1) return cost;
  const scaled = (figure: number | null = null): number | null => figure && figure * share;
  const delta = scaled(cost.delta);
  return {
    ...cost,
    baseline: runCost,
    candidate: total([runCost, delta]),
    delta,
    low: scaled(cost.low),
    high: scaled(cost.high),
  };
}

function priceOf(cost: Cost, saves: string): string {
  return changeIn(cost, saves) + (cost.delta === null ? "" : termsOf(cost));
}

function termsOf({ terms = [] }: Pick<Cost, "terms">): string {
  return terms.map((term) => ` ${termSentence(term)}`).join("");
}

function termSentence({ kind, state, name }: Term): string {
  const sentences = {
    cache: {
      kept: "That assumes today's share of cached tokens, so set up prompt caching for the new model too.",
      lacking:
        "Prompts that are cached today are priced uncached where they are too short for the new model's cache, or it has no cache price.",
      unpriced: "The use of the prompt cache could not be compared: give the new model's rates in prices.",
    },
    tier: {
      kept: `That assumes the ${name} tier, as today, so set it for the new model too.`,
      lacking: `Calls that use the ${name} tier today are priced at the standard rate where the new model lists no such tier.`,
      unpriced: `The ${name} tier could not be compared, since your prices are the same in every tier.`,
    },
  };
  return sentences[kind][state];
}

function changeIn(cost: Cost, saves: string): string {
  const { baseline, delta, low = null, high = null, crossHarness } = cost;
  if (delta === null) return "The change in cost is unknown.";
  if (delta === 0) return "It costs the same as before.";
  const across = crossHarness ? ", across harnesses, whose prices are not like for like" : "";
  if (low === null || high === null || (low <= 0 && high >= 0)) {
    const change = `${delta < 0 ? "lower" : "higher"} by ${perThousand(Math.abs(delta))} per 1,000 runs`;
    return `The cost was ${change}, a difference that may be noise${across}.`;
  }
  const [least = 0, most = 0] = delta < 0 ? [-high, -low] : [low, high];
  const share = baseline ? `, ${percent(Math.abs(delta) / baseline)} of today's ${perThousand(baseline)}` : "";
  const interval = `95% interval: ${perThousand(least)} to ${perThousand(most)}`;
  return `That ${delta < 0 ? saves : "adds"} ${perThousand(Math.abs(delta))} per 1,000 runs (${interval})${share}${across}.`;
}

function payback(plan: Plan | undefined, evalCost: number | null): string {
  if (!plan || !isSaving(plan.cost)) return "";
  if (plan.paybackRuns === null)
    return " When the eval will have paid for itself is unknown, since some of its calls have no price.";
  return evalCost
    ? ` The eval cost ${usd(evalCost)}, and will have paid for itself after ${count(plan.paybackRuns, "run")}.`
    : "";
}

function toProve(findings: Finding[], verb = "prove"): string {
  const causes = findings.flatMap(({ cause, choice }) => cause ?? choice?.cause ?? []);
  const remedy = moreInputs(causes);
  return remedy && ` ${remedy.charAt(0).toUpperCase()}${remedy.slice(1)} to ${verb} it.`;
}

/** A verdict says nothing of a value that no recorded answer has. */
function neverSeen(studies: Pick<StepReport, "unseen">[], chosen: Finding[]): string {
  const steps = new Map(studies.flatMap(({ unseen = [] }) => unseen).map((one) => [one.step, one]));
  for (const step of chosen.flatMap(({ challenges }) => challenges?.steps ?? [])) steps.delete(step);
  const named = [...steps.values()].map(({ step, values }) => `${step} with ${listOf(values.slice(0, 3))}`);
  if (named.length === 0) return "";
  const then = [...steps.values()].some(({ isConstant }) => isConstant)
    ? "a model that always says the same would pass. Record runs that have it, or add challenges, to prove it"
    : "that was not tested";
  return ` No recorded run has ${named.join(", or ")}, so ${then}.`;
}

function blame(offered: WorkflowReport, full: WorkflowReport | undefined): string {
  const left = Object.entries(full?.swaps ?? {}).filter(([step]) => !Object.hasOwn(offered.swaps, step));
  const includesOffer = Object.entries(offered.swaps).every(([step, model]) => full?.swaps[step] === model);
  if (!full || !includesOffer || left.length === 0) return "";
  return ` Putting ${swapList(left, "on")} as well ${isPositive(full.verdict) ? "makes the run dearer" : "breaks the outcome"}.`;
}
