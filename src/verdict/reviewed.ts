import * as z from "zod";
import { type Comparison, inputsOf, meanOf } from "./comparison.js";
import { upperLimit } from "./evidence.js";
import { isUnruled, pointsOf, type Trial } from "./trial.js";

const count = z.int().nonnegative();

/** What rulings and known answers have said of a candidate, and what they have yet to. */
export const reviewedSchema = z.object({
  /** How many differences, of the candidate and of the control, count as faults for want of a ruling. */
  unruled: count.optional(),
  /** On how many inputs a ruling scored the candidate, and on how many of those it or the recording was wrong. */
  rulings: z.object({ inputs: count, candidateWrong: count, recordedWrong: count }).optional(),
  /** The mean score of each side on the inputs that have a known answer. */
  accuracy: z.object({ inputs: count, candidate: z.number(), recorded: z.number() }).optional(),
  /** Rulings or known answers show the candidate to be right more often than the recorded model. */
  better: z.boolean().optional(),
});

/** Counts a candidate's rulings and known answers. */
export function reviewed(comparison: Comparison): z.infer<typeof reviewedSchema> {
  const inputs = inputsOf(comparison.sample).map((own) =>
    own.flatMap((slot) => comparison.trial("candidate", slot) ?? []),
  );
  const by = (source: "ruling" | "expected"): Trial[][] =>
    inputs.map((own) => own.filter(({ review }) => review?.by === source)).filter(({ length }) => length > 0);
  const scored = (own: Trial[]): number[] => own.flatMap((trial) => pointsOf(trial) ?? []);
  const ruled = by("ruling").filter((own) =>
    own.some(({ review, judgement }) => judgement || review?.compared?.outcome !== "pass"),
  );
  const known = by("expected").filter((own) => scored(own).length > 0 && own[0]?.review?.recorded !== undefined);
  const open = [...comparison.trials("candidate"), ...comparison.trials("control")].filter(isUnruled);
  const isAhead = inputs.flat().some(({ review }) => review?.wrongRecording);
  return {
    unruled: new Set(open.map(({ review }) => review?.difference)).size || undefined,
    rulings: ruled[0] && {
      inputs: ruled.length,
      candidateWrong: ruled.filter((own) => scored(own).includes(0)).length,
      recordedWrong: ruled.filter(([first]) => first?.review?.wrongRecording).length,
    },
    accuracy: known[0] && {
      inputs: known.length,
      candidate: meanOf(known.map((own) => meanOf(scored(own)))),
      recorded: meanOf(known.map(([first]) => first?.review?.recorded ?? 0)),
    },
    better: (isAhead && upperLimit(comparison.inputGaps("against")) < 0) || undefined,
  };
}
