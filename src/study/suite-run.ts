import type { Arm, Design, Observation } from "../verdict/study.js";
import type { Attempt } from "./attempt.js";
import { Conductor } from "./conductor.js";
import { confirmCheapest } from "./confirm.js";
import type { Log } from "./log.js";
import { preflight } from "./preflight.js";
import type { PlannedSuite } from "./suite.js";
import { Progress, type Slot, slotsOf, waveEnds } from "./waves.js";

/** One candidate's trial of one case. */
export interface PlannedTrial {
  design: Design;
  arm: Arm;
  slot: Slot;
}

/** A suite under way. Its caller starts each trial of a wave, and ends the wave before it starts the next. */
export class SuiteRun {
  readonly #suite: PlannedSuite;
  readonly #studies: Map<Design, { progress: Progress; conductor: Conductor }>;
  #checked: Promise<void> | undefined;

  constructor(suite: PlannedSuite) {
    const { setup, experiments } = suite;
    this.#suite = suite;
    this.#studies = new Map(
      experiments.map((one) => [
        one.design,
        { progress: new Progress(one.design, setup), conductor: new Conductor(setup, one) },
      ]),
    );
  }

  /** Checks the plan, once. Rejects if it is refused. */
  check(log: Log): Promise<void> {
    const { setup, experiments, header } = this.#suite;
    this.#checked ??= preflight(setup, experiments, header.dryRun, log);
    return this.#checked;
  }

  /** Whether the plan passes its check. */
  mayBuy(log: Log): Promise<boolean> {
    return this.check(log).then(
      () => true,
      () => false,
    );
  }

  /** The trials of all studies, wave by wave. `through` is a wave's last trial of each case. */
  waves(): { through: number; trials: PlannedTrial[] }[] {
    const studies = [...this.#studies].filter(([, { progress }]) => progress.arms.length > 0);
    const ends = studies.length > 0 ? waveEnds(Math.max(...studies.map(([design]) => design.trialsPerCase))) : [];
    return ends.map((through, wave) => ({
      through,
      trials: studies.flatMap(([design, { progress }]) =>
        progress.arms.flatMap((arm) =>
          slotsOf(design, ends[wave - 1] ?? 0, through).map((slot) => ({ design, arm, slot })),
        ),
      ),
    }));
  }

  /** Makes and scores one trial. One that is already decided has no attempt. */
  async trial(
    { design, arm, slot }: PlannedTrial,
    log: Log,
    signal: AbortSignal,
  ): Promise<{ attempt?: Attempt; result: Observation }> {
    const { progress, conductor } = this.#studies.get(design) as { progress: Progress; conductor: Conductor };
    let attempt: Attempt | undefined;
    const make = async (): Promise<Observation> => {
      attempt = await conductor.attempt(arm, slot, signal);
      return conductor.score(attempt, arm.judge, slot, log, signal);
    };
    const result = await progress.trial(arm, slot, make, log);
    return { attempt, result };
  }

  /** Buys the controls that have become due, and stops hopeless candidates. */
  async endWave(through: number, log: Log, signal: AbortSignal): Promise<void> {
    await Promise.all(
      [...this.#studies].map(([{ trialsPerCase }, { progress, conductor }]) =>
        progress.endWave(Math.min(through, trialsPerCase), conductor.trials(log, signal).control, log),
      ),
    );
  }

  /** Tries the cheapest plan that the steps' verdicts allow. */
  confirm(log: Log, signal: AbortSignal): Promise<void> {
    const studies = [...this.#studies.values()].map(({ progress }) => progress.study);
    return confirmCheapest(this.#suite.setup, studies, log, signal);
  }
}
