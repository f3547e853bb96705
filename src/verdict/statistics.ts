/** The standard normal quantile at 97.5%. */
const Z = 1.959963984540054;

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
    // The binomial terms, from all trials passing down to `passes` of them.
    let [logTerm, atLeast] = [trials * Math.log(rate), 0];
    for (let hits = trials; hits >= passes; hits--) {
      atLeast += Math.exp(logTerm);
      logTerm += Math.log((hits * (1 - rate)) / ((trials - hits + 1) * rate));
    }
    if (atLeast < 1 - confidence) low = rate;
    else high = rate;
  }
  return low;
}

/** A rate with its score interval (Wilson, 1927), two-sided at 95%. */
export function wilson({ n, hits }: Count): { rate: number; low: number; high: number } {
  const centre = (hits + (Z * Z) / 2) / (n + Z * Z);
  const half = (Z * Math.sqrt((hits * (n - hits)) / n + (Z * Z) / 4)) / (n + Z * Z);
  return { rate: hits / n, low: hits === 0 ? 0 : centre - half, high: hits === n ? 1 : centre + half };
}

/** Student's t at 97.5%, by the series of Cornish and Fisher with its last term fitted. It is within 2% from 1 up. */
export function studentT(degrees: number): number {
  return Z + 2.37 / degrees + 2.82 / degrees ** 2 + 2.56 / degrees ** 3 + 3 / degrees ** 4;
}

/** The chance that so many of all failures, or more, fall `inside` a group if they fall at random (Fisher, 1935). */
export function fisherExact(inside: Failures, outside: Failures): number {
  const failed = inside.failed + outside.failed;
  let chance = 0;
  for (let own = inside.failed; own <= Math.min(failed, inside.inputs); own++) {
    const ways = logChoose(inside.inputs, own) + logChoose(outside.inputs, failed - own);
    chance += Math.exp(ways - logChoose(inside.inputs + outside.inputs, failed));
  }
  return chance;
}

type Failures = { failed: number; inputs: number };

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let at = 1; at <= k; at++) sum += Math.log((n - k + at) / at);
  return sum;
}

function checkCounts(trials: number, passes: number): void {
  if (!Number.isInteger(trials) || !Number.isInteger(passes) || passes < 0 || passes > trials) {
    throw new RangeError(
      `Expected whole numbers with 0 <= passes <= trials, not ${passes} passes in ${trials} trials.`,
    );
  }
}
