import { sum } from "../data/sum.js";
import { type Comparison, inputsOf, meanOf } from "./comparison.js";
import { fewestInputs } from "./evidence.js";
import type { Slot } from "./study.js";
import { isUnruled, type Trial } from "./trial.js";

/** Real models of equal accuracy differ on up to a quarter of their inputs. From this share on, one is taken to be worse. */
const MOST_DIFFERING = 0.3;
/** That belief weighs as much as so many rulings. */
const PRIOR_RULINGS = 2;
/** How far chance moves a small sample, in margins. It moves further once the recording can be wrong too. */
const DOUBT = { oneSided: 2, twoSided: 8 };

/** The numbers of inputs at which a study stops for a review. Each doubles the last, so that sittings are few. */
export function sittings(margin: number): [number, ...number[]] {
  const first = 3 * fewestInputs(margin);
  return [first, 2 * first, 4 * first, 8 * first];
}

/** Whether a candidate has differences with no ruling, and a real chance once they are ruled. */
export function awaitsReview(comparison: Comparison, isWhole: boolean): boolean {
  return comparison.sample.some((slot) => isOpen(comparison, slot)) && isSpared(comparison, isWhole);
}

/**
 * Whether it is too early to reject a candidate: it would be within the margin if its open differences went as the
 * rulings so far did. A small sample gets the benefit of the doubt. A script that is no swap gets none.
 */
export function isSpared(comparison: Comparison, isWhole: boolean): boolean {
  const { study, sample } = comparison;
  const { subject, rules } = study;
  if (subject.kind === "workflow" && subject.script && !subject.script.isSwap) return false;
  const trials = sample.map((slot) => comparison.trial("candidate", slot));
  const differing = inputsOf(sample.filter((_, at) => isUnruled(trials[at]))).length;
  const inputs = inputsOf(sample);
  const isEarly = !isWhole && inputs.length < sittings(rules.margin)[0];
  const isTwoSided = trials.some((trial) => trial?.review?.wrongRecording);
  const hasOpen = trials.some(isRuled) ? sample.some((slot) => isOpen(comparison, slot)) : differing > 0;
  if (!hasOpen && (isWhole || !isTwoSided)) return false;
  if (differing * 2 > inputs.length && !trials.some(isRuled)) return false;

  const gaps = comparison.inputGaps("against");
  // A conversation that was stopped at a wrong call has no answer to presume right, until rulings say otherwise.
  const isStopped = (slot: Slot): boolean => !!comparison.trial("candidate", slot)?.unable && !trials.some(isRuled);
  const open = inputs.map((own) => own.some((slot) => isOpen(comparison, slot) && !isStopped(slot)));
  const ruled = gaps.filter(
    (_, at) => !open[at] && inputs[at]?.some((slot) => isRuled(comparison.trial("candidate", slot))),
  );
  const loss = (sum(ruled) + (PRIOR_RULINGS * rules.margin) / MOST_DIFFERING) / (ruled.length + PRIOR_RULINGS);
  const expected = meanOf(gaps.map((gap, at) => (open[at] ? Math.sign(gap) * loss : gap)));
  const doubt = isEarly ? (isTwoSided ? DOUBT.twoSided : DOUBT.oneSided) / Math.sqrt(inputs.length) : 0;
  return expected < rules.margin * (1 + doubt) - 1e-9;
}

function isOpen(comparison: Comparison, slot: Slot): boolean {
  return isUnruled(comparison.trial("candidate", slot)) || isUnruled(comparison.trial("control", slot));
}

function isRuled(trial: Trial | undefined): boolean {
  return trial?.review?.by === "ruling" && trial.review.compared?.outcome !== "pass";
}
