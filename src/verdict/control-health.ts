import { type Asking, type Comparison, inputsOf, meanOf } from "./comparison.js";
import { type Decision, inconclusive } from "./decision.js";
import { evidenceUnder, fewestInputs, SHOWN } from "./evidence.js";
import { type Case, slotsOf } from "./study.js";
import { asCompared, breakOf, pointsOf, reproduces, type Trial } from "./trial.js";

/** A first look at the control, and a longer one if that leaves a doubt. It is asked again on so many `varied` inputs. */
const LOOKS = [
  { inputs: 30, varied: 16, trials: 2 },
  { inputs: 60, varied: 60, trials: 3 },
];
/** Past this share of inputs that neither side reproduces, the rest say too little of a candidate. */
const MOST_UNREPRODUCED = 1 / 5;
const TRIES = 3;
const ROLES = ["candidate", "control"] as const;

/** The control's failures excuse the candidate's. Where they excuse much, the control is checked itself. */
export function* checkControl(comparison: Comparison): Asking<Decision | undefined> {
  const cases = inputsOf(comparison.sample).map(([slot]) => slot.case);
  const rejected = checkRejected(comparison, cases);
  if (rejected) return rejected;

  // A candidate that gives an earlier model's answers has not been shown to give today's.
  const lent = cases.filter((one) => isLent(comparison, one)).slice(0, LOOKS[0]?.inputs);
  const isHad = lent.length === 0 || (yield* comparison.ask("control", slotsOf(lent, 1)));
  const obstacle = comparison.obstacles.control;
  if (!isHad && obstacle && !comparison.uncontrolled) return inconclusive(obstacle);
  const shortfalls = cases.map((one) => 1 - (scoreOf(controlTrial(comparison, one, 1)) ?? 1));
  if (meanOf(shortfalls) <= comparison.study.rules.margin) return undefined;
  return (yield* checkAgreement(comparison, cases)) ?? (yield* checkNoise(comparison, cases));
}

/** A judge of the user's, or a check of files, that fails both sides on most inputs tells them apart on none. */
export function checkRejected(comparison: Comparison, cases: Case[]): Decision | undefined {
  const rejected = cases.filter((one) =>
    ROLES.every((role) => isRejectedByUser(asCompared(comparison.trial(role, { case: one, trial: 1 })))),
  );
  if (rejected.length * 2 <= cases.length) return undefined;
  return inconclusive({ kind: "control-rejected", cases: rejected.map(({ id }) => id) });
}

/** A healthy control agrees with the recording as often as with itself, since the recording is one of its answers. */
function* checkAgreement(comparison: Comparison, sampled: Case[]): Asking<Decision | undefined> {
  const { margin, byHand } = comparison.study.rules;
  for (const look of LOOKS) {
    let cases = sampled.slice(0, look.inputs);
    let isHad = yield* comparison.ask("control", slotsOf(cases, 1));
    // An answer that is the recorded one agrees with a third just as the recording does.
    const all = cases.filter((one) => {
      const first = controlTrial(comparison, one, 1);
      return first?.outcome === "fail" || (first?.outcome === "pass" && first.judgement);
    });
    const varied = all.slice(0, look.varied);
    if (varied.length < all.length) cases = cases.slice(0, cases.indexOf(all[look.varied] as Case));
    const repeats = slotsOf(varied, look.trials).slice(varied.length);
    isHad &&= (yield* comparison.ask("control", repeats)) && (yield* comparison.ask("self", repeats));
    const obstacle = comparison.obstacles.control;
    if (!isHad && !byHand && obstacle) return inconclusive(obstacle);

    const leanings = cases.map((one) =>
      Array.from({ length: look.trials - 1 }, (_, at) => (varied.includes(one) ? leaning(comparison, one, at + 2) : 0)),
    );
    const values = cases.length < fewestInputs(margin) && look !== LOOKS[0] ? leanings.flat() : leanings.map(meanOf);
    const sign = Math.sign(meanOf(values));
    if (Math.abs(meanOf(values)) <= margin) return undefined;
    const reversed = values.map((value) => -sign * value);
    const mustBeCleared = sign > 0 && look !== LOOKS[0] && cases.some((one) => isLent(comparison, one));
    if (!mustBeCleared && evidenceUnder(reversed, -margin / 2) < SHOWN) continue;
    const ids = cases.filter((_, at) => sign * meanOf(leanings[at] ?? []) > 0).map(({ id }) => id);
    return inconclusive({ kind: sign > 0 ? "stale-baselines" : "control-differs", cases: ids });
  }
  return undefined;
}

/** How much better one of the control's later answers agrees with its first than with the recording. */
function leaning(comparison: Comparison, one: Case, trial: number): number {
  const [first, later] = [controlTrial(comparison, one, 1), controlTrial(comparison, one, trial)];
  // The recorded answers that broke are no cases, so a broken first answer is not like the recording.
  if (first && breakOf(first)) return 0;
  // By hand nothing can be asked, so an answer that is never the recorded one is taken to be always the same.
  if (comparison.study.rules.byHand) return Number(!reproduces(first) && !reproduces(later));
  // A check of the files that fails every time has nothing to do with either answer.
  if ([first, later].every((own) => isRejectedByUser(own) && !own?.ownScore)) return 1;
  const [itself, recording] = [scoreOf(comparison.trial("self", { case: one, trial })), scoreOf(later)];
  return itself === undefined || recording === undefined ? 0 : itself - recording;
}

/** An input that neither side reproduces has a gap of 0, and would have it for any candidate at all. */
function* checkNoise(comparison: Comparison, cases: Case[]): Asking<Decision | undefined> {
  const isMiss = (trial: Trial): boolean => trial.outcome === "fail" && !reproduces(trial);
  const isLost = (trials: (Trial | undefined)[]): boolean =>
    trials.some(Boolean) && trials.every((trial) => !trial || (isMiss(trial) && isMiss(asCompared(trial))));
  const isMany = ({ length }: Case[]): boolean => length > cases.length * MOST_UNREPRODUCED;
  let lost = inputsOf(comparison.sample).flatMap((own) =>
    isLost(own.map((slot) => comparison.trial("candidate", slot))) ? own[0].case : [],
  );
  for (let tries = 1; tries <= TRIES && isMany(lost); tries++) {
    yield* comparison.ask("control", slotsOf(lost, tries));
    lost = lost.filter((one) => isLost(slotsOf([one], tries).map((slot) => comparison.trial("control", slot))));
  }
  return isMany(lost) ? inconclusive({ kind: "noisy", cases: lost.map(({ id }) => id) }) : undefined;
}

/** Whether an answer was failed by a judge of the user's or by the check of its files, and not by our comparison. */
export function isRejectedByUser(trial: Trial | undefined): boolean {
  return trial?.outcome === "fail" && !reproduces(trial) && (!!trial.ownScore || (!trial.fault && !trial.code));
}

/** Whether the recorded answer is of another model than the control's. A changed script is held against each run as it was. */
function isLent({ study: { subject, rules } }: Comparison, { lent = false }: Case): boolean {
  return lent && !rules.byHand && !(subject.kind === "workflow" && subject.script);
}

/** Its health is how like the recording it is, whether that is right or wrong. */
function controlTrial(comparison: Comparison, one: Case, trial: number): Trial | undefined {
  return asCompared(comparison.trial("control", { case: one, trial }));
}

/** By the built-in comparison alone, which is all that holds two of the control's answers against each other. */
function scoreOf(trial: Trial | undefined): number | undefined {
  return trial?.ownScore ?? pointsOf(trial);
}
