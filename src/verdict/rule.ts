import { groupBy } from "../data/group-by.js";
import {
  CHECKED,
  challengedSteps,
  checkChallenges,
  checkMissedOutcomes,
  checkRareOutcomes,
  checkReach,
} from "./checks.js";
import { type Asking, type Comparison, inputsOf, meanOf, type Reading, usableInputs } from "./comparison.js";
import { checkControl } from "./control-health.js";
import { type Cause, type Decision, inconclusive } from "./decision.js";
import { evidence, evidenceUnder, fewestInputs, lowerLimit, SHOWN } from "./evidence.js";
import { checkHeavyInputs } from "./heavy-inputs.js";
import { checkLooseValues } from "./loose-values.js";
import { checkSteadyFindings } from "./steady-findings.js";
import { inputLimit, type Slot, slotsOf } from "./study.js";
import { awaitsReview, isSpared } from "./to-review.js";
import { isUnruled, pointsOf, type Trial } from "./trial.js";

/** How far a candidate's mean score may fall short of the control's, unless the user says otherwise. */
export const DEFAULT_MARGIN = 0.1;

const FEWEST_RUNS = 5;
/** Keeps a gap of exactly the margin, such as 0.4 - 0.3, from counting as over it. */
const FLOAT_NOISE = 1e-12;
/** Past this many times the inputs, more of them is no remedy worth naming. */
const MOST_GROWTH = 40;
/** A noisy control answers so many trials at a time. */
const CONTROL_BATCH = 30;
/** A control that fails less often than this where the candidate passed excuses too little for its price. */
const NOISY = 1 / 25;

/**
 * The verdict that a sample allows, if any. `isWhole` says that it holds every input that may be tried, so that single
 * trials count too. The control is the dear model, and is asked only where it can change the verdict.
 */
export function* weigh(comparison: Comparison, isWhole: boolean): Asking<Decision | undefined> {
  const { rules } = comparison.study;
  const mayReject = (): boolean => isWorse(comparison, "hopeful", isWhole);
  const isLargeEnough = isWhole || inputsOf(comparison.sample).length >= fewestInputs(rules.margin);
  const ahead = comparison.sample.filter((slot) => comparison.trial("candidate", slot)?.review?.wrongRecording);
  const mayAccept = (): boolean => (isLargeEnough || ahead.length === 0) && isWithin(comparison, "against", isWhole);
  // Asked only where the candidate fails, the control would keep the recording's bad luck and lose its good luck.
  if (isLargeEnough) yield* comparison.ask("control", ahead);
  if (!mayAccept() && (isLargeEnough || mayReject())) {
    yield* comparison.ask("control", failedBy(comparison, "candidate"));
    if (mayReject() && !isSpared(comparison, isWhole)) yield* comparison.ask("control", comparison.sample);
    for (let end = CONTROL_BATCH; !mayAccept() && isControlNoisy(comparison); end += CONTROL_BATCH) {
      if (!(yield* comparison.ask("control", comparison.sample.slice(0, end))) || end >= comparison.sample.length)
        break;
    }
  }
  if (isWorse(comparison, "for", isWhole) && !isSpared(comparison, isWhole)) return { verdict: "not-comparable" };
  const broken = failedBy(comparison, "control").filter((slot) =>
    comparison.newBreakOf(comparison.trial("control", slot)),
  );
  // More inputs would not mend a control that breaks on more of them than the margin allows anyone to fail.
  if (!mayAccept() && broken.length > Math.max(2, comparison.sample.length * rules.margin))
    return inconclusive(whyOpen(comparison, isWhole));
  const obstacle = comparison.obstacles.control;
  if (obstacle && !comparison.uncontrolled && mayReject()) return inconclusive({ kind: "looks-worse", obstacle });
  const loose = isLargeEnough || mayAccept() ? yield* checkLooseValues(comparison) : undefined;
  if (loose?.verdict === "not-comparable") return loose;
  if (isWhole && mayReject() && isSpared(comparison, isWhole)) return yield* giveUp(comparison, isWhole);
  if (!mayAccept()) return isLargeEnough && !isWhole ? yield* checkMissedOutcomes(comparison) : undefined;

  // More inputs may clear a fault that is only likely.
  const hidden = loose ?? (yield* checkSteadyFindings(comparison));
  if (hidden) return hidden.verdict === "not-comparable" || isWhole ? hidden : undefined;

  if (rules.trials === undefined && !rules.byHand) {
    const first = inputsOf(comparison.sample).slice(0, CHECKED.inputs);
    const repeats = first.flatMap((own) => slotsOf([own[0].case], CHECKED.trials).slice(own.length));
    if (repeats.length > 0) {
      if (!(yield* comparison.ask("candidate", repeats))) return inconclusive(whyOpen(comparison, isWhole));
      comparison.sample = [...comparison.sample, ...repeats];
      return yield* weigh(comparison, isWhole);
    }
  }
  const doubt = (yield* checkAll(comparison)) ?? checkReach(comparison);
  const cause = whyNotProven(comparison);
  return doubt ?? (cause ? { verdict: "promising", cause } : { verdict: "comparable" });
}

