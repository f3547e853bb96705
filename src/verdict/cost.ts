import * as z from "zod";
import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { studentT } from "./statistics.js";
import type { Case, Study } from "./study.js";
import { type Price, type Term, type Trial, termSchema } from "./trial.js";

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
  /** What became of the recording's prompt cache and service tier in the candidate's price. */
  terms: z.array(termSchema).optional(),
});
export type Cost = z.infer<typeof costSchema>;

/** The sum of some figures; unknown if any is. */
export function total(figures: (number | null)[]): number | null {
  return figures.includes(null) ? null : sum(figures as number[]);
}

/** The mean of some figures; unknown if any is, or if there are none. */
export function mean(figures: (number | null)[]): number | null {
  const all = total(figures);
  return all === null || figures.length === 0 ? null : all / figures.length;
}

/** Folds each figure of some prices with `total` or `mean`. */
export function combine(prices: Price[], fold: (figures: (number | null)[]) => number | null): Price {
  const of = (figure: keyof Price): number | null => fold(prices.map((price) => price[figure]));
  return { cost: of("cost"), tokens: of("tokens"), latencyMs: of("latencyMs") };
}

/** One input that the candidate was tried on. Its figures are of all the calls that it stands for. */
interface Tried {
  one: Case;
  recorded: number;
  live: number;
  repeats: number[];
}

/** If no input of `n` showed a fault, 97.5% of the time fewer than this many in `n` have it. */
const UNSEEN_FAULTS = 3.7;
/** However large one input is, the others still show how much costs vary. */
const FEWEST_DEGREES = 3;

/** One figure for a workflow run: the recorded one, scaled by the candidate's against it on the inputs that were tried. */
export function perRunChange(figure: "tokens" | "latencyMs", study: Study, trials: Trial[]): BeforeAndAfter {
  const { baseline, candidate } = scaled(figure, study, trials);
  return { baseline, candidate };
}

/** What a workflow run costs today, and would cost with the candidate, with the 95% interval of the difference. */
export function costOf(study: Study, trials: Trial[]): Omit<Cost, "crossHarness"> {
  const { baseline, candidate, bounds } = scaled("cost", study, trials);
  const [low = null, high = null] = bounds?.map((bound) => delta({ baseline, candidate: bound })) ?? [];
  const terms = distinctTerms(trials.flatMap((trial) => trial.terms ?? []));
  return { baseline, candidate, delta: delta({ baseline, candidate }), low, high, ...(terms.length > 0 && { terms }) };
}

/** Each of some terms once. */
export function distinctTerms(terms: Term[]): Term[] {
  return [...new Map(terms.map((term) => [`${term.kind} ${term.state} ${term.name}`, term])).values()];
}

