import type { Receipt } from "../../model/money/receipt.js";
import type { Loosening } from "../../scoring/loosening/loosening.js";
import { pointsOf, type Trial, worstOf } from "../../verdict/trial.js";

/** What a scorer says of a trial. */
export type Said = Omit<Trial, "case" | "trial">;

/** A vitest-evals judge's result, with that judge's name. */
export interface JudgeResult {
  name: string;
  score: number | null;
  metadata?: {
    rationale?: string;
    /** From one of our scorers: its score in full. */
    score?: Said;
    /** It left free text for another scorer. */
    deferred?: boolean;
    /** It only remarks, and does not score. */
    note?: string;
    /** By hand, what it has loosened for this case. */
    loosened?: Loosening[];
    receipts?: Receipt[];
  };
}

/** A trial is as good as the worst that was said of it: by its harness, by one of our scorers or by any other judge. */
export function judgedTrial(unjudged: Trial, results: JudgeResult[]): Trial {
  const scoring = results.filter(({ metadata }) => metadata?.note === undefined);
  const hasJudge = scoring.some(({ metadata }) => metadata?.score?.outcome && !metadata.deferred);
  const counted = scoring.filter(({ metadata }) => !(hasJudge && metadata?.deferred));
  const said = counted.map(saidBy);
  const [first = UNJUDGED, ...others] = said;
  const worst = worstOf(first, ...others, ...(unjudged.outcome === "pass" ? [] : [unjudged]));
  const { outcome, score, reason, cause, code } = worst;
  const ownScore = pointsOf(worstOf<Said>(unjudged, ...said.filter((_, at) => counted[at]?.metadata?.score?.outcome)));
  const ours = said.find((one) => one.judgement ?? one.differences[0] ?? one.findings) ?? worst;
  const notes = [unjudged, ...said].flatMap((one) => one.notes);
  const remarks = results.flatMap(({ metadata }) => metadata?.note || []);
  const trial = {
    ...unjudged,
    ...ours,
    outcome,
    score,
    ...(outcome === "fail" && ownScore !== undefined && ownScore > (score ?? 0) && { ownScore }),
    reason,
    cause,
    code,
    notes: [...new Set([...notes, ...remarks])],
  };
  // Nobody answered a new checkpoint, and a person might have answered otherwise.
  const isDoubtful = unjudged.unanswered && outcome === "fail";
  return isDoubtful ? { ...trial, outcome: "unscored", cause: "new-checkpoint", reason: unjudged.unanswered } : trial;
}

/** What some judges paid for. */
export function receiptsIn(results: JudgeResult[]): Receipt[] {
  return results.flatMap(({ metadata }) => metadata?.receipts ?? []);
}

/** A score that has nothing but its outcome. */
export function bareScore(outcome: Trial["outcome"], reason?: string): Said {
  return { outcome, reason, differences: [], notes: [] };
}

const UNJUDGED = bareScore("unscored", "no scorer judged it. Add comparable() to judges");

function saidBy({ name, score, metadata }: JudgeResult): Said {
  if (metadata?.score?.outcome) return metadata.score;
  const reason = [`${name} scored ${score}`, metadata?.rationale].filter(Boolean).join(": ");
  if (typeof score !== "number" || !(score >= 0)) return bareScore("unscored", reason);
  return score >= 1 ? bareScore("pass") : { ...bareScore("fail", reason), ...(score > 0 && { score }) };
}
