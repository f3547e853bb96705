import type { Side, Slot } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { ScoredTrial } from "../trials/trial-scorer.js";
import { conversationExcerpt } from "./conversation-excerpt.js";
import { caseExcerpt, otherTasks, type Room, trialExcerpt } from "./excerpts.js";
import type { Log } from "./log.js";

/** Makes the function that logs a trial, and its case the first time. It gives the trial as the report will see it. */
export function trialLog(
  planned: PlannedStudy,
  log: Log,
  room: Room,
): (side: Side, slot: Slot, scored: ScoredTrial) => Trial {
  const study = planned.study.id;
  const shown = new Set<string>();
  const othersOf = otherTasks(planned.study.cases, (one) => planned.referenceOf(one).task);
  return (side, slot, { trial: whole, receipts }) => {
    const trial = trialExcerpt(whole, room.trial);
    log({ kind: "trial", study, side, trial });
    log({ kind: "receipts", study, receipts });
    if (trial.outcome !== "skipped" && !shown.has(slot.case.id)) {
      shown.add(slot.case.id);
      const reference = planned.referenceOf(slot.case);
      const others = othersOf(reference.task);
      const texts = caseExcerpt(reference, others, room.case);
      const turns = conversationExcerpt(planned.workOf(side, slot), others, room.case);
      log({ kind: "case", study, id: slot.case.id, ...texts, ...turns });
    }
    return trial;
  };
}
