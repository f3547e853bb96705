import { brokenScript } from "./breaks.js";
import { admitted, CHECKED, checkAnswers } from "./checks.js";
import { type Asking, Comparison, inputsOf, meanOf, type Round } from "./comparison.js";
import { type Decision, inconclusive, isPositive } from "./decision.js";
import { barFor, fewestInputs, SHOWN } from "./evidence.js";
import { probeGroups } from "./failure-groups.js";
import { guard } from "./guard.js";
import { endedInNoise, isTooNoisy, rollUp } from "./roll-up.js";
import { failsRepeatedly, giveUp, showsWithin, showsWorse, weigh, whyOpen } from "./rule.js";
import {
  type Case,
  distinctSlots,
  FIRST_ROUND,
  inputsToTry,
  MOST_INPUTS,
  type Slot,
  type Study,
  type StudyCandidate,
  slotsOf,
  type Trials,
} from "./study.js";
import { awaitsReview, isSpared, sittings } from "./to-review.js";
import { pointsOf } from "./trial.js";

/** Rounds end at 8, 16 and 30 inputs, and then every 15, so that little is bought past the input that decides. */
const ROUND_ENDS = [FIRST_ROUND, 16, ...Array.from({ length: MOST_INPUTS / 15 - 1 }, (_, at) => 30 + 15 * at)];
/** Where inputs are few, they are repeated up to so many trials. */
export const MOST_REPEATED = 100;
/** When the inputs run out, rounds of repeats end at so many trials. */
const REPEAT_ENDS = [FIRST_ROUND, 16, 30, 45, 70, MOST_REPEATED];

/** By how many standard errors the trials that are left may favour each claim. */
interface Allowance {
  within: number;
  worse: number;
}
/** A study is given up only if the inputs that are left would not decide it with this allowance. */
const ALLOWANCE: Allowance = { within: 2, worse: 2 };
/** A survey looks for candidates that hold. To reject one that is already undecided would change nothing that it advises. */
const SURVEY_ALLOWANCE: Allowance = { within: 1.5, worse: 0 };

/** Where one candidate stands: it needs another round, or it has its verdict. */
export type Standing = { comparison: Comparison } & ({ round: Round } | Decision);

/**
 * The trials that a candidate needs next, or its verdict. It depends on nothing but the study and its trials. A
 * candidate that was picked from several `options` needs more evidence.
 */
export function nextRound(study: Study, candidate: StudyCandidate, trials: Trials, options = 1): Standing {
  const comparison = new Comparison(study, candidate, trials);
  const next = decideAny(comparison, options).next();
  return next.done ? { comparison, ...next.value } : { comparison, round: next.value };
}

/** The cases of a study's first round. */
export function firstRound(study: Study): Case[] {
  return inputsToTry(study).slice(0, FIRST_ROUND);
}

function* decideAndProbe(comparison: Comparison, options: number): Asking<Decision> {
  const decision = yield* decideAmong(comparison, options);
  if (comparison.study.subject.kind === "step" && decision.verdict !== "inconclusive")
    yield* probeGroups(comparison, isPositive(decision.verdict));
  return decision;
}

function* decideAny(comparison: Comparison, options: number): Asking<Decision> {
  const { subject, rules } = comparison.study;
  if (subject.kind === "step" || rules.byHand || comparison.candidate.blocked)
    return yield* decideAndProbe(comparison, options);
  if (subject.guard) return yield* guard(comparison);
  const broken = yield* brokenScript(comparison);
  if (broken) return broken;
  if (!(yield* isTooNoisy(comparison))) {
    const byReruns = yield* decideAmong(comparison, options);
    if (!endedInNoise(comparison, byReruns)) return byReruns;
  }
  return yield* rollUp(comparison, options, decide);
}

