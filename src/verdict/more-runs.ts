import { steadyRandom } from "../data/random.js";
import type { Assessment } from "./assess.js";
import { type Comparison, usableInputs } from "./comparison.js";
import type { Cause } from "./decision.js";
import { barFor } from "./evidence.js";
import { showsWithin, showsWorse } from "./rule.js";
import { inputLimit, MOST_INPUTS } from "./study.js";

const FUTURES = 100;
/** The share of the futures that a range leaves out, at each end. */
const TAIL = 0.1;
/** A future is weighed after every so many inputs. */
const STRIDE = 5;

/** An assessment whose causes say of more runs only what can be foretold. */
export function withLikelyRuns(comparison: Comparison, { cause, choice, ...rest }: Assessment): Assessment {
  const told = (one?: Cause, bar = comparison.bar): Cause | undefined =>
    one?.kind === "too-few-inputs" ? foretold(comparison, one, bar) : one;
  const picked = choice && { ...choice, cause: told(choice.cause, barFor(choice.options)) };
  return { ...rest, cause: told(cause, choice && barFor(choice.options)), choice: picked };
}

/** That is a number if no input has shown a gap, and otherwise a range or nothing. It is nothing while inputs are left to try. */
function foretold(comparison: Comparison, cause: Cause, bar: number): Cause {
  const kind = "too-few-inputs";
  const { cases, rules } = comparison.study;
  const [gaps, usable, limit] = [comparison.inputGaps("against"), usableInputs(comparison), inputLimit(rules)];
  if (comparison.restsOnSteps) return cause;
  if (usable > limit) return { kind, moreRuns: 0, capped: true };
  if (gaps.every((gap) => gap === 0) || showsWithin(gaps, rules.margin, bar)) return cause;
  if (usable > gaps.length) return { kind, untried: usable - gaps.length, capped: false };

  const random = steadyRandom(1);
  const needs = Array.from({ length: FUTURES }, () => inputsNeeded(gaps, rules.margin, bar, random)).sort(
    (a, b) => a - b,
  );
  const [least = 0, most = 0] = [TAIL, 1 - TAIL].map((share) => needs[share * FUTURES]);
  if (!Number.isFinite(most)) return { kind, capped: false };
  const recorded = new Set(cases.map(({ baseline }) => baseline)).size;
  const runsFor = (inputs: number): number => Math.ceil(((inputs - usable) * recorded) / usable);
  return { kind, likelyRuns: { low: runsFor(least), high: runsFor(most) }, capped: most > limit };
}

/** Each new input is like one of those before it, so the futures differ as much as the true gap is unknown. */
function inputsNeeded(seen: number[], margin: number, bar: number, random: () => number): number {
  const gaps = [...seen];
  while (gaps.length < seen.length + MOST_INPUTS) {
    for (let more = 0; more < STRIDE; more++) gaps.push(gaps[Math.floor(random() * gaps.length)] ?? 0);
    if (showsWithin(gaps, margin, bar) || showsWorse(gaps, margin)) return gaps.length;
  }
  return Number.POSITIVE_INFINITY;
}
