import * as z from "zod";
import { groupBy } from "../data/group-by.js";
import { studentT } from "./statistics.js";
import type { Study } from "./study.js";
import type { Price, Trial } from "./trial.js";

const known = z.number().nullable();

/** A figure for one workflow run, as recorded and with the candidate in its place. `null` is unknown. */
export const changeSchema = z.object({ baseline: known, candidate: known });
export type BeforeAndAfter = z.infer<typeof changeSchema>;

/** USD for one workflow run. */
export const costSchema = changeSchema.extend({
  /** The candidate's cost less the recorded one. */
  delta: known,
  /** The 95% interval of `delta`. */
  low: known.optional(),
  high: known.optional(),
  /** The two were measured in different harnesses, and are not like for like. */
  crossHarness: z.boolean(),
});
export type Cost = z.infer<typeof costSchema>;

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
 * One figure for a workflow run: the recorded one × (candidate ÷ recorded, over the cases that the candidate answered).
 * Where nothing recorded gives a scale, it is the candidate's mean for a call × the calls in a run. `error` is half the
 * width of its 95% interval.
 */
export function perRunChange(
  figure: keyof Price,
  { perRun, cases }: Study,
  trials: Trial[],
): BeforeAndAfter & { error: number | null } {
  const byCase = groupBy(trials, (trial) => trial.case);
  const answered = cases.flatMap(({ id, recorded }) => {
    const priced = (byCase.get(id) ?? []).filter(({ price }) => price);
    const figures = priced.map((trial) =>
      figure === "cost" ? costAtFirstShare(trial, priced[0]) : (trial.price?.[figure] ?? null),
    );
    return figures.length > 0 ? [{ recorded: recorded[figure], figures, live: mean(figures) }] : [];
  });
  const baseline = perRun[figure];
  const live = mean(answered.map((one) => one.live));
  const recorded = mean(answered.map((one) => one.recorded));
  if (live === null) return { baseline, candidate: null, error: null };
  if (baseline === null || !recorded) return { baseline, candidate: live * perRun.calls, error: null };

  // With one input only its repeats show the noise, of which the recorded call has as much as each of them.
  const alone = answered.length === 1 ? answered[0]?.figures : undefined;
  const residuals =
    alone?.map((one) => (one ?? 0) - live) ??
    answered.map((one) => (one.live ?? 0) - ((one.recorded ?? 0) * live) / recorded);
  const { length } = residuals;
  const variance = residuals.reduce((sum, residual) => sum + residual ** 2, 0) / (length - 1);
  const error = studentT(length - 1) * Math.sqrt(variance * (1 / length + (alone ? 1 : 0)));
  return {
    baseline,
    candidate: baseline * (live / recorded),
    error: length > 1 ? (baseline * error) / recorded : null,
  };
}

/** StudyCandidate less baseline; unknown if either is. Float noise is no change, so it can never pass for a saving. */
export function delta({ baseline, candidate }: BeforeAndAfter): number | null {
  if (baseline === null || candidate === null) return null;
  return Math.abs(candidate - baseline) <= baseline * 1e-9 ? 0 : candidate - baseline;
}

/** Whether a change in cost is a saving, and not noise. A report in format 1 has no interval. */
export function isSaving({ delta, high = delta }: Pick<Cost, "delta" | "high">): boolean {
  return delta !== null && high !== null && delta < 0 && high < 0;
}

/**
 * A trial's cost at the cache share of its case's first trial: a repeat hits a prompt cache that real runs would not.
 * Where the shares differ and no prices tell the worth of that, the first trial's cost stands in.
 */
function costAtFirstShare({ price, cache }: Trial, first: Trial | undefined): number | null {
  const cost = price?.cost ?? null;
  if (cost === null || !cache || !first?.cache) return cost;
  const shares = (tokens: number[]): number[] => tokens.map((count) => count / (total(tokens) ?? 1));
  const wanted = shares(first.cache.tokens);
  const moved = shares(cache.tokens).map((share, kind) => (wanted[kind] ?? 0) - share);
  if (moved.every((share) => share === 0)) return cost;
  if (!cache.costs) return first.price?.cost ?? null;
  return cache.costs.reduce((sum, whole, kind) => sum + whole * (moved[kind] ?? 0), cost);
}
