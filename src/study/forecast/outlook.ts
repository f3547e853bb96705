import type { BaselineCall } from "../../baseline/baseline.js";
import { callsByStep } from "../../baseline/cases.js";
import { groupBy } from "../../data/group-by.js";
import { own } from "../../data/json.js";
import { sum } from "../../data/sum.js";
import { compareCase } from "../../scoring/fields/compare-fields.js";
import type { Setup } from "../setup.js";

/** How a run might go. Each share is a rank from 0, the kindest, to 1, among what the evidence leaves likely. */
export interface Outlook {
  noise: number;
  /** Of the candidate at each place in the suite's list. */
  gap(candidate: number): number;
  /** Whether free text comes back in other words, so that it is judged and later calls run live. */
  rewords: boolean;
}

/** Rates of failure, each with how common it is taken to be before any answer is seen. */
type Prior = [rate: number, weight: number][];

/** How often a recorded model misses its own answer. One that lists findings seldom repeats them all. */
// biome-ignore format: a table
const NOISE: Record<"plain" | "lists", Prior> = {
  plain: [[0, 40], [0.03, 25], [0.1, 20], [0.25, 10], [0.5, 5]],
  lists: [[0, 20], [0.03, 10], [0.1, 20], [0.25, 35], [0.5, 15]],
};
/** How often a candidate fails where the recorded model would not. */
// biome-ignore format: a table
const GAP: Prior = [[0, 30], [0.02, 15], [0.05, 15], [0.1, 15], [0.2, 10], [0.5, 10], [0.95, 5]];

/** Every answer passes. */
export const FAULTLESS: Outlook = { noise: -1, gap: () => -1, rewords: true };

const GOLDEN = 0.618_033_988_75;
const MOST_COMPARED = 100;

/** Outlooks that are spread evenly over what may happen. A candidate that is poor at one step is poor at the others. */
export function outlooks(count: number): Outlook[] {
  return Array.from({ length: count }, (_, at) => ({
    noise: (at + 0.5) / count,
    gap: (candidate) => ((at + 0.5) * (GOLDEN + candidate * Math.SQRT2)) % 1,
    rewords: at % 8 !== 1,
  }));
}

/** Makes the function that gives a step's noise or, with a model, its gap there, given the `scores` so far. */
export function failureRates(
  outlook: Outlook,
  scores: Map<string, number[]>,
): (like: BaselineCall, model?: string) => number {
  const rates = new Map<string, number>();
  const models = new Set<string>();
  const rateOf = (like: BaselineCall, model?: string): number => {
    const key = model === undefined ? like.step : `${like.step}\n${model}`;
    if (rates.has(key)) return rates.get(key) ?? 0;
    const seen = scores.get(key) ?? [];
    if (model === undefined) {
      // A candidate that passes shows that the step is steady, too.
      const tried = [...scores].flatMap(([other, own]) => (other.startsWith(`${key}\n`) ? [own] : []));
      const byTried = (noise: number): number =>
        sum(tried.map((own) => Math.log(sum(GAP.map(([gap, weight]) => weight * Math.exp(fit(own, noise, gap)))))));
      const prior = /\[[{"]/.test(JSON.stringify(like.result ?? null)) ? NOISE.lists : NOISE.plain;
      rates.set(
        key,
        rateAt(outlook.noise, prior, (noise) => fit(seen, noise) + byTried(noise)),
      );
    } else {
      const [noise, rank] = [rateOf(like), outlook.gap([...models.add(model)].indexOf(model))];
      rates.set(
        key,
        rateAt(rank, GAP, (gap) => fit(seen, noise, gap)),
      );
    }
    return rateOf(like, model);
  };
  return rateOf;
}

/** The logarithm of how likely some scores are at these rates. */
function fit(scores: number[], noise: number, gap = 0): number {
  const passing = Math.min((1 - noise) * (1 - gap), 0.999);
  return sum(scores) * Math.log(passing) + (scores.length - sum(scores)) * Math.log1p(-passing);
}

/** The rate at some rank, once each is weighed by how well it fits what was seen. */
function rateAt(rank: number, prior: Prior, fitOf: (rate: number) => number): number {
  const logs = prior.map(([rate, weight]) => Math.log(weight) + fitOf(rate));
  const weights = logs.map((one) => Math.exp(one - Math.max(...logs)));
  return prior.find((_, at) => sum(weights.slice(0, at + 1)) >= rank * sum(weights))?.[0] ?? 0;
}

/** By step, whether each request that was recorded again got the same answer: the control's trials, for free. */
export function recordedRepeats({ sources, options }: Setup): Map<string, number[]> {
  const steps = [...callsByStep(sources)].map(([step, recorded]) => {
    const calls = recorded
      .map(({ call }) => call)
      .filter(({ outcome, tools }) => outcome === "result" && !tools?.length);
    const same = groupBy(calls, ({ prompt, options }) => JSON.stringify([prompt, options.model, options.messages]));
    const pairs = [...same.values()].flatMap(([first, second]) => (second ? { first, second } : []));
    const scores = pairs.slice(0, MOST_COMPARED).map(({ first, second }) => {
      const rules = { ...first.options, fields: own(options.fields ?? {}, step) };
      return Number(compareCase(first.result, second.result, rules).outcome !== "fail");
    });
    return [step, scores] as const;
  });
  return new Map(steps);
}
