import type { Difference } from "../scoring/score.js";
import { type Asking, type Comparison, meanOf } from "./comparison.js";
import { isRejectedByUser } from "./control-health.js";
import type { Decision } from "./decision.js";
import { type Case, slotsOf } from "./study.js";
import { pointsOf, reproduces, type Trial } from "./trial.js";

/** An input is broken if one side shows a fault so many times in a row, and the other never. */
export const TRIES = 4;
/** So many broken inputs are enough to name. To confirm more would change no verdict. */
export const MOST_NAMED = 16;
/** A whole result has many fields, each of which may come out wrong several times by chance. */
const TRIES_WHOLE = 6;
/** A fault that the control shows in this share of its reruns is the workflow's noise. */
const USUAL = 1 / 3;

/**
 * The cases on which the candidate shows one fault in each of its `tries`, and the control in none. The two are asked in
 * turn, so a slip costs one call of each. `isExcused` has the last word on a fault.
 */
export function* brokenAmong(
  comparison: Comparison,
  cases: Case[],
  { tries = TRIES, control = true, isExcused = (_fault: string): boolean => false } = {},
): Asking<Case[]> {
  let open = cases;
  for (let trial = 1; trial <= (comparison.study.rules.trials ?? tries); trial++) {
    for (const role of control ? (["candidate", "control"] as const) : (["candidate"] as const)) {
      const slots = open.map((one) => ({ case: one, trial }));
      const isHad = yield* comparison.ask(role, slots);
      if (!isHad && (role === "candidate" || !comparison.uncontrolled)) return [];
      open = open.filter((one) => steadyFaults(comparison, one, trial, control).some((fault) => !isExcused(fault)));
    }
  }
  return open;
}

/**
 * The same for whole reruns. They are dear, so they go one by one, and the control's noise on one excuses the others.
 * Where the workflow is noisy, a field that only differs is followed up if it does so in `fewest` of the runs.
 */
export function* brokenReruns(comparison: Comparison, runs: Case[], fewest = 1): Asking<Case[]> {
  const firsts = slotsOf(runs, 1);
  yield* comparison.ask("candidate", firsts);
  const own = firsts.flatMap((slot) => comparison.trial("candidate", slot) ?? []);
  const isUsual = (fault: string): boolean =>
    meanOf(comparison.trials("control").map((trial) => Number(excuses(comparison, trial).includes(fault)))) >= USUAL;
  const isRare = (fault: string): boolean =>
    own.filter((trial) => faultsOf(trial).includes(fault)).length < Math.min(fewest, runs.length) &&
    !own.some((trial) => graveFaultsOf(trial).includes(fault));
  const isExcused = (fault: string): boolean => isUsual(fault) || (isUsual("failed") && isRare(fault));
  const broken: Case[] = [];
  for (const run of runs)
    if (broken.length < 2) broken.push(...(yield* brokenAmong(comparison, [run], { tries: TRIES_WHOLE, isExcused })));
  return broken;
}

/** A new answer that a person accepted may change a run's result, but the script must still get through it. */
export function* brokenAlthoughAccepted(comparison: Comparison, runs: Case[]): Asking<Case[]> {
  const isExcused = (fault: string): boolean =>
    !comparison.trials("candidate").some((trial) => graveFaultsOf(trial).includes(fault));
  const failed = yield* brokenAmong(comparison, runs, { tries: 1, control: false, isExcused });
  const broken = yield* brokenAmong(comparison, failed, { isExcused });
  comparison.forget(runs.filter((run) => !broken.includes(run)));
  return broken;
}

/**
 * No margin for noise excuses a script that fails on the recorded answers and on fresh ones too. If it passes any of
 * those runs, it only wants other answers, as after a change of schema.
 */
export function* brokenScript(comparison: Comparison): Asking<Decision | undefined> {
  const runs = comparison.study.cases.filter((one) => one.broken).slice(0, MOST_NAMED);
  const broken = (yield* brokenAmong(comparison, runs)).map(({ id }) => id);
  const passes = (one: Case): boolean => comparison.trial("candidate", { case: one, trial: 1 })?.outcome === "pass";
  if (broken.length * 2 < Math.max(runs.length, 1) || runs.some(passes)) return undefined;
  return { verdict: "not-comparable", cause: { kind: "broken-script", cases: broken }, broken };
}

function steadyFaults(comparison: Comparison, one: Case, tries: number, control: boolean): string[] {
  const slots = slotsOf([one], tries);
  const scored = slots.map((slot) => comparison.trial("candidate", slot)).filter((own) => pointsOf(own) !== undefined);
  const [first = [], ...later] = scored.map(faultsOf);
  const excused = control ? slots.flatMap((slot) => excuses(comparison, comparison.trial("control", slot))) : [];
  return first.filter((fault) => later.every((faults) => faults.includes(fault)) && !excused.includes(fault));
}

function excuses(comparison: Comparison, control: Trial | undefined): string[] {
  return comparison.newBreakOf(control) ? [] : faultsOf(control);
}

/** All the ways in which a trial failed, so that noise in one field hides no break in another. */
function faultsOf(trial: Trial | undefined): string[] {
  if (trial?.outcome !== "fail") return [];
  const fields = trial.differing ?? trial.differences.map(({ kind, field }) => `${kind} ${field}`);
  const lists = (trial.findings ?? []).flatMap(({ field, recall }) => (recall === 0 ? `lost ${field}` : []));
  return ["failed", ...(reproduces(trial) ? [] : ["unlike"]), ...fields, ...lists, ...graveFaultsOf(trial)];
}

/** A crash, a call with no answer, a failed check and a lost field are never noise. */
function graveFaultsOf(trial: Trial): string[] {
  const lost = trial.differences.filter(isLostField).map(({ kind, field }) => `${kind} ${field}`);
  const others = [trial.code, trial.unable && "unanswered", isRejectedByUser(trial) && "rejected"];
  return [...lost, ...others.flatMap((fault) => fault || [])];
}

/** Whether a field is missing, and not just an item of a list. */
export function isLostField({ kind, field }: Difference): boolean {
  return kind === "missing" && !field.includes("[]");
}