function scaled(figure: keyof Price, study: Study, trials: Trial[]): BeforeAndAfter & { bounds?: number[] } {
  const { [figure]: baseline, calls, untestable = 0, unseen = 0 } = study.perRun;
  const byCase = groupBy(trials, (trial) => trial.case);
  const cases = study.cases.filter(({ lent }) => !lent);
  const figuresOf = ({ id, recorded }: Case): (number | null)[] =>
    (byCase.get(id) ?? []).flatMap(({ price, unable }) => {
      if (unable && figure === "cost") return recorded.cost && Math.max(recorded.cost, price?.cost ?? 0);
      return price ? price[figure] : [];
    });
  const answered = cases.filter((one) => figuresOf(one).length > 0);
  const live = mean(answered.map((one) => mean(figuresOf(one))));
  if (live === null) return { baseline, candidate: null };
  if (baseline === null || !mean(answered.map(({ recorded }) => recorded[figure])))
    return { baseline, candidate: live * calls };

  const sizeOf = (one: Case): number => (one.recorded[figure] ?? 0) * (one.weight ?? 1);
  const tried = answered.map((one): Tried => {
    const repeats = figuresOf(one).map((own) => (own ?? 0) * (one.weight ?? 1));
    return { one, recorded: sizeOf(one), live: mean(repeats) ?? 0, repeats };
  });
  const untried = cases.filter((one) => figuresOf(one).length === 0);
  const { ratio, error } = ratioOf(tried, untried.map(sizeOf));
  const open = figure === "cost" ? Math.max(0, baseline - untestable) : baseline;
  const candidate = baseline + open * (ratio - 1);
  if (error === null) return { baseline, candidate };

  // The sample says nothing of inputs that are larger than any in it, and little of faults that are rare.
  const largest = tried.reduce((most, { one }) => Math.max(most, one.recorded[figure] ?? 0), 0);
  const larger = sum(untried.filter(({ recorded }) => (recorded[figure] ?? 0) > largest).map(sizeOf));
  const rare = sum(untried.map(sizeOf)) * (1 - Math.exp(-UNSEEN_FAULTS / tried.length));
  const unknown = Math.min(open, unseen + ((open - unseen) * Math.max(larger, rare)) / sum(cases.map(sizeOf)));
  const doubt = unknown * (1 - ratio);
  const [below, above] = [Math.min(0, doubt), Math.max(0, doubt)].map((part) => Math.hypot(open * error, part));
  return { baseline, candidate, bounds: [candidate - (below ?? 0), candidate + (above ?? 0)] };
}

/**
 * The candidate's total ÷ the recorded one over all inputs, and half the width of its interval. Heavy inputs are always
 * tried, so they stand for themselves alone, and the lighter ones also stand for those that were not tried.
 */
function ratioOf(tried: Tried[], untried: number[]): { ratio: number; error: number | null } {
  const sizes = tried.map(({ recorded }) => recorded).sort((a, b) => a - b);
  const light = untried.reduce((most, size) => Math.max(most, size), sizes[sizes.length >> 1] ?? 0);
  const stretch = 1 + sum(untried) / (sum(sizes.filter((size) => size <= light)) || Number.POSITIVE_INFINITY);
  const parts = tried.map(({ recorded, live }) => {
    const times = recorded <= light ? stretch : 1;
    return { recorded: recorded * times, live: live * times };
  });
  const whole = sum(parts.map(({ recorded }) => recorded));
  const ratio = sum(parts.map(({ live }) => live)) / whole;
  const [first, second] = tried.filter(({ recorded }) => recorded > 0);
  if (first && !second) {
    // With one input only its repeats show the noise, of which the recorded call has as much as each of them.
    const { length } = first.repeats;
    const variance = sum(first.repeats.map((one) => (one - first.live) ** 2)) / (length - 1);
    const error = (studentT(length - 1) * Math.sqrt(variance * (1 + 1 / length))) / first.recorded;
    return { ratio, error: length > 1 ? error : null };
  }
  // A large input pulls the ratio towards its own, so its residual understates its noise.
  const variance = sum(parts.map(({ recorded, live }) => ((live - ratio * recorded) / (whole - recorded)) ** 2));
  // Inputs of uneven size are worth fewer of one size (Kish, 1965).
  const worth = whole ** 2 / sum(parts.map(({ recorded }) => recorded ** 2));
  const degrees = Math.min(tried.length - 1, Math.max(FEWEST_DEGREES, worth - 1));
  return { ratio, error: studentT(degrees) * Math.sqrt(variance * (1 - 1 / tried.length)) };
}

/** The candidate less baseline; unknown if either is. Float noise is no change, so it can never pass for a saving. */
export function delta({ baseline, candidate }: BeforeAndAfter): number | null {
  if (baseline === null || candidate === null) return null;
  return Math.abs(candidate - baseline) <= baseline * 1e-9 ? 0 : candidate - baseline;
}

/** Whether a change in cost is a saving, and not noise. A report in format 1 has no interval. */
export function isSaving({ delta, high = delta }: Pick<Cost, "delta" | "high">): boolean {
  return delta !== null && high !== null && delta < 0 && high < 0;
}