function* decideAmong(comparison: Comparison, options: number): Asking<Decision> {
  const { study } = comparison;
  const alone = yield* study.rules.byHand ? decideByHand(comparison) : decide(comparison);
  if (alone.verdict !== "comparable" || options === 1) return alone;

  comparison.bar = barFor(options);
  const picked = yield* tryFurther(comparison);
  if (picked) return picked.verdict === "comparable" ? { ...picked, choice: { options, proven: true } } : picked;
  const cause = whyOpen(comparison, false);
  comparison.bar = SHOWN;
  const still = (yield* weigh(comparison, false)) ?? (yield* giveUp(comparison, false));
  if (still.verdict !== "comparable") return still;
  const choice = { options, proven: false, cause };
  return study.subject.kind === "workflow" ? { verdict: "promising", cause, choice } : { ...still, choice };
}

/** Goes on from a sample that was enough for a candidate alone, for as long as the higher bar is in reach. */
function* tryFurther(comparison: Comparison): Asking<Decision | undefined> {
  const { study, bar } = comparison;
  const all = inputsToTry(study);
  const fewest = fewestInputs(study.rules.margin, bar);
  const tried = inputsOf(comparison.sample).length;
  const ends = study.rules.byHand || all.length < fewest ? [] : roundEnds(all.length, fewest);
  let decision = yield* weigh(comparison, false);
  for (const end of ends.filter((one) => one >= fewest && one > tried)) {
    if (decision || isHopeless(comparison, all.length, { ...ALLOWANCE, worse: 0 })) break;
    const inputs = yield* admitted(comparison, all.slice(0, end));
    if (!(yield* extend(comparison, slotsOf(inputs, study.rules.trials ?? 1)))) break;
    decision = checkAnswers(comparison) ?? (yield* weigh(comparison, false));
  }
  return decision;
}

function* decide(comparison: Comparison): Asking<Decision> {
  const { study, candidate } = comparison;
  const { trials, earlyStop, margin } = study.rules;
  if (candidate.blocked) return inconclusive(candidate.blocked);
  const all = inputsToTry(study);
  let inputs: Case[] = [];

  const ends = roundEnds(all.length);
  for (const end of ends) {
    inputs = yield* admitted(comparison, all.slice(0, end));
    const isWhole = end === all.length;
    if (!(yield* extend(comparison, slotsOf(inputs, trials ?? 1)))) return yield* giveUp(comparison, false);
    const found = checkAnswers(comparison);
    const decision = found ?? (earlyStop || isWhole ? yield* weigh(comparison, isWhole) : undefined);
    if (decision) return checkAnswers(comparison) ?? decision;
    if (isMostlyOpen(comparison)) return yield* giveUp(comparison, isWhole);
    if (!earlyStop || isWhole) continue;
    const isSurvey = study.candidates.length > 1 && !study.rules.gated;
    const isStuck = isHopeless(comparison, all.length, isSurvey ? SURVEY_ALLOWANCE : ALLOWANCE);
    if (isSpared(comparison, false)) {
      const isDue =
        awaitsReview(comparison, false) && sittings(margin).some((size) => end === ends.find((one) => one >= size));
      if (isDue && (isStuck || showsWorse(comparison.inputGaps("hopeful"), margin)))
        return yield* giveUp(comparison, false);
    } else if (isStuck) {
      const mayYetHold =
        isSurvey && !isHopeless(comparison, all.length, { ...ALLOWANCE, worse: SURVEY_ALLOWANCE.worse });
      return yield* giveUp(
        comparison,
        false,
        mayYetHold ? { kind: "passed-over", untried: all.length - end } : undefined,
      );
    }
  }

  const rounds = trials === undefined ? repeatsOf(inputs.length, margin) : [];
  for (const repeats of rounds) {
    if (!areRepeatsWorthIt(comparison, inputs.length * (rounds.at(-1) ?? 1))) break;
    if (!(yield* extend(comparison, slotsOf(inputs, repeats)))) break;
    const decision = yield* weigh(comparison, true);
    if (decision) return checkAnswers(comparison) ?? decision;
  }
  return checkAnswers(comparison) ?? (yield* giveUp(comparison, true));
}

function* decideByHand(comparison: Comparison): Asking<Decision> {
  const counted = new Map((yield* admitted(comparison, comparison.study.cases)).map((one) => [one.id, one]));
  comparison.sample = comparison.trials("candidate").flatMap(({ case: id, trial }) => {
    const one = counted.get(id);
    return one ? [{ case: one, trial }] : [];
  });
  return checkAnswers(comparison) ?? (yield* weigh(comparison, true)) ?? (yield* giveUp(comparison, true));
}

