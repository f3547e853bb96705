import { sum } from "../../data/sum.js";
import { type Labelled, verdictsOf } from "../../report/problems.js";
import type { Report } from "../../report/report.js";
import { readDifference, type SavedDifference } from "../../rulings/differences.js";
import { type Ruling, rulingsByKey } from "../../rulings/rulings.js";
import { isPositive } from "../../verdict/decision.js";
import type { Trial } from "../../verdict/trial.js";

/** A difference that has no ruling. */
export interface Waiting {
  difference: SavedDifference;
  /** Whether a ruling on it could still change a verdict. */
  matters: boolean;
}

/** The differences of a run. Those that are `missing` were left on another machine, as by a shard. */
export interface Queue {
  missing: number;
  /** Those that matter come first, and among them those that could unlock the largest saving. */
  waiting(rulings: Ruling[]): Waiting[];
}

/** Reads the differences that a report names. */
export function queueOf(root: string, { suites }: Report): Queue {
  const verdicts = suites.flatMap((suite) => verdictsOf(suite).map((one) => ({ ...one, margin: suite.margin })));
  const awaits = ({ finding: { cause, choice } }: Labelled): boolean => (cause ?? choice?.cause)?.kind === "to-review";
  verdicts.sort(
    (a, b) => Number(awaits(b)) - Number(awaits(a)) || (a.finding.cost.delta ?? 0) - (b.finding.cost.delta ?? 0),
  );
  const trialsOf = ({ finding, controls }: Labelled): Trial[] => [finding, ...controls].flatMap((one) => one.results);
  const saved = new Map(idsOf(verdicts.flatMap(trialsOf)).map((id) => [id, readDifference(root, id)]));
  const differencesOf = (trials: Trial[]): SavedDifference[] => idsOf(trials).flatMap((id) => saved.get(id) ?? []);

  function waiting(rulings: Ruling[]): Waiting[] {
    const isRight = rulingsByKey(rulings);
    const isOpen = ({ keys }: SavedDifference): boolean => !isRight.has(keys.fresh);
    /** How many points the rulings have taken off a gap, or at best still could. */
    const gain = (one: SavedDifference): number =>
      isOpen(one) ? 2 : Number(isRight.get(one.keys.fresh)) + Number(!isRight.get(one.keys.recorded));
    const mattering = verdicts.flatMap((verdict) => {
      const { finding, margin } = verdict;
      // Only an answer that the judge let through can count against a candidate that holds.
      if (isPositive(finding.verdict) && !awaits(verdict))
        return differencesOf(finding.results.filter(({ outcome }) => outcome === "pass"));
      const own = differencesOf(trialsOf(verdict));
      const atBest = (finding.gap?.estimate ?? 0) - sum(own.map(gain)) / (finding.inputs || 1);
      return atBest > margin ? [] : own;
    });
    const first = new Set(mattering);
    const all = new Set([...first, ...differencesOf(verdicts.flatMap(trialsOf))]);
    return [...all].filter(isOpen).map((difference) => ({ difference, matters: first.has(difference) }));
  }
  return { waiting, missing: [...saved.values()].filter((one) => !one).length };
}

/** By id, so that the order tells neither whose answer it is nor how it scored. */
function idsOf(trials: Trial[]): string[] {
  return [...new Set(trials.flatMap(({ review }) => review?.difference ?? []))].sort();
}
