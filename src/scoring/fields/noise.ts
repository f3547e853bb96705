import { sum } from "../../data/sum.js";

/** How far the control's answers for one number stray from their references, in the units of `changeOf`. */
export interface Noise {
  /** How the noise grows with the number: 0 if not at all, as on a scale of marks, and 1 if in proportion, as with prices. */
  power: number;
  /** The control's mean change. */
  usual: number;
  /** Nothing is compared beside numbers like this one. */
  isAlone?: boolean;
}

/** A recorded number, and the one that was given in its place. */
export interface NumberPair {
  reference: number;
  answer: number;
}

/** A change of more than this many times the median one is a mistake, and no part of the noise. */
const OUTLIER = 5;
const POWERS = [0, 0.25, 0.5, 0.75, 1];

/** What a change between these two numbers is measured in. */
export function unitOf({ reference, answer }: NumberPair, power: number): number {
  return ((Math.abs(reference) + Math.abs(answer)) / 2 || 1) ** power;
}

/** How far an answer is above its reference: the plain difference at a power of 0, and a share of their size at 1. */
export function changeOf(pair: NumberPair, power: number): number {
  return (pair.answer - pair.reference) / unitOf(pair, power);
}

/**
 * The power that makes the changes of small and large numbers alike, and the sizes of those changes without the
 * outliers. Each power is weighed by its likelihood, so a few pairs that favour none give one in the middle.
 */
export function fitNoise(pairs: NumberPair[]): { power: number; sizes: number[] } {
  const changed = pairs.filter(({ reference, answer }) => reference !== answer);
  const sizesAt = (power: number): number[] => changed.map((pair) => Math.abs(changeOf(pair, power)));
  const fits = POWERS.map((power) => {
    const limit = OUTLIER * median(sizesAt(power));
    const squares = sum(sizesAt(power).map((size) => Math.min(size, limit) ** 2)) || 1;
    return (-changed.length / 2) * Math.log(squares) - sum(changed.map((pair) => Math.log(unitOf(pair, power))));
  });
  const weights = fits.map((fit) => Math.exp(fit - Math.max(...fits)));
  const power = Number((sum(POWERS.map((one, at) => one * (weights[at] ?? 0))) / sum(weights)).toFixed(1));
  const limit = OUTLIER * median(sizesAt(power));
  return { power, sizes: sizesAt(power).filter((size) => size <= limit) };
}

/** The middle of some numbers; 0 if there are none. */
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}
