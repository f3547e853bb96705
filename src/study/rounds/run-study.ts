import { NOT_BOUGHT } from "../../model/answers/stored-answers.js";
import type { ReplayCall } from "../../replay/replay-report.js";
import type { Fields } from "../../scoring/fields/field.js";
import { loosen } from "../../scoring/loosening/loosen.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import { type Round, sideOf } from "../../verdict/comparison.js";
import { FIRST_ROUND, firstRound, nextRound, type Standing } from "../../verdict/next-round.js";
import { type Side, type Slot, slotKey, slotsOf, Trials } from "../../verdict/study.js";
import type { Obstacle } from "../../verdict/trial.js";
import { conversationExcerpt } from "../log/conversation-excerpt.js";
import { caseExcerpt } from "../log/excerpts.js";
import { type NeededRound, openRoundBudget } from "../money/round-budget.js";
import type { PlannedStudy, Setup } from "../planning/planned-study.js";
import { bareScore } from "../trials/combine-scores.js";
import { type Means, type Played, playTrial, type Scoring, type TrialRun } from "../trials/run-trial.js";
import type { Work } from "../trials/work.js";

/** How a study ended. */
export interface StudyResult {
  standings: Standing[];
  /** The user's `fields`, with what the control has loosened. */
  fields: Fields | undefined;
  /** By side, the first answers that failed on nothing but what could be loosened. */
  loosenable: Map<string, Sample[]>;
}

const MOST_KEPT = 30;
const SECOND_LOOK = 30;

/** Runs a study round by round, until each of its candidates has a verdict. */
export function runStudy<Run extends TrialRun>(
  setup: Setup,
  planned: PlannedStudy,
  means: Means<Run>,
): Promise<StudyResult> {
  return new StudyRun(setup, planned, means).toEnd();
}

class StudyRun<Run extends TrialRun> {
  readonly #planned: PlannedStudy;
  readonly #means: Means<Run>;
  readonly #purse: ReturnType<typeof openRoundBudget>;
  readonly #trials = new Trials();
  readonly #loosenable = new Map<string, Sample[]>();
  readonly #shown = new Set<string>();
  /** By slot, the calls of the candidate's rerun, which the control of a changed script goes by. */
  readonly #reruns = new Map<string, ReplayCall[]>();
  readonly #scorings = new Map<string | null, Scoring>();
  #fields: Fields | undefined;
  /** The samples of the control that have yet to show what may vary. */
  readonly #looks: Slot[][];

  constructor(setup: Setup, planned: PlannedStudy, means: Means<Run>) {
    this.#planned = planned;
    this.#means = means;
    this.#purse = openRoundBudget(setup, planned, means);
    this.#fields = planned.fields;
    const { cases, rules } = planned.study;
    const first = firstRound(planned.study);
    const second = cases.length > FIRST_ROUND ? [slotsOf(cases.slice(0, SECOND_LOOK), 1)] : [];
    this.#looks = rules.control ? [slotsOf(first, Math.floor(FIRST_ROUND / Math.max(first.length, 1))), ...second] : [];
  }

