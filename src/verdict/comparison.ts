import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { evidenceUnder, SHOWN } from "./evidence.js";
import { wilson } from "./statistics.js";
import { type Case, type Side, type Slot, type Study, type StudyCandidate, slotKey, type Trials } from "./study.js";
import { breakOf, isUnruled, type Obstacle, pointsOf, type Trial } from "./trial.js";

/** Who answers. */
export type Role = "candidate" | "control";

/** Whose trials. Those of `self` are the control's later answers, held against its first in place of the recording. */
type TrialsOf = Role | "self";

/** Trials that a verdict needs next. */
export interface Round {
  candidate: StudyCandidate;
  role: Role;
  self?: true;
  slots: Slot[];
}

/** A step of the rule. It yields if it lacks trials, and is then started again from the top once they are there. */
export type Asking<T> = Generator<Round, T>;

/**
 * How to read what is not known. `against` the candidate, its unscored trials fail and the control's pass. `for` it,
 * the reverse. `hopeful` is like `for`, but the control passes where it was not asked.
 */
export type Reading = "against" | "for" | "hopeful";

type Points = (trial: Trial | undefined) => number | undefined;

/**
 * One candidate beside the control. It sees only the trials that it has asked for, so that its verdict does not depend
 * on what was bought for other candidates.
 */
export class Comparison {
  readonly study: Study;
  readonly candidate: StudyCandidate;
  /** The slots that the mean is taken over. Trials that were chosen for their outcome stay out of it. */
  sample: Slot[] = [];
  /** The slots that were tried for their share of the calls or of the cost. Some may be in the sample too. */
  heavy: Slot[] = [];
  /** The challenges that count, since the control meets them, and those of them that the candidate meets. */
  challenges?: { counted: Case[]; met: Case[] };
  /** The evidence that shows the gap to be within the margin. */
  bar = SHOWN;
  /** The cases with a redacted request whose reference the control does not reproduce. */
  readonly setAside = new Set<Case>();
  /** Why each side has trials that were wanted and not bought. */
  readonly obstacles: Partial<Record<Role, Obstacle>> = {};
  /** For a workflow, the same for each step that it changes. */
  readonly steps: Comparison[];
  /** Whether the verdict is drawn from those. */
  restsOnSteps = false;
  readonly #all: Record<TrialsOf, Map<string, Trial>>;
  readonly #asked: Record<TrialsOf, Map<string, Trial>>;

  constructor(study: Study, candidate: StudyCandidate, trials: Trials) {
    this.study = study;
    this.candidate = candidate;
    this.steps = (study.steps ?? []).flatMap((step) =>
      step.candidates.map((one) => new Comparison(step, one, trials.within(step.id))),
    );
    const of = (role: Role, self?: true): Map<string, Trial> => trials.of(sideOf(candidate, role, self));
    this.#all = { candidate: of("candidate"), control: of("control"), self: of("control", true) };
    this.#asked = study.rules.byHand ? this.#all : { candidate: new Map(), control: new Map(), self: new Map() };
  }