/** The verdict of a study that ends undecided, with the cause that blocks it. If its gap is all that does, `ended` says why. */
export function* giveUp(comparison: Comparison, isWhole: boolean, ended?: Cause): Asking<Decision> {
  const cause = whyOpen(comparison, isWhole);
  if (cause.kind === "to-review") {
    // The checks run now, so that their differences are reviewed in the same sitting. Only a plain fault stands.
    yield* checkRareOutcomes(comparison);
    const missed = yield* checkMissedOutcomes(comparison, 1 / 3);
    return missed ?? (cause.looksWorse ? undefined : yield* checkControl(comparison)) ?? inconclusive(cause);
  }
  if (cause.kind !== "too-close" && cause.kind !== "too-few-inputs") return inconclusive(cause);
  return (yield* checkAll(comparison)) ?? inconclusive(ended ?? cause);
}

/** A good mean can hide a bad model, or a bad control. */
function* checkAll(comparison: Comparison): Asking<Decision | undefined> {
  const rare = (yield* checkRareOutcomes(comparison)) ?? (yield* checkChallenges(comparison));
  return rare ?? (yield* checkControl(comparison)) ?? (yield* checkHeavyInputs(comparison));
}

/** Whether some gaps show that their true mean is within the margin. */
export function showsWithin(gaps: number[], margin: number, bar = SHOWN): boolean {
  return evidenceUnder(gaps, margin) >= bar;
}

/** Whether some gaps show that the candidate is worse, and their mean is over the margin. */
export function showsWorse(gaps: number[], margin: number): boolean {
  return meanOf(gaps) > margin + FLOAT_NOISE && evidence(gaps, 1) >= SHOWN;
}

/** Whether the candidate has failed on two inputs, or on the only one. One unlucky input is no pattern. */
export function failsRepeatedly(comparison: Comparison): boolean {
  const failed = inputsOf(failedBy(comparison, "candidate")).length;
  return failed >= Math.min(2, inputsOf(comparison.sample).length);
}

function isWithin(comparison: Comparison, reading: Reading, isWhole: boolean): boolean {
  const { margin } = comparison.study.rules;
  const gaps = comparison.inputGaps(reading);
  return (
    showsWithin(gaps, margin, comparison.bar) ||
    (isWhole && meanOf(gaps) <= margin && showsWithin(comparison.trialGaps(reading), margin))
  );
}

function isWorse(comparison: Comparison, reading: Reading, isWhole: boolean): boolean {
  const { margin, patient } = comparison.study.rules;
  if (patient && !isWhole) return lowerLimit(comparison.inputGaps(reading)) > margin;
  return (
    showsWorse(comparison.inputGaps(reading), margin) ||
    (isWhole && failsRepeatedly(comparison) && showsWorse(comparison.trialGaps(reading), margin))
  );
}

/** Whether the control is worth asking where the candidate passed: it has failed twice, and is not known to pass there. */
function isControlNoisy(comparison: Comparison): boolean {
  const beside = comparison.sample.flatMap((slot) =>
    comparison.trial("candidate", slot)?.outcome === "pass" ? (comparison.trial("control", slot) ?? []) : [],
  );
  // One that only repeats a wrong recording is steady.
  const strays = (trial: Trial | undefined): boolean =>
    trial?.outcome === "fail" && trial.review?.compared?.outcome !== "pass";
  const strayed = comparison.sample.filter((slot) => strays(comparison.trial("control", slot)));
  return strayed.length >= 2 && (beside.filter(strays).length + 1) / (beside.length + 1) >= NOISY;
}

/** The slots of the sample in which one side failed. */
export function failedBy(comparison: Comparison, role: "candidate" | "control"): Slot[] {
  return comparison.sample.filter((slot) => comparison.trial(role, slot)?.outcome === "fail");
}

