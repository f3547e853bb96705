/** A claim is shown when a bet on it would have multiplied its stake by 20. */
export const SHOWN = Math.log(20);

/** The evidence that the pick among so many options must reach, since each had its chance to be lucky. */
export function barFor(options: number): number {
  return SHOWN + Math.log(options);
}

const BISECTIONS = 30;

/**
 * The evidence that the true mean of `values`, none of which can be below `-bound`, is above zero: the logarithm of
 * the empirical likelihood ratio (Owen, 1988). It is what the best fixed bet on that claim would have won.
 */
export function evidence(values: number[], bound: number): number {
  const counts = new Map<number, number>();
  for (const value of values) {
    const gain = Math.max(value / bound, -1);
    counts.set(gain, (counts.get(gain) ?? 0) + 1);
  }
  const sumOf = (term: (gain: number) => number): number => {
    let sum = 0;
    for (const [gain, count] of counts) sum += count * term(gain);
    return sum;
  };
  const stake = lastWhere(0, 1, (share) => sumOf((gain) => gain / (1 + share * gain)) > 0);
  return sumOf((gain) => Math.log1p(stake * gain));
}

/** The evidence that the true mean of some gaps is under `limit`. */
export function evidenceUnder(gaps: number[], limit: number): number {
  return evidence(
    gaps.map((gap) => limit - gap),
    1 - limit,
  );
}

/** The least that the true mean of some gaps is shown to be under; 1 if nothing is shown. */
export function upperLimit(gaps: number[]): number {
  return lastWhere(1, -1, (limit) => evidenceUnder(gaps, limit) >= SHOWN);
}

/** The most that the true mean of some gaps is shown to be over; -1 if nothing is shown. */
export function lowerLimit(gaps: number[]): number {
  return -upperLimit(gaps.map((gap) => -gap));
}

/** How many faultless inputs it takes to show that a gap is within `margin`. No method can do with fewer. */
export function fewestInputs(margin: number, bar = SHOWN): number {
  return Math.ceil(bar / -Math.log1p(-margin));
}

/** The last point on the way from `from` to `to` at which `holds` is true, or `from` if there is none. */
function lastWhere(from: number, to: number, holds: (point: number) => boolean): number {
  let [good, bad] = [from, to];
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (good + bad) / 2;
    if (holds(middle)) good = middle;
    else bad = middle;
  }
  return good;
}
