import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { type Comparison, meanOf, type Reading } from "./comparison.js";
import type { Case, Slot } from "./study.js";
import type { Trial } from "./trial.js";

/** One changed step's calls in one run. */
export interface StepCalls {
  step: Comparison;
  slots: Slot[];
}

/** Makes the function that gives the first trial of each changed call of a run, by step. */
export function callsByRun({ steps }: Comparison): (run: Case) => StepCalls[] {
  const inputs = steps.map((step) => ({ step, cases: new Map(step.study.cases.map((one) => [one.input, one])) }));
  return ({ changed = [] }) =>
    inputs.map(({ step, cases }) => ({
      step,
      slots: changed.flatMap((input) => cases.get(input) ?? []).map((one) => ({ case: one, trial: 1 })),
    }));
}

/** The first of each set of runs that ask the same. */
export function distinctRuns(runs: Case[]): Case[] {
  return [...groupBy(runs, ({ asks, input, changed }) => (changed && asks) || input).values()].map(([run]) => run);
}

/** For each distinct run that was tried at its steps, the sum of their gaps. In any other, its reruns' gap counts. */
export function runGaps(whole: Comparison, reading: Reading, runs = whole.study.cases): number[] {
  const callsOf = callsByRun(whole);
  const reruns = groupBy(whole.sample, (slot) => slot.case);
  return distinctRuns(runs).flatMap((run) => {
    if (!run.changed) return whole.inputGaps(reading, reruns.get(run) ?? []);
    const gaps = callsOf(run).flatMap(({ step, slots }) => {
      const tried = slots.filter((slot) => step.trial("candidate", slot));
      return tried.length > 0 ? meanOf(step.trialGaps(reading, tried)) : [];
    });
    return gaps.length > 0 ? clamped(sum(gaps)) : [];
  });
}

/** The trial in which one of a run's steps gave another answer than the recorded one, and a person accepted that. */
export function acceptedTrial({ steps }: Comparison, { changed = [] }: Case): Trial | undefined {
  return steps
    .flatMap((step) => {
      const ids = step.study.cases.flatMap(({ id, input }) => (changed.includes(input) ? id : []));
      return step.trials("candidate").filter((trial) => ids.includes(trial.case));
    })
    .find(({ outcome, review }) => outcome === "pass" && review?.by && review.compared?.outcome === "fail");
}

/** A sum of gaps as a gap: a run cannot be lost more than once. */
export function clamped(gap: number): number {
  return Math.max(-1, Math.min(1, gap));
}