/** Why a gap that is within the margin is only `promising`. */
function whyNotProven(comparison: Comparison): Cause | undefined {
  const { study } = comparison;
  if (runsOf(comparison) < FEWEST_RUNS || !showsWithin(comparison.inputGaps("against"), study.rules.margin)) {
    return tooFew(comparison) ?? { kind: "too-close" };
  }
  const asked = [...groupBy(comparison.sample, (slot) => slot.case.asks ?? slot.case.input).values()];
  const fewest = fewestInputs(study.rules.margin, comparison.bar);
  if (asked.length < fewest && asked.length < inputsOf(comparison.sample).length) {
    const moreRuns = Math.ceil((fewest / asked.length - 1) * study.cases.length);
    return { kind: "too-few-inputs", moreRuns, capped: false };
  }
  const constant = study.unseen?.find(
    ({ step, isConstant }) => isConstant && !challengedSteps(comparison).includes(step),
  );
  if (constant) return { kind: "never-seen", step: constant.step, values: constant.values };
  const checks = comparison.trials("candidate").map(({ judgement }) => judgement?.check);
  const isUnchecked = checks.includes(null) && !checks.some((check) => check?.trusted);
  return isUnchecked ? { kind: "judge-unchecked" } : undefined;
}

/** What stands between a sample and a verdict. */
export function whyOpen(comparison: Comparison, isWhole: boolean): Cause {
  const { study, candidate, sample, obstacles, setAside, uncontrolled } = comparison;
  const isToReview = awaitsReview(comparison, isWhole);
  // Whatever else ends the study, such as the budget, a gate must know that only the review keeps it from a rejection.
  if (isToReview && isWorse(comparison, "hopeful", isWhole)) return { kind: "to-review", looksWorse: true };
  const trials = sample.flatMap((slot) => [comparison.trial("candidate", slot), comparison.trial("control", slot)]);
  const open = trials.filter((trial) => trial && pointsOf(trial) === undefined);
  const errors = open.filter((trial) => trial?.outcome === "error").length;
  const { margin } = study.rules;
  const weighs =
    open.length > (sample.length * margin) / 2 ||
    (open.length > 0 && (isWithin(comparison, "hopeful", isWhole) || isWorse(comparison, "against", isWhole)));
  if (weighs && errors * 2 >= open.length) return { kind: "errors" };
  const differs = failedBy(comparison, "candidate").some((slot) => isUnruled(comparison.trial("candidate", slot)));
  if (weighs && isToReview && differs && !study.needsJudge) return { kind: "to-review", looksWorse: false };
  if (weighs) return { kind: study.needsJudge && candidate.judge === null ? "no-judge" : "unscored" };
  const [code, ...others] = sample.flatMap((slot) => comparison.newBreakOf(comparison.trial("control", slot)) ?? []);
  if (code && others.length + 1 > (sample.length * margin) / 2)
    return { kind: "control-breaks", code, trials: others.length + 1 };
  const obstacle = obstacles.candidate ?? (uncontrolled ? undefined : obstacles.control);
  if (obstacle) return obstacle;
  if (sample.length === 0 && setAside.size > 0) return { kind: "redacted" };
  const few = tooFew(comparison);
  const needsOnlyInputs = isWhole && few && meanOf(comparison.inputGaps("against")) <= margin;
  if (!needsOnlyInputs && isToReview) return { kind: "to-review", looksWorse: false };
  return few ?? { kind: "too-close" };
}

/** How many inputs would settle it at the gaps seen, since evidence grows in step with them. */
export function inputsToSettle(comparison: Comparison): number | undefined {
  const { margin } = comparison.study.rules;
  const gaps = comparison.inputGaps("against");
  const growth = meanOf(gaps) > margin ? SHOWN / evidence(gaps, 1) : comparison.bar / evidenceUnder(gaps, margin);
  return growth <= MOST_GROWTH ? Math.max(Math.ceil(gaps.length * growth), gaps.length + 1) : undefined;
}

function tooFew(comparison: Comparison): Cause | undefined {
  const { cases, rules } = comparison.study;
  const inputs = inputsToSettle(comparison);
  if (inputs === undefined) return undefined;
  const recorded = new Set(cases.map(({ baseline }) => baseline)).size;
  const usable = usableInputs(comparison);
  const moreRuns = Math.max(Math.ceil(((inputs - usable) * recorded) / usable), FEWEST_RUNS - recorded, 0);
  const capped = inputLimit(rules) < Math.max(inputs, FEWEST_RUNS);
  return moreRuns > 0 || capped ? { kind: "too-few-inputs", moreRuns, capped } : undefined;
}

function runsOf({ sample }: Comparison): number {
  return new Set(sample.map((slot) => slot.case.baseline)).size;
}
