import { sum } from "../data/sum.js";
import { brokenReruns, isLostField } from "./breaks.js";
import { callsByRun, clamped, runGaps } from "./by-run.js";
import { admitted, checkAnswers } from "./checks.js";
import { type Asking, type Comparison, inputsOf, meanOf } from "./comparison.js";
import { checkRejected } from "./control-health.js";
import { type Decision, inconclusive, isPositive } from "./decision.js";
import { barFor, fewestInputs } from "./evidence.js";
import { failedBy, showsWithin, showsWorse } from "./rule.js";
import { type Case, FIRST_ROUND, inputsToTry, type Slot, slotsOf } from "./study.js";
import { faultIn } from "./suspicion.js";
import { asCompared, pointsOf, reproduces, type Trial } from "./trial.js";

/** A recorded workflow that falls this far short of its own result would take hundreds of reruns to prove a margin. */
const TOO_NOISY = 0.2;
/** So many reruns can show that the control is not noisy, but steadily gives another result. */
const STALE_LOOK = 5;
const RUNS_A_ROUND = 15;

/** Whether the first reruns show that more of them would prove nothing, and the steps can speak in their place. */
export function* isTooNoisy(whole: Comparison): Asking<boolean> {
  if (!mayRollUp(whole)) return false;
  const slots = slotsOf(yield* admitted(whole, inputsToTry(whole.study).slice(0, FIRST_ROUND)), 1);
  const shortfall = (role: "candidate" | "control"): number =>
    meanOf(slots.map((slot) => 1 - (pointsOf(asCompared(whole.trial(role, slot))) ?? 1)));
  if (!(yield* whole.ask("candidate", slots)) || shortfall("candidate") < TOO_NOISY) return false;
  whole.sample = slots;
  yield* whole.ask("control", failedBy(whole, "candidate"));
  if (strayedIn(whole).length < 2 || !(yield* whole.ask("control", slots))) return false;
  return shortfall("control") >= TOO_NOISY && !showsWorse(whole.inputGaps("for"), whole.study.rules.margin);
}

/** Whether the reruns ended undecided for the control's noise alone. */
export function endedInNoise(whole: Comparison, { verdict, cause }: Decision): boolean {
  const isOpen = verdict === "inconclusive" && ["too-close", "too-few-inputs", "noisy"].includes(cause?.kind ?? "");
  const isClose = meanOf(whole.inputGaps("against")) <= whole.study.rules.margin;
  return isOpen && isClose && strayedIn(whole).length >= 2 && mayRollUp(whole);
}

/** Where the control gave another result than the recording. To repeat a known mistake is no noise. */
function strayedIn(whole: Comparison): Slot[] {
  return whole.sample.filter((slot) => asCompared(whole.trial("control", slot))?.outcome === "fail");
}

/** Each step must hold by `decide`, then all of them together, and the reruns so far must show no break. */
export function* rollUp(
  whole: Comparison,
  options: number,
  decide: (step: Comparison) => Asking<Decision>,
): Asking<Decision> {
  const voided = checkAnswers(whole) ?? checkBrokenControl(whole);
  if (voided) return voided;
  whole.restsOnSteps = true;
  const decisions: Decision[] = [];
  for (const step of whole.steps) {
    const decision = yield* decide(step);
    if (!isPositive(decision.verdict)) return decision;
    decisions.push(decision);
  }
  const together = yield* weighTogether(whole, options);
  if (!isPositive(together.verdict)) return together;
  return (yield* lookForBreaks(whole)) ?? decisions.find(({ verdict }) => verdict === "promising") ?? together;
}

/** Noise may stand in for reruns. A control that crashes, loses answers or is always rejected may not. */
function checkBrokenControl(whole: Comparison): Decision | undefined {
  const control = whole.trials("control");
  const [code, ...more] = control.flatMap((trial) => whole.newBreakOf(trial) ?? []);
  if (code && more.length > 0) return inconclusive({ kind: "control-breaks", code, trials: more.length + 1 });
  const { length } = control.filter(({ unable, differences }) => unable || differences.some(isLostField));
  if (length > control.length * (1 - TOO_NOISY))
    return inconclusive({ kind: "control-breaks", code: "NO_ANSWER", trials: length });
  return checkRejected(whole, rerunsOf(whole));
}

function rerunsOf({ sample }: Comparison): Case[] {
  return inputsOf(sample).map(([slot]) => slot.case);
}

function mayRollUp({ study: { rules, cases, subject }, steps }: Comparison): boolean {
  const covered = steps.map(({ study }) => study.subject.kind === "step" && study.subject.step);
  const isCovered = subject.kind === "workflow" && subject.steps.every((one) => one === "*" || covered.includes(one));
  const others = cases.filter(({ changed }) => !changed);
  return isCovered && steps.length > 0 && !rules.proven && others.length <= (cases.length * rules.margin) / 2;
}

