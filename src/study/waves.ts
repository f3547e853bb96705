import { standing } from "../verdict/assess.js";
import { canStop } from "../verdict/rule.js";
import { type Arm, type Control, type Design, type Observation, openStudy, type Study } from "../verdict/study.js";
import type { Case } from "../verdict/trial.js";
import { addEvidence, type Entry, type Log } from "./log.js";

/** One trial of one case. */
export interface Slot {
  case: Case;
  /** From 1. */
  trial: number;
}

/** How a study's trials are made. */
export interface Trials {
  candidate(arm: Arm, slot: Slot): Promise<Observation>;
  /** The control's results in `slots`, or why it is off or out of reach. */
  control(judge: string | null, slots: Slot[]): Promise<Observation[] | string>;
}

/** The settings that decide what is run. */
export interface Rules {
  margin: number;
  earlyStop: boolean;
}

/** Trials per case: 5, raised so that a study gets at least 30. */
export function defaultTrials(cases: number): number {
  return Math.max(5, Math.ceil(30 / Math.max(cases, 1)));
}

/** The last trial of each wave: 1, 3, 7… up to `trials`. */
export function waveEnds(trials: number): number[] {
  const ends = [];
  for (let end = 1; end < trials; end = end * 2 + 1) ends.push(end);
  return [...ends, trials];
}

/** Every case's trials after `after`, up to and including `through`. */
export function slotsOf({ cases, trialsPerCase }: Design, after: number, through: number): Slot[] {
  const length = Math.max(Math.min(through, trialsPerCase) - after, 0);
  return Array.from({ length }, (_, index) => cases.map((one) => ({ case: one, trial: after + index + 1 }))).flat();
}

/** A study under way. It decides only between waves, so what is bought and skipped never depends on timing. */
export class Progress {
  readonly study: Study;
  readonly #rules: Rules;
  readonly #stopped = new Set<Arm>();

  constructor(design: Design, rules: Rules) {
    this.study = openStudy(design);
    this.#rules = rules;
  }

  /** The arms that get trials. */
  get arms(): Arm[] {
    return this.study.arms.filter((arm) => !arm.blocked);
  }

  /** Makes one trial with `run`, unless its arm is already decided, and takes the result down. */
  async trial(arm: Arm, slot: Slot, run: () => Promise<Observation>, log: Log): Promise<Observation> {
    const result: Observation = this.#stopped.has(arm)
      ? { case: slot.case.id, trial: slot.trial, outcome: "skipped", differences: [], notes: [] }
      : await run();
    this.#add({ kind: "trial", study: this.study.id, arm: arm.name, result }, log);
    return result;
  }

  /** Ends the wave of trial `through`: buys the control where it has become due, and stops hopeless arms. */
  async endWave(through: number, control: Trials["control"], log: Log): Promise<void> {
    for (const arm of this.arms.filter((one) => !this.#stopped.has(one))) {
      if (standing(this.study, arm, this.#rules.margin).controlDue) {
        await this.extendControl(arm.judge, through, control, log);
      }
      const evidence = standing(this.study, arm, this.#rules.margin);
      const weighed = evidence.control !== null || evidence.uncontrolled !== undefined;
      if (this.#rules.earlyStop && weighed && canStop(evidence)) this.#stopped.add(arm);
    }
  }

  /** Brings one judge's control up to trial `through`. */
  async extendControl(judge: string | null, through: number, control: Trials["control"], log: Log): Promise<void> {
    const known = this.study.controls.get(judge) ?? { through: 0 };
    if (!("through" in known) || known.through >= through) return;
    const results = await control(judge, slotsOf(this.study, known.through, through));
    const added: Control = typeof results === "string" ? { unavailable: results } : { results, through };
    this.#add({ kind: "control", study: this.study.id, judge, control: added }, log);
  }

  #add(entry: Extract<Entry, { study: string }>, log: Log): void {
    addEvidence(this.study, entry);
    log(entry);
  }
}

/** Runs a whole study, wave by wave. */
export async function runStudy(design: Design, rules: Rules, trials: Trials, log: Log): Promise<Progress> {
  const progress = new Progress(design, rules);
  let after = 0;
  for (const through of waveEnds(design.trialsPerCase)) {
    const slots = slotsOf(design, after, through);
    await Promise.all(
      progress.arms.flatMap((arm) =>
        slots.map((slot) => progress.trial(arm, slot, () => trials.candidate(arm, slot), log)),
      ),
    );
    await progress.endWave(through, trials.control, log);
    after = through;
  }
  return progress;
}
