import { canLoosen, loosen } from "../../scoring/loosening/loosen.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import { sideOf } from "../../verdict/comparison.js";
import { FIRST_ROUND, firstRound, type Standing } from "../../verdict/next-round.js";
import { type Side, type Slot, type Study, slotKey, slotsOf, type Trials } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { Log } from "../log/log.js";
import type { NeededRound } from "../money/round-budget.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { TrialScorer } from "../trials/trial-scorer.js";
import type { Schedule } from "../trials/work.js";

/** Learns from the control what may vary in a study's answers. */
export interface Calibration {
  /** The scorer under one judge, by the user's `fields` and what has been loosened so far. */
  scorer(judge: string | null): TrialScorer;
  /** Takes note of a trial, with its whole answer. */
  see(side: Side, slot: Slot, trial: Trial): void;
  /**
   * Lets the control's first round show what may vary, once the control has failed twice on what could be loosened or
   * has answered that round anyway. If it goes on to answer more inputs whole, they get a second look. Whatever was
   * scored strictly is then forgotten, to be scored again from its stored answer. It tells whether it did anything.
   */
  advance(standings: Standing[], runRounds: (needed: NeededRound[]) => Promise<void>): Promise<boolean>;
}

const SECOND_LOOK = 30;

/** Starts from the user's `fields`. */
export function openCalibration(
  planned: PlannedStudy,
  trials: Trials,
  { schedule, log }: { schedule: Schedule; log: Log },
): Calibration {
  const { study, referenceOf } = planned;
  const looks = looksOf(study);
  const scorers = new Map<string | null, TrialScorer>();
  /** By side, how many answers failed on nothing but what could be loosened. */
  const loosenable = new Map<string, number>();
  let { fields } = planned;

  async function loosenBy(side: Side, slots: Slot[]): Promise<void> {
    const answering = slots.map(async (slot): Promise<Sample[]> => {
      const { answer } = await schedule((terms) => planned.answer(side, slot, { ...terms, limit: "quote" }));
      return answer === undefined ? [] : [{ ...referenceOf(slot.case), answer }];
    });
    const found = loosen((await Promise.all(answering)).flat(), fields);
    if (found.loosened.length === 0) return;
    log({ kind: "loosened", study: study.id, loosened: found.loosened });
    fields = found.fields;
    scorers.clear();
    loosenable.clear();
    trials.forget((trial) => trial.answer !== undefined && (trial.outcome !== "pass" || !!trial.judgement));
  }

  return {
    scorer(judge) {
      const scorer = scorers.get(judge) ?? planned.scorer({ judge, fields });
      scorers.set(judge, scorer);
      return scorer;
    },
    see(side, slot, { answer, outcome }) {
      if (answer === undefined || outcome === "pass" || looks.length === 0) return;
      const key = JSON.stringify(side);
      if (canLoosen({ ...referenceOf(slot.case), answer }, fields)) loosenable.set(key, (loosenable.get(key) ?? 0) + 1);
    },
    async advance(standings, runRounds) {
      const [slots] = looks;
      if (!slots || loosenable.size === 0) return false;
      for (const { comparison } of standings) {
        const { candidate } = comparison;
        const side = sideOf(candidate, "control");
        const missing = slots.filter((slot) => !trials.of(side).has(slotKey(slot.case.id, slot.trial)));
        const isDue = slots.length <= FIRST_ROUND && (loosenable.get(JSON.stringify(side)) ?? 0) >= 2;
        if (missing.length > 0 && !isDue) continue;
        looks.shift();
        await runRounds([{ round: { candidate, role: "control", slots: missing }, comparison }]);
        await loosenBy(side, slots);
        return true;
      }
      return false;
    },
  };
}

/** The samples of the control that are to show what may vary. */
function looksOf(study: Study): Slot[][] {
  if (!study.rules.control) return [];
  const first = firstRound(study);
  const second = study.cases.length > FIRST_ROUND ? [slotsOf(study.cases.slice(0, SECOND_LOOK), 1)] : [];
  return [slotsOf(first, Math.floor(FIRST_ROUND / Math.max(first.length, 1))), ...second];
}
