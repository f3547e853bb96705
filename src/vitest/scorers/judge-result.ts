import type { JudgeResult } from "vitest-evals";
import type { Loosening } from "../../scoring/loosening/loosening.js";
import { type Assessed, bareScore } from "../../study/trials/combine-scores.js";
import { pointsOf, type Trial } from "../../verdict/trial.js";

/** What one of our scorers leaves for the reporter, under a key of its metadata that no other judge has. */
export interface ScorerFacts extends Omit<Assessed, "builtIn"> {
  /** By hand, what it has loosened for this case. */
  loosened?: Loosening[];
}

/** A score as a judge's result: from 0 to 1, and `null` for a trial that neither passed nor failed. */
export function judgeResult(
  score: Pick<Trial, "outcome" | "reason" | "score">,
  facts: ScorerFacts,
  more: object = {},
): JudgeResult {
  const metadata = { rationale: score.reason, outcome: score.outcome, ...more, agentprismEvals: facts };
  return { score: pointsOf(score) ?? null, metadata: metadata as unknown as JudgeResult["metadata"] };
}

/** What a result holds for the reporter, if it is from one of our scorers. */
export function factsOf({ metadata }: JudgeResult): ScorerFacts | undefined {
  return metadata?.agentprismEvals as ScorerFacts | undefined;
}

/** Any judge's result as its part in a trial. Of a judge of the user's, only the score and the rationale count. */
export function assessedBy(result: JudgeResult & { name: string }): Assessed {
  const { name, score, metadata } = result;
  const facts = factsOf(result);
  if (facts?.score || facts?.note !== undefined) return { ...facts, builtIn: true };
  const reason = [`${name} scored ${score}`, metadata?.rationale].filter(Boolean).join(": ");
  const { receipts } = facts ?? {};
  if (typeof score !== "number" || !(score >= 0)) return { receipts, score: bareScore("unscored", reason) };
  if (score >= 1) return { receipts, score: bareScore("pass") };
  return { receipts, score: { ...bareScore("fail", reason), ...(score > 0 && { score }) } };
}
