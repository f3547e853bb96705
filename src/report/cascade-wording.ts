import type { CascadePolicy } from "../cascade/policy.js";
import { mayGoFirst } from "../verdict/cascades/ways.js";
import { isSaving, mean } from "../verdict/cost.js";
import { isPositive } from "../verdict/decision.js";
import { asCompared } from "../verdict/trial.js";
import { whyNotRun } from "./explain.js";
import { count, duration, percent, whole } from "./figures.js";
import type { CandidateReport, Plan, StepReport } from "./report.js";
import { fieldName } from "./without-values.js";
import { listOf, moreInputs } from "./wording.js";

export const HOW_TO_CASCADE = "run npx agentprism-evals apply to write the policy";

/** The candidate that a swap names, if it is a cascade. */
export function cascadeOf(steps: StepReport[], swap: { step: string; model: string }): CandidateReport | undefined {
  const { candidates = [] } = steps.find(({ step, name = step }) => name === swap.step) ?? {};
  return candidates.find(({ model, policy }) => model === swap.model && policy);
}

/** For each cascade of a plan, how it works and what it does to the step. */
export function cascadeAdvice(steps: StepReport[], plan: Plan | undefined): string {
  const sentences = (plan?.swaps ?? []).flatMap((swap) => {
    const { policy, results = [], cost, gap } = cascadeOf(steps, swap) ?? {};
    if (!policy) return [];
    const firsts = results.filter(({ trial }) => trial === 1);
    const passedOn = firsts.flatMap((trial) => trial.passedOn ?? []);
    const differing = firsts.filter((trial) => asCompared(trial).outcome === "fail");
    const waitMs = mean(passedOn.map((one) => one.waitMs));
    const isReviewed = gap && firsts.some(({ review }) => review?.by);
    return [
      `In ${swap.step}, ${policy.first.model} answers first, and ${policy.recorded ?? "the recorded model"} takes over`,
      `${takesOver(policy)}: on ${percent(passedOn.length / firsts.length)} of inputs.`,
      `The answer differs from the recorded one on ${percent(differing.length / firsts.length)}${isReviewed ? `, for a gap of ${percent(gap.estimate)} in right answers` : ""},`,
      `and the step costs ${percent(-(cost?.delta ?? 0) / (cost?.baseline ?? 1))} less.`,
      waitMs === null
        ? []
        : waitMs < 1
          ? "No call waits longer."
          : `A call that is passed on waits ${duration(waitMs)} longer.`,
    ].flat();
  });
  return sentences.map((sentence) => ` ${sentence}`).join("");
}

/** When the recorded model answers. An answer's values are booleans and enums, which advice may quote. */
function takesOver({ keep }: CascadePolicy): string {
  if (keep.rule === "agreed") return `when ${keep.second.model} gives another answer`;
  if (keep.rule === "small") return `when the request has over ${whole(keep.atMost)} characters`;
  if (keep.rule === "confident")
    return `when the first is under ${Number((100 * Math.exp(keep.atLeast)).toPrecision(4))}% sure`;
  const values = keep.values.map((value) => (Array.isArray(value) ? "empty" : JSON.stringify(value)));
  return `unless ${fieldName(keep.field) || "the answer"} is ${values.join(" or ")}`;
}

/** What came of the cascades that were tried on a step and not offered or, with the option off, what would be tried. */
export function cascadeNotes({ step, name = step, candidates }: StepReport, isOn: boolean): string[] {
  if (!isOn) {
    const held = candidates.filter(({ verdict, cost }) => isPositive(verdict) && isSaving(cost));
    const best = Math.min(0, ...held.map(({ cost }) => cost.delta ?? 0));
    // A candidate that failed only once lacks inputs, and a cascade would need more of them.
    const mixed = candidates.filter(({ trials }) => trials.pass > 0 && trials.fail > 1);
    const failed = mixed.filter((one) => mayGoFirst(one) && (one.cost.delta ?? 0) < best);
    if (failed.length === 0) return [];
    const agreed = failed.length > 1 ? ", when two of them agree" : "";
    return [
      `${name}: cascades: true would ask ${failed.map(({ model }) => model).join(" or ")} first, and keep its answer only when it is confident${agreed}, when the request is small, or for some outcomes.`,
    ];
  }
  const tried = candidates.flatMap(({ cascades = [] }) => cascades);
  if (tried.length === 0 || tried.some(({ chosen }) => chosen)) return [];
  const causes = tried.flatMap(({ cause }) => {
    if (!cause) return [];
    if (cause.kind === "too-few-inputs") return `there are too few inputs, so ${moreInputs([cause])}`;
    return ["budget", "not-stored", "out-of-reach"].includes(cause.kind)
      ? whyNotRun(cause)
      : `one failed the check ${cause.kind}`;
  });
  const rules = listOf([...new Set(tried.map(({ rule }) => rule))]);
  return [
    `${name}: of ${count(tried.length, "cascade")} (${rules}), none was shown to hold and save more${causes[0] ? `: ${causes[0]}` : "."}`,
  ];
}
