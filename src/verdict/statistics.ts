/** Standard normal quantiles at 95% and 97.5%. */
const Z_ONE_SIDED = 1.6448536269514722;
const Z_TWO_SIDED = 1.959963984540054;

/** So many `hits` in `n` trials. */
export interface Count {
  n: number;
  hits: number;
}

/**
 * The chance that `k` trials all pass, estimated without bias: C(passes, k) / C(trials, k), as in tau-bench
 * (Yao et al., 2024). It is `null` when `k` is over `trials`, where it is undefined.
 */
export function passHatK(trials: number, passes: number, k: number): number | null {
  checkCounts(trials, passes);
  if (!Number.isInteger(k) || k < 0) throw new RangeError(`k must be a whole number from 0, not ${k}.`);
  if (k > trials) return null;
  if (k > passes) return 0;
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= (passes - drawn) / (trials - drawn);
  return chance;
}

/** pass^k averaged over some cases, at the largest k that each has trials for; `null` without a case. */
export function meanPassHatK(cases: Count[]): { k: number; value: number } | null {
  if (cases.length === 0) return null;
  const k = cases.reduce((fewest, { n }) => Math.min(fewest, n), Number.POSITIVE_INFINITY);
  return { k, value: cases.reduce((all, { n, hits }) => all + (passHatK(n, hits, k) ?? 0), 0) / cases.length };
}

/** The exact one-sided lower bound on a pass rate (Clopper and Pearson, 1934): 5 of 5 proves 0.55 at 95%. */
export function lowerBound(trials: number, passes: number, confidence = 0.95): number {
  checkCounts(trials, passes);
  if (!(confidence > 0 && confidence < 1)) {
    throw new RangeError(`confidence must be between 0 and 1, such as 0.95, not ${confidence}.`);
  }
  if (passes === 0) return 0;
  let [low, high] = [0, 1];
  while (high - low > 1e-14) {
    const rate = (low + high) / 2;
    const atLeast = sum(passes, trials, (hits) =>
      Math.exp(logChoose(trials, hits) + hits * Math.log(rate) + (trials - hits) * Math.log1p(-rate)),
    );
    if (atLeast < 1 - confidence) low = rate;
    else high = rate;
  }
  return low;
}

/** A rate with its score interval (Wilson, 1927), two-sided at 95% by default. */
export function wilson({ n, hits }: Count, z = Z_TWO_SIDED): { rate: number; low: number; high: number } {
  const centre = (hits + (z * z) / 2) / (n + z * z);
  const half = (z * Math.sqrt((hits * (n - hits)) / n + (z * z) / 4)) / (n + z * z);
  return { rate: hits / n, low: hits === 0 ? 0 : centre - half, high: hits === n ? 1 : centre + half };
}

/** The one-sided 95% upper bound on `first`'s rate less `second`'s (Newcombe, 1998, method 10). */
export function gapUpperBound(first: Count, second: Count): number {
  const [a, b] = [wilson(first, Z_ONE_SIDED), wilson(second, Z_ONE_SIDED)];
  return a.rate - b.rate + Math.hypot(a.high - a.rate, b.rate - b.low);
}

/** Fisher's exact one-sided p: the chance that `first` has this many of the hits, or more, if the rates are equal. */
export function fisherP(first: Count, second: Count): number {
  const hits = first.hits + second.hits;
  const all = logChoose(first.n + second.n, hits);
  return sum(first.hits, Math.min(first.n, hits), (own) =>
    Math.exp(logChoose(first.n, own) + logChoose(second.n, hits - own) - all),
  );
}

function checkCounts(trials: number, passes: number): void {
  if (!Number.isInteger(trials) || !Number.isInteger(passes) || passes < 0 || passes > trials) {
    throw new RangeError(
      `Expected whole numbers with 0 <= passes <= trials, not ${passes} passes in ${trials} trials.`,
    );
  }
}

function sum(from: number, to: number, term: (index: number) => number): number {
  let total = 0;
  for (let index = from; index <= to; index++) total += term(index);
  return total;
}

const logFactorials = [0];

function logFactorial(n: number): number {
  for (let next = logFactorials.length; next <= n; next++) {
    logFactorials.push((logFactorials[next - 1] ?? 0) + Math.log(next));
  }
  return logFactorials[n] ?? 0;
}

function logChoose(n: number, k: number): number {
  return logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}