  /** Asks for some trials, and tells whether all of them could be had. */
  *ask(asked: TrialsOf, slots: Slot[]): Asking<boolean> {
    const { candidate, study } = this;
    const [role, self] = asked === "self" ? (["control", true] as const) : [asked];
    if (role === "control" && !study.rules.control) return false;
    const found = slots.map((slot) => this.#all[asked].get(slotKey(slot.case.id, slot.trial)));
    const missing = slots.filter((_, at) => !found[at]);
    if (missing.length > 0 && !study.rules.byHand) yield { candidate, role, self, slots: missing };
    for (const trial of found) {
      if (trial?.obstacle) this.obstacles[role] ??= trial.obstacle;
      else if (trial) this.#asked[asked].set(slotKey(trial.case, trial.trial), trial);
    }
    return found.every((trial) => trial && !trial.obstacle);
  }

  /** Takes the candidate's trials on some cases out of what is weighed and reported. */
  forget(cases: Case[]): void {
    for (const [key, trial] of this.#asked.candidate)
      if (cases.some(({ id }) => id === trial.case)) this.#asked.candidate.delete(key);
  }

  /** A trial that was asked for and has run. */
  trial(role: TrialsOf, slot: Slot): Trial | undefined {
    return this.#asked[role].get(slotKey(slot.case.id, slot.trial));
  }

  /** All trials of one side that were asked for and have run. */
  trials(role: Role): Trial[] {
    return [...this.#asked[role].values()];
  }

  /** Whether the control is off or out of reach, and so counts as faultless. */
  get uncontrolled(): boolean {
    const { control, byHand } = this.study.rules;
    return this.#asked.control.size === 0 && (!control || !!byHand || this.obstacles.control?.kind === "out-of-reach");
  }

  /** How a trial of the control broke, if it breaks so more often than recorded calls did. That excuses nothing. */
  newBreakOf(control: Trial | undefined): string | undefined {
    const code = control && breakOf(control);
    const usual = code && this.study.recordedBreaks?.[code];
    if (!usual) return code;
    // Repeats are asked where something failed, so they would overstate the share.
    const all = this.trials("control").filter(({ trial }) => trial === 1);
    const hits = all.filter((trial) => breakOf(trial) === code).length;
    return wilson({ n: all.length, hits }).low > usual ? code : undefined;
  }

  /** The control's score less the candidate's, for each trial of the sample. */
  trialGaps(reading: Reading, slots = this.sample): number[] {
    return this.#weaker(reading, (points) => this.#gaps(reading, slots, points));
  }

  /** The same, averaged over the trials of each input. */
  inputGaps(reading: Reading, slots = this.sample): number[] {
    return this.#weaker(reading, (points) => inputsOf(slots).map((own) => meanOf(this.#gaps(reading, own, points))));
  }

  #gaps(reading: Reading, slots: Slot[], points: Points): number[] {
    const unknown = reading === "against" ? 0 : 1;
    const unasked = reading === "for" && !this.uncontrolled ? 0 : 1;
    return slots.map((slot) => {
      const [own, control] = [this.trial("candidate", slot), this.trial("control", slot) ?? this.#standIn(slot)];
      if (own?.passedOn) return 0;
      const known = this.newBreakOf(control) ? undefined : points(control);
      const repeats = !control || (control.outcome === "pass" && !control.review?.by);
      const ofRecording = repeats && own?.review?.wrongRecording ? (own.review.recorded ?? 0) : 1;
      return Math.min(ofRecording, control ? (known ?? 1 - unknown) : unasked) - (points(own) ?? unknown);
    });
  }

  /**
   * The control's differences excuse the candidate's only while both are taken to be wrong. So each one of the
   * candidate's that a ruling has cleared costs it one such excuse, until that is ruled too.
   */
  #lostExcuses(): Set<Trial | undefined> {
    let cleared = 0;
    for (const slot of this.sample) {
      const { outcome, review } = this.trial("candidate", slot) ?? {};
      if (review?.by !== "expected" && review?.compared && review.compared.outcome !== "pass")
        cleared += Number(outcome === "pass") + Number(review.wrongRecording ?? false);
    }
    const controls = cleared > 0 ? this.sample.map((slot) => this.trial("control", slot)) : [];
    return new Set(controls.filter((one) => isUnruled(one) && one?.outcome === "fail").slice(0, cleared));
  }

  /** A judge that marks both sides down would narrow the gap, so a candidate must hold both with it and without it. */
  #weaker(reading: Reading, gapsBy: (points: Points) => number[]): number[] {
    const lost = reading === "against" ? this.#lostExcuses() : undefined;
    const points: Points = (trial) => (lost?.has(trial) ? 1 : pointsOf(trial));
    const gaps = gapsBy(points);
    if (!this.trials("control").some(({ ownScore }) => ownScore !== undefined)) return gaps;
    const own = gapsBy((trial) => trial?.ownScore ?? points(trial));
    const strength = (of: number[]): number =>
      reading === "against" ? evidenceUnder(of, this.study.rules.margin) : -meanOf(of);
    return strength(own) < strength(gaps) ? own : gaps;
  }

  /** By hand, the control may have run fewer trials than the candidate. Its first then stands for the rest. */
  #standIn(slot: Slot): Trial | undefined {
    return this.study.rules.byHand ? this.trial("control", { ...slot, trial: 1 }) : undefined;
  }
}

/** The side of a study on which a candidate's trials, or those of its control, are kept. */
export function sideOf({ name, judge, logprobs }: StudyCandidate, role: Role, self?: true): Side {
  return role === "candidate" ? { candidate: name, logprobs } : { controlFor: judge, self };
}

/** Some slots, grouped by input. */
export function inputsOf(slots: Slot[]): [Slot, ...Slot[]][] {
  return [...groupBy(slots, (slot) => slot.case.input).values()];
}

/** The mean of some numbers; 0 if there are none. */
export function meanOf(values: number[]): number {
  return sum(values) / (values.length || 1);
}

/** How many distinct inputs the study has, tried or not, less those that were set aside. */
export function usableInputs({ study, setAside }: Comparison): number {
  return new Set(study.cases.map(({ input }) => input)).size - setAside.size;
}