  async toEnd(): Promise<StudyResult> {
    const { study } = this.#planned;
    for (;;) {
      const standings = study.candidates.map((candidate) => nextRound(study, candidate, this.#trials));
      if (await this.#calibrate(standings)) continue;
      const needed = this.#wantedBy(standings);
      if (needed.length === 0) return { standings, fields: this.#fields, loosenable: this.#loosenable };
      await this.#play(needed);
    }
  }

  /** The rounds that candidates need. Those that share a control ask it for each trial once. */
  #wantedBy(standings: Standing[]): NeededRound[] {
    const asked = new Set<string>();
    return standings.flatMap(({ comparison, ...standing }) => {
      if (!("round" in standing)) return [];
      const { round } = standing;
      const side = sideOf(round.candidate, round.role);
      const isNew = (slot: Slot): boolean =>
        asked.size < asked.add(JSON.stringify([side, slot.case.id, slot.trial])).size;
      const slots = round.slots.filter(isNew);
      const isFirst =
        round.role === "candidate" && this.#trials.of(side).size === 0 && this.#fields === this.#planned.fields;
      const promised = isFirst && !this.#planned.optional && !this.#means.dryRun;
      return slots.length > 0 ? [{ round: { ...round, slots }, comparison, promised }] : [];
    });
  }

  async #play(all: NeededRound[]): Promise<void> {
    const obstacles = await this.#purse.admit(all);
    const rounds = await Promise.all(all.map((needed) => this.#playRound(needed, obstacles.get(needed))));
    for (const [at, { round }] of all.entries()) for (const played of rounds[at] ?? []) this.#takeDown(round, played);
  }

  /** With an obstacle, a trial that is not stored is skipped. */
  #playRound(needed: NeededRound, obstacle: Obstacle | undefined): Promise<Played[]> {
    const { round, promised } = needed;
    const limit = obstacle && (this.#means.dryRun ? "quote" : "stored");
    const scoring = this.#scoringBy(round.candidate.judge);
    const playing = round.slots.map(async (slot): Promise<Played> => {
      const work = this.#workOf(sideOf(round.candidate, round.role), slot);
      const played = await playTrial(this.#planned, this.#means, { work, slot, scoring, limit });
      const { code, case: id, trial } = played.trial;
      const why =
        code === NOT_BOUGHT ? obstacle : code === "BUDGET_EXCEEDED" && !promised && this.#purse.shortfall(needed);
      return why ? { ...played, trial: { case: id, trial, ...bareScore("skipped"), obstacle: why } } : played;
    });
    return Promise.all(playing);
  }

  #takeDown({ candidate, role }: Round, played: Played): void {
    const { slot, trial, receipts, calls, loosenable } = played;
    const { log, room } = this.#means;
    const [side, study] = [sideOf(candidate, role), this.#planned.study.id];
    this.#trials.add(side, trial);
    log({ kind: "trial", study, side, trial });
    log({ kind: "receipts", study, receipts });
    if (trial.outcome === "skipped") return;
    this.#purse.note(side, played);
    if (role === "candidate" && trial.liveSteps) this.#reruns.set(slotKey(slot.case.id, slot.trial), calls);
    const kept = this.#loosenable.get(JSON.stringify(side)) ?? [];
    if (loosenable && kept.length < MOST_KEPT) this.#loosenable.set(JSON.stringify(side), [...kept, loosenable]);
    if (this.#shown.size < this.#shown.add(slot.case.id).size) {
      const texts = caseExcerpt(this.#planned.referenceOf(slot.case), room.case);
      const turns = conversationExcerpt(this.#workOf(side, slot), room.case);
      log({ kind: "case", study, id: slot.case.id, ...texts, ...turns });
    }
  }

  /**
   * Lets the control's first round show what may vary, once the control has failed twice on what could be loosened or
   * has answered that round anyway. If it goes on to answer more inputs whole, they get a second look. Whatever was
   * scored strictly is then scored again, from its stored answer.
   */
  async #calibrate(standings: Standing[]): Promise<boolean> {
    const [slots] = this.#looks;
    if (!slots || this.#loosenable.size === 0) return false;
    const { study, referenceOf } = this.#planned;
    for (const { comparison } of standings) {
      const { candidate } = comparison;
      const side = sideOf(candidate, "control");
      const missing = slots.filter((slot) => !this.#trials.of(side).has(slotKey(slot.case.id, slot.trial)));
      const isDue = slots.length <= FIRST_ROUND && (this.#loosenable.get(JSON.stringify(side))?.length ?? 0) >= 2;
      if (missing.length > 0 && !isDue) continue;
      this.#looks.shift();
      await this.#play([{ round: { candidate, role: "control", slots: missing }, comparison, promised: false }]);
      const answering = slots.map(async (slot): Promise<Sample[]> => {
        const work = this.#workOf(side, slot);
        const { output: answer } = await this.#means.schedule((signal) =>
          this.#means.harness(work, { limit: "quote", signal }),
        );
        return answer === undefined ? [] : [{ ...referenceOf(slot.case), answer }];
      });
      const { loosened, fields } = loosen((await Promise.all(answering)).flat(), this.#fields);
      if (loosened.length === 0) return true;
      this.#means.log({ kind: "loosened", study: study.id, loosened });
      this.#fields = fields;
      this.#scorings.clear();
      this.#loosenable.clear();
      this.#trials.forget((trial) => trial.answer !== undefined && (trial.outcome !== "pass" || !!trial.judgement));
      return true;
    }
    return false;
  }

  #workOf(side: Side, slot: Slot): Work {
    const [own, first] = [slot.trial, 1].map((trial) => this.#reruns.get(slotKey(slot.case.id, trial)));
    return this.#planned.workOf(side, slot, own ?? first);
  }

  #scoringBy(judge: string | null): Scoring {
    const { study, referenceOf } = this.#planned;
    const scoring = this.#scorings.get(judge) ?? {
      judge,
      fields: this.#fields,
      step: firstRound(study).map(referenceOf),
    };
    this.#scorings.set(judge, scoring);
    return scoring;
  }
}
