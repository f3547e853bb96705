import { groupBy } from "../data/group-by.js";
import type { Asking, Comparison, Role } from "./comparison.js";
import { type Decision, inconclusive } from "./decision.js";
import type { Slot } from "./study.js";
import { allCases, type Case, slotsOf } from "./study.js";
import { faultIn } from "./suspicion.js";
import { asCompared, reproduces, type Trial } from "./trial.js";

/** A check looks at this many inputs, and tries a miss this many times in all. */
export const CHECKED = { inputs: 5, trials: 3 };
/** The search for cases that call for an outcome ends after so many. */
const MOST_RELEASED = 30;

/**
 * The cases that count. Redaction may blind candidate and control alike, so a case with a redacted request counts only
 * if the control reproduces its reference.
 */
export function* admitted(comparison: Comparison, cases: Case[]): Asking<Case[]> {
  const doubtful = slotsOf(
    cases.filter(({ redacted }) => redacted),
    1,
  );
  yield* comparison.ask("control", doubtful);
  for (const slot of doubtful)
    if (!reproduces(asCompared(comparison.trial("control", slot)))) comparison.setAside.add(slot.case);
  return cases.filter((one) => !comparison.setAside.has(one));
}

/** Rejects a candidate for an outcome that it gives at most this `share` of the time, without waiting for the mean. */
export function* checkMissedOutcomes(comparison: Comparison, share = 0): Asking<Decision | undefined> {
  const cases = new Map(allCases(comparison.study).map((one) => [one.id, one]));
  const trials =
    share > 0 ? comparison.trials("candidate") : comparison.sample.map((slot) => comparison.trial("candidate", slot));
  const seen = trials.flatMap((trial) =>
    trial && trial.outcome !== "error"
      ? (cases.get(trial.case)?.outcomes ?? []).map((outcome) => ({ outcome, trial }))
      : [],
  );
  const owed = seen.filter(({ trial, outcome }) => !isReleased(trial, outcome));
  const missed = [...groupBy(owed, ({ outcome }) => outcome)].filter(
    ([outcome, own]) =>
      own.length > 1 && own.filter(({ trial }) => givesOutcome(trial, outcome)).length <= share * own.length,
  );
  const decision = yield* checkRareOutcomes(comparison, new Set(missed.map(([outcome]) => outcome)));
  return decision?.verdict === "not-comparable" ? decision : undefined;
}

/** A reviewer that always approves agrees with most recorded reviews, so each recorded outcome is tried by itself. */
export function* checkRareOutcomes(comparison: Comparison, only?: Set<string>): Asking<Decision | undefined> {
  const { rules } = comparison.study;
  const pairs = allCases(comparison.study).flatMap((one) =>
    one.outcomes.filter((outcome) => only?.has(outcome) ?? true).map((outcome) => ({ outcome, one })),
  );
  const owing = () =>
    [...groupBy(pairs, ({ outcome }) => outcome)].map(([outcome, own]) => ({
      outcome,
      cases: own
        .map(({ one }) => one)
        .sort((a, b) => Number(a.redacted ?? false) - Number(b.redacted ?? false))
        .slice(0, MOST_RELEASED)
        .filter((one) => !isReleased(comparison.trial("candidate", { case: one, trial: 1 }), outcome))
        .slice(0, CHECKED.inputs),
    }));
  let outcomes: ReturnType<typeof owing> = [];
  const ids = (some: typeof outcomes): string => String(some.flatMap(({ cases }) => cases.map(({ id }) => id)));
  // The next case takes the place of one that turns out not to call for its outcome.
  while (ids(outcomes) !== ids(owing())) {
    outcomes = owing().filter(({ cases }) => cases.length > 0);
    const all = yield* admitted(comparison, [...new Set(outcomes.flatMap((one) => one.cases))]);
    yield* comparison.ask("candidate", slotsOf(all, rules.trials ?? 1));
  }

  let doubt: Decision | undefined;
  for (const { outcome, cases: own } of outcomes) {
    if (isOftenGiven(comparison, outcome)) continue;
    const counted = own.filter((one) => !comparison.setAside.has(one));
    const { given, blamed, unknown } = yield* blame(comparison, counted, (trial) => givesOutcome(trial, outcome));
    const cause = { kind: "rare-outcome" as const, outcome, cases: blamed.map(({ id }) => id) };
    const gaps = blamed.length > given + unknown && (yield* gapsIfNoisy(comparison, counted, outcome));
    if (gaps) {
      const fault = faultIn(gaps, cause, outcomes.length);
      if (fault?.verdict === "not-comparable") return fault;
      doubt ??= fault;
      continue;
    }
    if (blamed.length > Math.max(1, given + unknown)) return { verdict: "not-comparable", cause };
    if (counted.length === 0) doubt ??= inconclusive({ kind: "redacted", outcome });
    else if (blamed.length + unknown > given) doubt ??= inconclusive(unknown > 0 ? whyUnknown(comparison) : cause);
  }
  return doubt;
}

