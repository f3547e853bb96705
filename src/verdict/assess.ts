import * as z from "zod";
import { byInput, byInputSchema } from "./by-input.js";
import { runGaps } from "./by-run.js";
import { challengedSteps } from "./checks.js";
import { type Comparison, inputsOf, meanOf } from "./comparison.js";
import { changeSchema, costOf, costSchema, perRunChange } from "./cost.js";
import { causeSchema, choiceSchema, inconclusive, verdictSchema } from "./decision.js";
import { lowerLimit, upperLimit } from "./evidence.js";
import type { Standing } from "./next-round.js";
import { pricesByStep } from "./prices-by-step.js";
import { reviewed, reviewedSchema } from "./reviewed.js";
import { meanPassHatK, wilson } from "./statistics.js";
import type { Case } from "./study.js";
import { pointsOf, type Trial, tally, tallySchema, trialSchema } from "./trial.js";

const figure = z.number();
const count = z.int().nonnegative();

/** A verdict with its evidence and its price. What is optional is absent from a report in format 1. */
export const assessmentSchema = z.object({
  verdict: verdictSchema,
  cause: causeSchema.optional(),
  choice: choiceSchema.optional(),
  /** How many challenges there are, how many count and how many it met, and the steps on which that shows something new. */
  challenges: z.object({ all: count, counted: count, met: count, steps: z.array(z.string()) }).optional(),
  /** The runs that a change is shown to break. */
  broken: z.array(z.string()).optional(),
  /** How many distinct inputs the gap is measured on. */
  inputs: count.optional(),
  /** How many more were set aside, because redaction had changed them. */
  setAside: count.optional(),
  /** The control's mean score less the candidate's. Its true value is shown to be over `low`, and under `high`. */
  gap: z.object({ estimate: figure, low: figure, high: figure }).nullable().optional(),
  ...reviewedSchema.shape,
  trials: tallySchema,
  byInput: byInputSchema.optional(),
  /** Only in format 1: some trials were skipped, since the candidate was clearly worse. */
  stopped: z.boolean().optional(),
  /** The control's trials that the verdict rests on; `null` when none was needed or none could be had. */
  control: tallySchema.nullable(),
  /** A control was needed but was off or out of reach, and counted as faultless. */
  uncontrolled: z.boolean(),
  /** The mean score over the inputs, with its 95% Wilson interval; `null` when nothing was scored. */
  passRate: z.object({ rate: figure, low: figure, high: figure }).nullable(),
  /** The chance that all `k` trials of an input pass, over the inputs that had that many. */
  passHatK: z.object({ k: count, value: figure }).nullable(),
  /** The ids under which the models answered, and the first and last day on which they did. */
  answered: z.object({ by: z.array(z.string()), from: z.string(), to: z.string() }).optional(),
  cost: costSchema,
  tokens: changeSchema,
  /** Summed over the calls of one workflow run. */
  latencyMs: changeSchema,
  results: z.array(trialSchema),
});
export type Assessment = z.infer<typeof assessmentSchema>;

/** The figures behind a candidate's verdict. One that still needs a round is `inconclusive`. */
export function assess(standing: Standing): Assessment & { inputs: number } {
  const { comparison } = standing;
  const own = figuresOf(standing);
  if (!comparison.restsOnSteps) return own;
  const steps = comparison.steps.map((step) => figuresOf({ ...standing, comparison: step }));
  const [results, control] = [inOrder(comparison, "candidate"), inOrder(comparison, "control")];
  const gaps = runGaps(comparison, "against");
  const [weakest] = steps.toSorted((a, b) => (b.gap?.estimate ?? 0) - (a.gap?.estimate ?? 0));
  return {
    ...own,
    ...weakest,
    ...pricesByStep(comparison, steps, own),
    inputs: gaps.length,
    gap: gaps.length > 0 ? gapBetween(meanOf(gaps), runGaps(comparison, "hopeful"), gaps) : null,
    trials: tally(results),
    byInput: own.byInput,
    control: control.length > 0 ? tally(control) : null,
    results,
  };
}

