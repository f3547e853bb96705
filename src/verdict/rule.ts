import { type Count, fisherP, gapUpperBound } from "./statistics.js";
import type { Tally, Verdict } from "./trial.js";

/** How much more often than the control a comparable candidate may fail, unless the user says otherwise. */
export const DEFAULT_MARGIN = 0.1;

const FINAL_P = 0.05;
/** Stricter than the final test, because it is looked at after every wave. */
const EARLY_P = 0.01;
/** Keeps a gap of exactly the margin, such as 0.4 - 0.3, from counting as over it. */
const FLOAT_NOISE = 1e-12;
/** Past this many times the trials, more of them is no remedy worth naming. */
const MOST_GROWTH = 40;

/** What a verdict rests on. With no `control`, a faultless one of the same size stands in. */
export interface Evidence {
  candidate: Tally;
  control: Tally | null;
  margin: number;
}

/** The verdict that holds whichever way the `error` and `unscored` trials would have gone. */
export function decide(evidence: Evidence): Verdict {
  if (ran(evidence.candidate) === 0) return "inconclusive";
  if (isWorse(evidence, FINAL_P)) return "not-comparable";
  return isComparable(evidence) ? "comparable" : "inconclusive";
}

/** Whether a candidate is so clearly worse that further waves would be wasted. */
export function canStop(evidence: Evidence): boolean {
  return ran(evidence.candidate) > 0 && isWorse(evidence, EARLY_P);
}

/** Whether `failures` among `planned` trials are too many to be comparable with a faultless control. */
export function needsControl(failures: number, planned: number, margin: number): boolean {
  return failures > 0 && gapUpperBound({ n: planned, hits: failures }, { n: planned, hits: 0 }) > margin;
}

/** The fewest trials per case, in place of `trials`, that would give a verdict if the failure rates stayed as seen. */
export function trialsToSettle({ candidate, control, margin }: Evidence, trials: number): number | undefined {
  for (let more = trials + 1; more <= trials * MOST_GROWTH; more++) {
    const settles = [Math.floor, Math.ceil].every((round) => {
      const grown = (seen: Tally): Tally => {
        const [all, fail] = [Math.round((ran(seen) * more) / trials), round((seen.fail * more) / trials)];
        return { pass: all - fail, fail, error: 0, unscored: 0, skipped: 0 };
      };
      return decide({ candidate: grown(candidate), control: control && grown(control), margin }) !== "inconclusive";
    });
    if (settles) return more;
  }
  return undefined;
}

/** How many trials ran, however they ended. */
export function ran(trials: Tally): number {
  return trials.pass + trials.fail + trials.error + trials.unscored;
}

function isComparable({ candidate, control, margin }: Evidence): boolean {
  if (candidate.skipped > 0) return false;
  if (candidate.pass === ran(candidate)) return true;
  if (control && control.pass * 2 < ran(control)) return false;
  return gapUpperBound(mostFailures(candidate), control ? fewestFailures(control) : faultless(candidate)) <= margin;
}

function isWorse({ candidate, control, margin }: Evidence, level: number): boolean {
  const own = fewestFailures(candidate);
  const other = control ? mostFailures(control) : faultless(candidate);
  return own.hits / own.n - other.hits / other.n > margin + FLOAT_NOISE && fisherP(own, other) < level;
}

const fewestFailures = (trials: Tally): Count => ({ n: ran(trials), hits: trials.fail });
const mostFailures = (trials: Tally): Count => ({ n: ran(trials), hits: ran(trials) - trials.pass });
const faultless = (like: Tally): Count => ({ n: ran(like), hits: 0 });