/** A challenge counts only if the control meets it. Those that expect the same are then weighed as a rare outcome is. */
export function* checkChallenges(comparison: Comparison): Asking<Decision | undefined> {
  const { challenges: all } = comparison.study;
  if (!all) return undefined;
  const meets = ({ outcome }: Trial): boolean => outcome === "pass";
  const control = yield* mostlyGives(comparison, "control", all, meets);
  const counted = all.filter((_, at) => control[at] ?? comparison.uncontrolled);
  const own = yield* mostlyGives(comparison, "candidate", counted, meets);
  const [met = [], missed = []] = [true, false].map((is) => counted.filter((_, at) => own[at] === is));
  comparison.challenges = { counted, met };

  const isOpen = own.includes(undefined) || (control.includes(undefined) && !comparison.uncontrolled);
  let doubt = isOpen ? inconclusive(whyUnknown(comparison)) : undefined;
  const kindOf = ({ challenge }: Case): string => `${challenge?.step} ${challenge?.expects}`;
  for (const [kind, blamed] of groupBy(missed, kindOf)) {
    const given = met.filter((one) => kindOf(one) === kind).length;
    const cause = { kind: "challenge" as const, cases: blamed.map(({ id }) => id) };
    if (blamed.length > Math.max(1, given)) return { verdict: "not-comparable", cause };
    if (blamed.length > given) doubt = inconclusive(cause);
  }
  return doubt;
}

/** The steps on which a candidate has met a challenge that no recorded answer would. */
export function challengedSteps({ challenges }: Comparison): string[] {
  return [...new Set(challenges?.met.flatMap(({ challenge }) => (challenge?.isNew ? challenge.step : [])))];
}

/** What voids the answers themselves: two models under one name, or a prompt that the server did not read whole. */
export function checkAnswers(comparison: Comparison): Decision | undefined {
  const own = comparison.trials("candidate");
  const cut = own.find(({ cutPrompt }) => cutPrompt)?.cutPrompt;
  if (cut) return inconclusive({ kind: "cut-prompt", ...cut });
  const answerers = [...own, ...comparison.trials("control")].flatMap(({ answeredBy = [] }) => answeredBy);
  for (const [model, answers] of groupBy(answerers, (one) => one.model)) {
    const ids = [...new Set(answers.map(({ id }) => id))].sort();
    if (ids.length > 1) return inconclusive({ kind: "mixed-models", model, ids });
  }
  return undefined;
}

/** A swap that no rerun reached was never tried. */
export function checkReach(comparison: Comparison): Decision | undefined {
  const { subject } = comparison.study;
  const live = new Set(comparison.trials("candidate").flatMap(({ liveSteps = [] }) => liveSteps));
  const swapped = subject.kind === "workflow" ? subject.steps : [];
  const step = swapped.find((one) => (one === "*" ? live.size === 0 : !live.has(one)));
  return step === undefined ? undefined : inconclusive({ kind: "never-reached", step });
}

/**
 * Of some cases: on how many the candidate gives what is wanted, on which it does not although the control does, and
 * on how many that cannot be told.
 */