function figuresOf(standing: Standing): Assessment & { inputs: number } {
  const { comparison } = standing;
  const { study, candidate, sample } = comparison;
  const { verdict, cause, choice, broken } = "round" in standing ? inconclusive({ kind: "incomplete" }) : standing;
  const results = inOrder(comparison, "candidate");
  const control = comparison.trials("control");
  const inputs = inputsOf(sample).map((own) => own.flatMap((slot) => comparison.trial("candidate", slot) ?? []));
  const scored = inputs
    .map((own) => own.filter((trial) => pointsOf(trial) !== undefined))
    .filter(({ length }) => length > 0);
  const most = scored.reduce((longest, { length }) => Math.max(longest, length), 0);
  const heavy = comparison.heavy.flatMap((slot) => comparison.trial("candidate", slot) ?? []);
  const priced = comparison.restsOnSteps ? comparison.trials("candidate") : [...new Set([...inputs.flat(), ...heavy])];
  const cost = costOf(study, cause?.kind === "cut-prompt" ? [] : priced);
  const points = scored.map((own) => meanOf(own.map((trial) => pointsOf(trial) ?? 0)));
  return {
    verdict,
    cause,
    choice,
    challenges: challengesOf(comparison.restsOnSteps ? comparison.steps : [comparison]),
    broken,
    inputs: inputs.length,
    setAside: comparison.setAside.size || undefined,
    gap: scored.length > 0 ? gapOf(comparison) : null,
    ...reviewed(comparison),
    trials: tally(results),
    byInput: byInput(comparison),
    control: control.length > 0 ? tally(control) : null,
    uncontrolled: comparison.uncontrolled && results.some(({ outcome }) => outcome === "fail"),
    passRate: scored.length > 0 ? wilson({ n: points.length, hits: meanOf(points) * points.length }) : null,
    passHatK: meanPassHatK(
      scored.filter(({ length }) => length === most).map((own) => ({ n: most, hits: tally(own).pass })),
    ),
    answered: answeredOf(results),
    cost: { ...cost, crossHarness: candidate.crossHarness },
    tokens: perRunChange("tokens", study, priced),
    latencyMs: perRunChange("latencyMs", study, priced),
    results,
  };
}

/** One side's trials by case and then by number, so that nothing depends on which finished first. */
export function inOrder(comparison: Comparison, role: "candidate" | "control"): Trial[] {
  const rank = new Map(comparison.study.cases.map(({ id }, index) => [id, index]));
  const ofSteps = comparison.restsOnSteps ? comparison.steps.flatMap((step) => inOrder(step, role)) : [];
  const own = comparison
    .trials(role)
    .sort((a, b) => (rank.get(a.case) ?? 0) - (rank.get(b.case) ?? 0) || a.trial - b.trial);
  return [...ofSteps, ...own];
}

function challengesOf(comparisons: Comparison[]): Assessment["challenges"] {
  const checked = comparisons.filter(({ challenges }) => challenges);
  const countOf = (of: (one: Comparison) => Case[] | undefined): number =>
    checked.flatMap((one) => of(one) ?? []).length;
  if (checked.length === 0) return undefined;
  return {
    all: countOf(({ study }) => study.challenges),
    counted: countOf(({ challenges }) => challenges?.counted),
    met: countOf(({ challenges }) => challenges?.met),
    steps: checked.flatMap(challengedSteps),
  };
}

function gapOf(comparison: Comparison): Assessment["gap"] {
  const scored = comparison.sample.filter((slot) => pointsOf(comparison.trial("candidate", slot)) !== undefined);
  const estimate = meanOf(comparison.inputGaps("against", scored));
  return gapBetween(estimate, comparison.inputGaps("hopeful"), comparison.inputGaps("against"));
}

function gapBetween(estimate: number, hopeful: number[], against: number[]): Assessment["gap"] {
  return { estimate, low: Math.min(lowerLimit(hopeful), estimate), high: Math.max(upperLimit(against), estimate) };
}

function answeredOf(trials: Trial[]): Assessment["answered"] {
  const [from, ...later] = trials.flatMap(({ answeredAt }) => answeredAt?.slice(0, 10) ?? []).sort();
  const by = [...new Set(trials.flatMap(({ answeredBy = [] }) => answeredBy.map(({ id }) => id)))].sort();
  return from === undefined ? undefined : { by, from, to: later.at(-1) ?? from };
}
