import { groupBy } from "../data/group-by.js";
import type { Case, Price, TrialResult } from "./trial.js";

/** A figure as recorded and with the candidate in its place. `null` is unknown. */
export interface Change {
  baseline: number | null;
  candidate: number | null;
}

/** What a step, or the whole workflow, takes in an average recorded run, and over how many calls. */
export interface PerRun extends Price {
  calls: number;
}

/** The sum of some figures; unknown if any is. */
export function total(figures: (number | null)[]): number | null {
  let sum = 0;
  for (const figure of figures) {
    if (figure === null) return null;
    sum += figure;
  }
  return sum;
}

/** The mean of some figures; unknown if any is, or if there are none. */
export function mean(figures: (number | null)[]): number | null {
  const sum = total(figures);
  return sum === null || figures.length === 0 ? null : sum / figures.length;
}

/** Folds each figure of some prices with `total` or `mean`. */
export function combine(prices: Price[], fold: (figures: (number | null)[]) => number | null): Price {
  const of = (figure: keyof Price): number | null => fold(prices.map((price) => price[figure]));
  return { cost: of("cost"), tokens: of("tokens"), latencyMs: of("latencyMs") };
}

/**
 * One figure per workflow run: the recorded one × (candidate ÷ recorded, over the cases that the candidate answered).
 * Where nothing recorded gives a scale, it is the candidate's mean per call × the calls per run.
 */
export function perRunChange(figure: keyof Price, perRun: PerRun, cases: Case[], results: TrialResult[]): Change {
  const byCase = groupBy(results, (result) => result.case);
  const answered = cases.flatMap(({ id, recorded }) => {
    const figures = (byCase.get(id) ?? []).flatMap(({ price }) => (price ? [price[figure]] : []));
    return figures.length > 0 ? [{ recorded: recorded[figure], live: mean(figures) }] : [];
  });
  const baseline = perRun[figure];
  const live = mean(answered.map((one) => one.live));
  const recorded = mean(answered.map((one) => one.recorded));
  if (live === null) return { baseline, candidate: null };
  return { baseline, candidate: baseline !== null && recorded ? baseline * (live / recorded) : live * perRun.calls };
}

/** Candidate less baseline; unknown if either is. Float noise is no change, so it can never pass for a saving. */
export function delta({ baseline, candidate }: Change): number | null {
  if (baseline === null || candidate === null) return null;
  return Math.abs(candidate - baseline) <= baseline * 1e-9 ? 0 : candidate - baseline;
}
