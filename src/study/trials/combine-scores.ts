import type { Receipt } from "../../model/money/receipt.js";
import { pointsOf, type Trial, worstOf } from "../../verdict/trial.js";

/** What a scorer says of a trial. */
export type TrialScore = Omit<Trial, "case" | "trial">;

/** One scorer's part in a trial. */
export interface Assessed {
  /** Absent if it only remarks. */
  score?: TrialScore;
  /** It is one of this package's scorers, and not the user's. */
  builtIn?: boolean;
  /** It left free text for another scorer. */
  deferred?: boolean;
  note?: string;
  receipts?: Receipt[];
}

/** A trial is as good as the worst that was said of it: by its harness, by one of our scorers or by any other judge. */
export function combineScores(unjudged: Trial, all: Assessed[]): Trial {
  const hasJudge = all.some(({ score, builtIn, deferred }) => score && builtIn && !deferred);
  const counted = all.filter(({ deferred }) => !(hasJudge && deferred));
  const scores = counted.flatMap(({ score }) => score ?? []);
  const [first = UNJUDGED, ...others] = scores;
  // A person who has seen the patch vouches for files that nothing has checked.
  const ending = unjudged.outcome === "pass" || scores.some(({ review }) => review?.by === "ruling") ? [] : [unjudged];
  const worst = worstOf(first, ...others, ...ending);
  const { outcome, score, reason, cause, code } = worst;
  const builtIn = counted.flatMap((one) => (one.builtIn && one.score) || []);
  const ownScore = pointsOf(worstOf<TrialScore>(unjudged, ...builtIn));
  const detailed = scores.find((one) => one.judgement ?? one.differences[0] ?? one.findings) ?? worst;
  const notes = [...[unjudged, ...scores].flatMap((one) => one.notes), ...all.flatMap(({ note }) => note || [])];
  const review = scores.find((one) => one.review)?.review;
  const trial = {
    ...unjudged,
    ...detailed,
    outcome,
    score,
    ...(outcome === "fail" && ownScore !== undefined && ownScore > (score ?? 0) && { ownScore }),
    reason,
    cause,
    code,
    notes: [...new Set(notes)],
    ...(review && { review }),
  };
  // Nobody answered a new checkpoint, and a person might have answered otherwise.
  const isDoubtful = unjudged.unanswered && outcome === "fail";
  return isDoubtful ? { ...trial, outcome: "unscored", cause: "new-checkpoint", reason: unjudged.unanswered } : trial;
}

/** A score that has nothing but its outcome. */
export function bareScore(outcome: Trial["outcome"], reason?: string): TrialScore {
  return { outcome, reason, differences: [], notes: [] };
}

const UNJUDGED = bareScore("unscored", "no scorer judged it. Add comparable() to judges");
