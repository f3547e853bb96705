import { offerDifference } from "../../rulings/differences.js";
import type { SuiteContext } from "../context.js";
import { bareScore, type TrialScore } from "./combine-scores.js";
import { type CaseAnswer, differenceOf } from "./difference.js";

/** Compares an answer with the recording. If it `isSettled` already, no judgement may be bought for that. */
export type Compare = (isSettled: boolean) => Promise<TrialScore>;

/** Scores an answer by its ruling, or else as the recording that it repeats. Any other difference is left for review. */
export async function ruledScore(
  { root, rulingOf, limit }: Pick<SuiteContext, "root" | "rulingOf" | "limit">,
  answered: CaseAnswer,
  compare: Compare,
): Promise<TrialScore> {
  const difference = differenceOf(answered);
  const isRight = answered.answer === undefined ? undefined : rulingOf(difference.request, difference.fresh);
  const wrongRecording = rulingOf(difference.request, difference.recorded) === false || undefined;
  const compared = await compare(isRight !== undefined);
  if (answered.answer === undefined || !isOpinion(compared))
    return wrongRecording ? { ...compared, review: { wrongRecording } } : compared;
  const differs = compared.outcome !== "pass" || compared.judgement !== undefined;
  // One that has a ruling is left too, so that the ruling can be changed.
  const id = differs && limit !== "quote" ? offerDifference(root, difference) : undefined;
  if (isRight !== undefined) {
    const ruled = isRight ? bareScore("pass") : bareScore("fail", "it was ruled wrong");
    const differences = compared.differences;
    return overruled(
      compared,
      { ...compared, ...ruled, score: undefined, differences },
      { by: "ruling", wrongRecording },
    );
  }
  if (!wrongRecording) return id ? { ...compared, review: { difference: id } } : compared;
  const reason = compared.reason ?? "it repeats a recorded answer that was ruled wrong";
  return overruled(
    compared,
    { ...compared, outcome: "fail", score: undefined, reason },
    { difference: id, wrongRecording },
  );
}

/** Whether a score says only how like the recording an answer is. Nothing overrules a broken answer, or a failed check. */
export function isOpinion({ outcome, fault, cause }: TrialScore): boolean {
  if (outcome === "fail") return fault === "fields" || fault === "judged" || fault === "findings";
  return outcome === "pass" || (outcome === "unscored" && cause !== undefined && cause !== "new-checkpoint");
}

/** A score that takes the place of the comparison with the recording, and keeps what that had found. */
export function overruled(compared: TrialScore, score: TrialScore, review: TrialScore["review"]): TrialScore {
  const { outcome, fault, notes } = compared;
  return {
    ...score,
    notes,
    cause: score.outcome === "unscored" ? score.cause : undefined,
    fault: score.outcome === "fail" ? score.fault : undefined,
    review: { ...review, compared: { outcome, score: compared.score, fault } },
  };
}