/** Adds a round to the sample, if all of it can be had. */
function* extend(comparison: Comparison, slots: Slot[]): Asking<boolean> {
  if (!(yield* comparison.ask("candidate", slots))) return false;
  comparison.sample = distinctSlots([...comparison.sample, ...slots]);
  return true;
}

function roundEnds(inputs: number, ...more: number[]): number[] {
  const ends = [...ROUND_ENDS, ...more];
  for (let end = MOST_INPUTS * 1.5; end < inputs; end = Math.round(end * 1.5)) ends.push(end);
  return [...new Set(ends.filter((end) => end < inputs).sort((a, b) => a - b)), inputs];
}

/** For each round of repeats, how many trials every input has at its end. */
function repeatsOf(inputs: number, margin: number): number[] {
  const most = Math.max(MOST_REPEATED, fewestInputs(margin));
  const totals = [...REPEAT_ENDS.filter((total) => total < most), most];
  return [...new Set(totals.map((total) => Math.ceil(total / Math.max(inputs, 1))))].filter((each) => each > 1);
}

/** More trials would only end in errors too, or go unscored. */
function isMostlyOpen(comparison: Comparison): boolean {
  const { sample } = comparison;
  return (
    sample.filter((slot) => pointsOf(comparison.trial("candidate", slot)) === undefined).length * 2 > sample.length
  );
}

/** Whether the inputs that are left could not decide it, even if they were kinder to either claim than those seen. */
function isHopeless(comparison: Comparison, inputs: number, allowance: Allowance): boolean {
  const { margin } = comparison.study.rules;
  const gaps = { against: comparison.inputGaps("against"), for: comparison.inputGaps("hopeful") };
  if (gaps.against.length < fewestInputs(margin) || inputs < MOST_REPEATED) return false;
  return !mayShow(comparison, gaps, inputs, allowance);
}

/** Repeats that have all scored alike tell nothing new. They are bought only up to the count that a verdict needs. */
function areRepeatsWorthIt(comparison: Comparison, most: number): boolean {
  const { margin } = comparison.study.rules;
  const gaps = { against: comparison.trialGaps("against"), for: comparison.trialGaps("hopeful") };
  const inputs = inputsOf(comparison.sample);
  const scores = inputs.map((own) => new Set(own.map((slot) => pointsOf(comparison.trial("candidate", slot)))));
  const areIdentical = gaps.for.length - inputs.length >= FIRST_ROUND && scores.every(({ size }) => size === 1);
  if (!areIdentical) return mayShow(comparison, gaps, most, ALLOWANCE);
  const enough = Math.max(fewestInputs(margin), inputs.length * CHECKED.trials);
  const repeated = (seen: number[]): number[] => (seen.length < enough ? projected(seen, enough, 0) : []);
  return (
    (meanOf(gaps.against) <= 0 && gaps.against.length < fewestInputs(margin)) ||
    (failsRepeatedly(comparison) && showsWorse(repeated(gaps.for), margin))
  );
}

/** Whether either claim would be shown at `size` values, if the mean of the new ones moved by `allowance`. */
function mayShow(
  { study, bar }: Comparison,
  gaps: { against: number[]; for: number[] },
  size: number,
  allowance: Allowance,
): boolean {
  const { margin } = study.rules;
  const mean = meanOf(gaps.against);
  const error = Math.sqrt(meanOf(gaps.against.map((gap) => (gap - mean) ** 2)) / gaps.against.length);
  return (
    showsWithin(projected(gaps.against, size, -allowance.within * error), margin, bar) ||
    showsWorse(projected(gaps.for, size, allowance.worse * error), margin)
  );
}

/** `seen`, followed by the same values again with `shift` added, up to `size` of them. */
function projected(seen: number[], size: number, shift: number): number[] {
  const rest = Array.from({ length: size - seen.length }, (_, at) => (seen[at % seen.length] ?? 0) + shift);
  return [...seen, ...rest];
}
