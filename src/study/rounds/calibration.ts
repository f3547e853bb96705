import type { Fields } from "../../scoring/fields/field.js";
import { canLoosen, loosen } from "../../scoring/loosening/loosen.js";
import { type Loosening, latest, toFields } from "../../scoring/loosening/loosening.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import { type Comparison, sideOf } from "../../verdict/comparison.js";
import { firstRound } from "../../verdict/next-round.js";
import { FIRST_ROUND, type Side, type Slot, type Study, slotKey, slotsOf, type Trials } from "../../verdict/study.js";
import { asCompared, type Trial } from "../../verdict/trial.js";
import type { Log } from "../log/log.js";
import type { NeededRound } from "../money/round-budget.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { TrialScorer } from "../trials/trial-scorer.js";
import type { Schedule } from "../trials/work.js";

/** Learns from the control what may vary in a study's answers. */
export interface Calibration {
  /** The user's `fields`, and what has been loosened so far. */
  fields(): Fields | undefined;
  /** The scorer under one judge, by those fields. */
  scorer(judge: string | null): TrialScorer;
  /** Takes note of a trial, with its whole answer. */
  see(side: Side, slot: Slot, trial: Trial): void;
  /**
   * Lets the control's first round show what may vary, once the control has failed twice on what could be loosened or
   * has answered that round anyway. If it goes on to answer more inputs whole, they get a second look. A tolerance that
   * the control itself breaks is fitted again, to all its answers. After any change the trials are forgotten, to be
   * scored again from their stored answers. It tells whether it did anything.
   */
  advance(comparisons: Comparison[], runRounds: (needed: NeededRound[]) => Promise<void>): Promise<boolean>;
}

const SECOND_LOOK = 30;
const MOST_REFITS = 3;

/** Starts from the user's `fields`. */
export function openCalibration(
  planned: PlannedStudy,
  trials: Trials,
  { schedule, log }: { schedule: Schedule; log: Log },
): Calibration {
  const { study, sampleOf } = planned;
  const looks = looksOf(study);
  const scorers = new Map<string | null, TrialScorer>();
  /** By side, how many answers failed on nothing but what could be loosened. */
  const loosenable = new Map<string, number>();
  /** The slots that the control has answered, by `slotKey`. */
  const answered = new Map<string, Slot>();
  let loosened: Loosening[] = [];
  let { fields } = planned;
  /** A control that has broken a tolerance with an answer that was not yet known. */
  let strayed: Side | undefined;
  let refits = 0;

  /** Loosens what these answers show to vary, beside what is `kept`. */
  async function loosenBy(side: Side, slots: Slot[], kept: Loosening[]): Promise<Loosening[]> {
    const answering = slots.map(async (slot): Promise<Sample[]> => {
      const { answer } = await schedule((terms) => planned.answer(side, slot, { ...terms, limit: "quote", fields }));
      return answer === undefined ? [] : [sampleOf(slot.case, answer)];
    });
    return loosen((await Promise.all(answering)).flat(), toFields(kept, planned.fields)).loosened;
  }

  function apply(found: Loosening[]): void {
    if (found.length === 0) return;
    log({ kind: "loosened", study: study.id, loosened: found });
    loosened = latest([...loosened, ...found]);
    fields = toFields(loosened, planned.fields);
    scorers.clear();
    loosenable.clear();
    trials.forget((trial) => trial.answer !== undefined);
  }

  return {
    fields: () => fields,
    scorer(judge) {
      const scorer = scorers.get(judge) ?? planned.scorer({ judge, fields });
      scorers.set(judge, scorer);
      return scorer;
    },
    see(side, slot, trial) {
      const { answer, outcome, differences, review } = asCompared(trial);
      // Where the answer is known, what varies is a mistake.
      if (answer === undefined || review?.by === "expected") return;
      if ("controlFor" in side && !answered.has(slotKey(slot.case.id, slot.trial))) {
        answered.set(slotKey(slot.case.id, slot.trial), slot);
        if (loosened.some(({ field, noise }) => noise && differences.some((one) => one.field === field)))
          strayed = side;
      }
      if (outcome === "pass" || looks.length === 0) return;
      const key = JSON.stringify(side);
      if (canLoosen(sampleOf(slot.case, answer), fields)) loosenable.set(key, (loosenable.get(key) ?? 0) + 1);
    },
    async advance(comparisons, runRounds) {
      if (strayed && refits < MOST_REFITS) {
        const found = await loosenBy(
          strayed,
          [...answered.values()],
          loosened.filter(({ noise }) => !noise),
        );
        apply(found.filter(({ field }) => loosened.some((one) => one.field === field)));
        strayed = undefined;
        refits++;
        return true;
      }
      const [slots] = looks;
      if (!slots || loosenable.size === 0) return false;
      for (const comparison of comparisons) {
        const { candidate } = comparison;
        const side = sideOf(candidate, "control");
        const missing = slots.filter((slot) => !trials.of(side).has(slotKey(slot.case.id, slot.trial)));
        const isDue = slots.length <= FIRST_ROUND && (loosenable.get(JSON.stringify(side)) ?? 0) >= 2;
        if (missing.length > 0 && !isDue) continue;
        looks.shift();
        await runRounds([{ round: { candidate, role: "control", slots: missing }, comparison }]);
        const found = await loosenBy(side, slots, loosened);
        apply(found);
        // The control can now reach later turns of its conversations, which may vary too.
        if (found.length > 0 && slots.some((slot) => planned.turnsOf(slot.case).length > 1)) looks.unshift(slots);
        return true;
      }
      return false;
    },
  };
}

/** The samples of the control that are to show what may vary. */
function looksOf(study: Study): Slot[][] {
  const isGuardedAtSteps =
    study.subject.kind === "workflow" && study.subject.guard && study.cases.every((one) => one.changed);
  if (!study.rules.control || isGuardedAtSteps) return [];
  const first = firstRound(study);
  const second = study.cases.length > FIRST_ROUND ? [slotsOf(study.cases.slice(0, SECOND_LOOK), 1)] : [];
  return [slotsOf(first, Math.floor(FIRST_ROUND / Math.max(first.length, 1))), ...second];
}
