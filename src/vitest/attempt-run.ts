import type { HarnessRun, JsonValue, JudgeResult } from "vitest-evals";
import type { Score } from "../scoring/score.js";
import { type Attempt, liveCalls } from "../study/attempt.js";
import type { Lab } from "../study/lab.js";
import { priceOf } from "../study/pricing.js";
import { referenceOf } from "../study/score-attempt.js";
import { harnessRun, publishable } from "./harness-run.js";

const POINTS = { pass: 1, fail: 0, unscored: null, error: null };

/** An attempt as a harness's run. Its artifacts hold the reference, the live rows of the `ReplayReport`, and `more`. */
export function attemptRun<Output extends JsonValue | undefined>(
  lab: Lab,
  attempt: Attempt,
  more: object = {},
): HarnessRun<Output> {
  const { assignment, answer, failure, files, calls, report } = attempt;
  const liveRows = report.calls.filter(({ mode }) => mode !== "served");
  const run = harnessRun<Output>({
    name: assignment.source.baseline.workflow,
    output: answer,
    calls,
    cost: priceOf(lab, calls).cost,
    model: liveCalls(attempt)[0]?.options.model,
    error: failure,
    artifacts: {
      reference: referenceOf(assignment).reference,
      report: { ...report, calls: liveRows },
      diff: files?.diff,
      ...more,
    },
  });
  return publishable(run);
}

/** A score as a judge's result: 1 for a pass, 0 for a fail, and no score for what is neither. */
export function judgeResult({ outcome, reason }: Pick<Score, "outcome" | "reason">, more: object = {}): JudgeResult {
  return publishable({ score: POINTS[outcome], metadata: { rationale: reason, outcome, ...more } });
}
