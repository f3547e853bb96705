import type { ReplayCall } from "../replay/replay-report.js";
import type { Arm, Observation } from "../verdict/study.js";
import { type Attempt, attemptTrial } from "./attempt.js";
import type { Experiment, Setup } from "./experiment.js";
import type { Lab } from "./lab.js";
import type { Log } from "./log.js";
import { owedBy } from "./owed.js";
import { measure, scoreAttempt } from "./score-attempt.js";
import type { Slot, Trials } from "./waves.js";

/** Makes and scores the trials of one experiment. */
export class Conductor {
  readonly #setup: Setup;
  readonly #experiment: Experiment;
  /** The calls of each of the candidate's reruns. */
  readonly #reruns = new Map<string, ReplayCall[]>();
  /** The control answers once, however many judges score it. */
  readonly #controls = new Map<string, Promise<Attempt>>();
  #obstacle: Promise<string | undefined> | undefined;

  constructor(setup: Setup, experiment: Experiment) {
    this.#setup = setup;
    this.#experiment = experiment;
  }

  /** A candidate's answer to one case. */
  async attempt(arm: Arm, slot: Slot, signal?: AbortSignal): Promise<Attempt> {
    const work = this.#experiment.candidateWork(arm, slot.case);
    const attempt = await attemptTrial(this.#setup.lab, { ...work, role: "candidate", trial: slot.trial }, signal);
    if ("live" in work) this.#reruns.set(keyOf(slot), attempt.report.calls);
    return attempt;
  }

  /** The control's answer to one case. */
  controlAttempt(slot: Slot, signal?: AbortSignal): Promise<Attempt> {
    const key = keyOf(slot);
    const attempt = this.#controls.get(key) ?? this.#attemptControl(this.#setup.lab, slot, signal);
    this.#controls.set(key, attempt);
    return attempt;
  }

  /** Scores an attempt, and takes down what it and its judge cost. */
  async score(
    attempt: Attempt,
    judge: string | null,
    slot: Slot,
    log: Log,
    signal?: AbortSignal,
  ): Promise<Observation> {
    const {
      lab,
      judges,
      options: { rubric, drift },
    } = this.#setup;
    const marking = {
      fields: this.#experiment.fields,
      judge: judges.find(({ model }) => model === judge),
      rubric,
      drift,
    };
    const { receipts, ...score } = await scoreAttempt(lab, attempt, marking, signal);
    log({ kind: "receipts", receipts: [...attempt.receipts, ...receipts] });
    return { case: slot.case.id, ...score, ...measure(lab, attempt) };
  }

  /** Why the control cannot be had, if so. Its first trials decide, so that the answer never changes midway. */
  controlObstacle(): Promise<string | undefined> {
    this.#obstacle ??= this.#findObstacle();
    return this.#obstacle;
  }

  /** Trials that have no test of their own. */
  trials(log: Log, signal?: AbortSignal): Trials {
    const { schedule } = this.#setup;
    const run = (
      answer: (signal: AbortSignal) => Promise<Attempt>,
      judge: string | null,
      slot: Slot,
    ): Promise<Observation> => schedule(async (own) => this.score(await answer(own), judge, slot, log, own), signal);
    return {
      candidate: (arm, slot) => run((own) => this.attempt(arm, slot, own), arm.judge, slot),
      control: async (judge, slots) =>
        (await this.controlObstacle()) ??
        Promise.all(slots.map((slot) => run((own) => this.controlAttempt(slot, own), judge, slot))),
    };
  }

  #attemptControl(lab: Lab, slot: Slot, signal?: AbortSignal): Promise<Attempt> {
    const work = this.#experiment.controlWork(slot.case, this.#reruns.get(keyOf(slot)) ?? []);
    return attemptTrial(lab, { ...work, role: "control", trial: slot.trial }, signal);
  }

  async #findObstacle(): Promise<string | undefined> {
    if (this.#setup.options.control === false) return "control is off";
    const lab = { ...this.#setup.lab, quoting: true };
    let problem: string | undefined;
    for (const of of this.#experiment.design.cases) {
      const attempt = await this.#attemptControl(lab, { case: of, trial: 1 });
      const owed = await owedBy(lab, attempt);
      // A control that was bought before must not vanish for want of a key: what it lacks is an error.
      if (owed.length === 0 && attempt.receipts.length > 0) return undefined;
      problem ??= owed.find((one) => one.problem)?.problem;
    }
    return (
      problem &&
      `the recorded model is out of reach (${problem.replace(/\.$/, "")}). Map it to one in reach with models`
    );
  }
}

function keyOf(slot: Slot): string {
  return `${slot.trial} ${slot.case.id}`;
}