/** Tries every swapped call of some runs, so that the errors of the swaps, and those of a fan-out, add up. */
function* weighTogether(whole: Comparison, options: number): Asking<Decision> {
  const { margin } = whole.study.rules;
  const all = inputsToTry(whole.study).filter(({ changed }) => changed);
  const fewest = fewestInputs(margin, barFor(options));
  let runs: Case[] = [];
  const gaps = (): number[] => runGaps(whole, "against", runs);
  // One swap that was not picked has been proven by its step, which may have many more inputs than there are runs.
  const holds = (): boolean =>
    (whole.steps.length === 1 && options === 1) || showsWithin(gaps(), margin, barFor(options));
  const isSettled = (): boolean => holds() && meanOf(lostCalls(whole, runs)) <= margin;
  for (let end = fewest + 1; runs.length < all.length; end += RUNS_A_ROUND) {
    runs = all.slice(0, end);
    yield* askSteps(whole, runs, "candidate");
    if (!isSettled()) yield* askSteps(whole, runs, "control", (own) => own?.outcome === "fail");
    const isNoisy = whole.steps.some((step) => step.trials("control").some(({ outcome }) => outcome === "fail"));
    if (!isSettled() && isNoisy) yield* askSteps(whole, runs, "control");
    const obstacle = whole.steps.map(({ obstacles }) => obstacles.candidate ?? obstacles.control).find(Boolean);
    if (obstacle && !isSettled()) return inconclusive(obstacle);
    if (isSettled() || showsWorse(gaps(), margin) || showsWorse(lostCalls(whole, runs), margin)) break;
  }
  for (const sums of [gaps(), lostCalls(whole, runs)]) {
    const fault = meanOf(sums) > margin && faultIn(sums, { kind: "errors-add-up", gap: meanOf(sums) });
    if (fault) return fault;
  }
  if (holds()) return { verdict: "comparable" };
  if (gaps().length < fewest && meanOf(gaps()) <= 0)
    return { verdict: "promising", cause: { kind: "too-few-inputs", moreRuns: fewest - gaps().length, capped: false } };
  return inconclusive({ kind: "errors-add-up", gap: meanOf(gaps()) });
}

function* askSteps(
  whole: Comparison,
  runs: Case[],
  role: "candidate" | "control",
  where = (_own: Trial | undefined): boolean => true,
): Asking<void> {
  const calls = runs.flatMap(callsByRun(whole));
  for (const step of whole.steps) {
    const slots = calls.flatMap((one) => (one.step === step ? one.slots : []));
    const counted = new Set(yield* admitted(step, [...new Set(slots.map((slot) => slot.case))]));
    const wanted = slotsOf([...counted], 1).filter((slot) => where(step.trial("candidate", slot)));
    yield* step.ask(role, wanted);
  }
}

/** For each run, how many more of its calls the candidates got wholly wrong than the control did. */
function lostCalls(whole: Comparison, runs: Case[]): number[] {
  const lost = (trial: Trial | undefined): number => Number(trial?.outcome === "fail" && !reproduces(trial));
  return runs.map(callsByRun(whole)).map((calls) => {
    const gaps = calls.flatMap(({ step, slots }) =>
      slots.map((slot) => lost(step.trial("candidate", slot)) - lost(step.trial("control", slot))),
    );
    return clamped(sum(gaps));
  });
}

/** What the steps got wrong is counted already. A run that breaks although they held is what they cannot show. */
function* lookForBreaks(whole: Comparison): Asking<Decision | undefined> {
  const rerun = rerunsOf(whole);
  const losses = lostCalls(whole, rerun);
  const held = rerun.filter((_, at) => (losses[at] ?? 0) <= 0);
  const broken = (yield* brokenReruns(whole, held, 2)).map(({ id }) => id);
  const cause = { kind: "broken-inputs" as const, cases: broken };
  if (broken.length > 0) return { verdict: broken.length > 1 ? "not-comparable" : "inconclusive", cause, broken };
  const missed = strayedIn(whole).slice(0, STALE_LOOK);
  if (missed.length === STALE_LOOK && (yield* isStale(whole, missed)))
    return inconclusive({ kind: "stale-baselines", cases: missed.map((slot) => slot.case.id) });
  const obstacle = whole.obstacles.candidate ?? whole.obstacles.control;
  return obstacle && inconclusive(obstacle);
}

/** Whether, in run after run, the control's second result is more like its first than like the recording. */
function* isStale(whole: Comparison, missed: Slot[]): Asking<boolean> {
  for (const slot of missed.map((one) => ({ ...one, trial: 2 }))) {
    if (!(yield* whole.ask("control", [slot])) || !(yield* whole.ask("self", [slot]))) return false;
    const [itself = 0, recording = 0] = [
      pointsOf(whole.trial("self", slot)),
      pointsOf(asCompared(whole.trial("control", slot))),
    ];
    if (itself - recording <= whole.study.rules.margin) return false;
  }
  return true;
}