function* blame(
  comparison: Comparison,
  cases: Case[],
  gives: (trial: Trial) => boolean,
): Asking<{ given: number; blamed: Case[]; unknown: number }> {
  const own = yield* mostlyGives(comparison, "candidate", cases, gives);
  const missed = cases.filter((_, at) => own[at] === false);
  const control = yield* mostlyGives(comparison, "control", missed, gives);
  const unsure = comparison.uncontrolled ? 0 : control.filter((one) => one === undefined).length;
  return {
    given: own.filter(Boolean).length,
    blamed: missed.filter((_, at) => control[at] ?? comparison.uncontrolled),
    unknown: own.filter((one) => one === undefined).length + unsure,
  };
}

/** For each case, whether one side gives what is wanted: at once or, after a miss, in most of its trials. */
function* mostlyGives(
  comparison: Comparison,
  role: Role,
  cases: Case[],
  gives: (trial: Trial) => boolean,
): Asking<(boolean | undefined)[]> {
  const { trials } = comparison.study.rules;
  const seen = (one: Case, times: number): boolean[] =>
    slotsOf([one], times).flatMap((slot) => {
      const trial = comparison.trial(role, slot);
      return trial && trial.outcome !== "error" ? [gives(trial)] : [];
    });
  yield* comparison.ask(role, slotsOf(cases, 1));
  const missed = cases.filter((one) => seen(one, 1)[0] === false);
  yield* comparison.ask(role, slotsOf(missed, trials ?? CHECKED.trials));
  return cases.map((one) => {
    const tries = seen(one, trials ?? (missed.includes(one) || comparison.study.rules.byHand ? CHECKED.trials : 1));
    return tries.length > 0 ? tries.filter(Boolean).length * 2 > tries.length : undefined;
  });
}

/**
 * Where both sides give an outcome only some of the time, a few misses are chance. So it gives, trial by trial, how much
 * more often the control has the outcome, or nothing if the control is steady or the candidate never has it.
 */
function* gapsIfNoisy(comparison: Comparison, cases: Case[], outcome: string): Asking<number[] | undefined> {
  const slots = slotsOf(cases, comparison.study.rules.trials ?? CHECKED.trials);
  const gives = (role: Role, slot: Slot): boolean | undefined => {
    const trial = comparison.trial(role, slot);
    return trial && trial.outcome !== "error" ? givesOutcome(trial, outcome) : undefined;
  };
  if (!slots.some((slot) => gives("candidate", slot)) || !(yield* comparison.ask("control", slots))) return undefined;
  if (!slots.some((slot) => gives("control", slot) === false)) return undefined;
  yield* comparison.ask("candidate", slots);
  return slots.map((slot) => Number(gives("control", slot) ?? true) - Number(gives("candidate", slot) ?? false));
}

/** A few unlucky cases say little of an outcome that the candidate has given on most of many. */
function isOftenGiven(comparison: Comparison, outcome: string): boolean {
  const trials = comparison.sample
    .flatMap(
      (slot) => (slot.trial === 1 && slot.case.outcomes.includes(outcome) && comparison.trial("candidate", slot)) || [],
    )
    .filter((trial) => !isReleased(trial, outcome));
  return (
    trials.length >= 2 * CHECKED.inputs &&
    trials.filter((one) => givesOutcome(one, outcome)).length > trials.length * (2 / 3)
  );
}

/** Whether a ruling or a known answer shows that a case does not call for its recorded outcome. */
function isReleased(trial: Trial | undefined, outcome: string): boolean {
  const { by, wrongRecording = false } = trial?.review ?? {};
  if (!trial || trial.outcomes?.includes(outcome)) return wrongRecording;
  return wrongRecording || (by !== undefined && trial.outcome === "pass");
}

function givesOutcome(trial: Trial, outcome: string): boolean {
  return trial.outcome === "pass" || !!trial.outcomes?.includes(outcome);
}

function whyUnknown({ obstacles }: Comparison): NonNullable<Decision["cause"]> {
  return obstacles.candidate ?? obstacles.control ?? { kind: "errors" };
}
