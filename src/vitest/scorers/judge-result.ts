import type { JudgeResult } from "vitest-evals";
import { pointsOf, type Trial } from "../../verdict/trial.js";
import { publishable } from "../harnesses/harness-run.js";

/** A score as a judge's result: from 0 to 1, and `null` for a trial that neither passed nor failed. */
export function judgeResult(said: Pick<Trial, "outcome" | "reason" | "score">, more: object = {}): JudgeResult {
  return publishable({
    score: pointsOf(said) ?? null,
    metadata: { rationale: said.reason, outcome: said.outcome, ...more },
  });
}
