import { sum } from "../../data/sum.js";
import { isWithin } from "../fields/is-within.js";
import type { Loosening } from "./loosening.js";
import type { Surveyed } from "./survey.js";

/** A change of more than this many times the usual one is a mistake, and no part of the spread. */
const OUTLIER = 5;

/** A quantity that usually changes by more than this share of itself is wrong, not noisy. */
const MOST_NOISE = 1 / 3;

/** The tolerance that covers how a number's answers stray from their references, if that straying is noise. */
export function spreadOf(number: Surveyed): Loosening | undefined {
  const { field, nodes, held } = number;
  const changes = number.changes.map(({ reference, answer }) => ({ from: Number(reference), to: Number(answer) }));
  const shares = changes.map(({ from, to }) => Math.abs(to - from) / Math.max(Math.abs(from), Math.abs(to)));
  // A number that is nearly always equal, such as the amounts of an invoice with one wrong line, has no noise.
  const count = held.flatMap(({ reference }) => reference.get(field) ?? []).length;
  if (changes.length < Math.max(2, count / 4)) return undefined;
  if (!isRating(number) && median(shares) > MOST_NOISE) return undefined;

  const sizes = changes.map(({ from, to }) => Math.abs(to - from));
  const absolute = cover(sizes);
  const relative = cover(changes.map(({ from, to }) => Math.abs((to - from) / from)));
  // Among amounts of very different sizes, the noise of the largest would excuse any error in the smallest.
  const smallest = nodes.reduce((least, { value }) => Math.min(least, Math.abs(Number(value)) || least), Infinity);
  const typical = median(nodes.map(({ value }) => Math.abs(Number(value))));
  if (!isRating(number) && relative * smallest < absolute / 2 && relative * typical < absolute * 2)
    return { field, rule: "number", relative: roundedUp(relative) };
  const within = (tolerance: number): Loosening => ({ field, rule: "number", tolerance });
  if (!nodes.every(({ value }) => Number.isInteger(value))) return within(roundedUp(absolute));
  // On a scale of 1 to 5, a tolerance of 2 would pass a model that always says 3.
  const [wide, usual] = [within(Math.floor(absolute)), within(Math.floor(median(sizes)))];
  const isMark = nodes.every(({ value }) => Math.abs(Number(value)) <= 10);
  return isMark && swallows(number, wide) && !swallows(number, usual) ? usual : wide;
}

/** Whether one constant would pass on nearly all inputs under `loosening`, which then checks nothing. */
export function swallows({ field, held }: Surveyed, { tolerance = 0, relative = 0 }: Loosening): boolean {
  const values = held.flatMap(({ reference }) => reference.get(field) ?? []).map(({ value }) => Number(value));
  const sorted = values.toSorted((a, b) => a - b);
  const middle = ((sorted[0] ?? 0) + (sorted.at(-1) ?? 0)) / 2;
  return [median(values), middle].some((constant) => {
    const passing = values.filter((value) => isWithin(value, constant, tolerance + relative * Math.abs(value)));
    return passing.length >= 0.8 * values.length;
  });
}

/** Whether the number is on a short scale, as a confidence, a mark or a small count is. */
function isRating({ nodes }: Surveyed): boolean {
  const all = (test: (value: number) => boolean): boolean => nodes.every(({ value }) => test(Number(value)));
  const isBounded = nodes.every(({ place }) =>
    place.schemas.some(({ minimum, maximum }) => Number(maximum) - Number(minimum) <= 100),
  );
  return (
    isBounded ||
    all((value) => value >= 0 && value <= 1) ||
    all((value) => Number.isInteger(value) && Math.abs(value) <= 10)
  );
}

/** The largest of eight changes is exceeded one time in nine, so two standard deviations are added to it. */
function cover(changes: number[]): number {
  const limit = OUTLIER * median(changes);
  const usual = changes.filter((change) => change <= limit);
  const mean = sum(usual) / usual.length;
  const variance = sum(usual.map((change) => (change - mean) ** 2)) / Math.max(1, usual.length - 1);
  return usual.reduce((a, b) => Math.max(a, b)) + 2 * Math.sqrt(variance);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

/** Up to two significant digits, float noise aside. */
function roundedUp(value: number): number {
  const unit = 10 ** (Math.floor(Math.log10(value)) - 1);
  return Number((Math.ceil(value / unit - 1e-6) * unit).toPrecision(2));
}
