import type { TestCase } from "vitest/node";
import type { HarnessRun, JudgeResult } from "vitest-evals";
import type { Receipt } from "../model/receipt.js";
import type { Score } from "../scoring/score.js";
import type { Observation } from "../verdict/study.js";
import type { HandTrial } from "./hand-trial.js";

/** What our scorers put in a judge's metadata. */
interface ScorerMetadata {
  score?: Score;
  /** Its free text was left for a judge. */
  deferred?: boolean;
  receipts?: Receipt[];
}

/** A trial of a suite made by hand, with its result. */
export type Scored = HandTrial & { result: Observation };

const AVERAGED =
  "fieldScorer gives free text no score, which vitest-evals counts as 0. Use comparable(), or judgeThreshold: null";
const WORST_FIRST = ["fail", "error", "unscored", "pass"];

/** The trial that a test ran on `substitutionHarness`, if it ran one. */
export function handTrialOf(test: TestCase): HandTrial | undefined {
  const { harness } = metaOf(test);
  return harness?.name === "substitution" ? (harness.run.artifacts?.trial as HandTrial | undefined) : undefined;
}

/** A trial is as good as the worst that was said of it: by its attempt, by any scorer, or by its test. */
export function scoredTrial(test: TestCase): Scored[] {
  const trial = handTrialOf(test);
  if (!trial) return [];
  const bare = (outcome: Observation["outcome"], reason?: string): Score =>
    ({ outcome, reason, differences: [], notes: [] }) as Score;
  const said = (metaOf(test).eval?.scores ?? []).map(({ name, score, metadata }) => ({
    name,
    points: score,
    ...(metadata as ScorerMetadata),
    isNote: metadata?.note !== undefined,
    note: metadata?.note,
  }));
  const ours = said.flatMap(({ score, deferred }) =>
    score && !(deferred && said.some((other) => other.score && !other.deferred)) ? [score] : [],
  );
  const others = said
    .filter(({ score, isNote }) => !score && !isNote)
    .map(({ name, points }) =>
      bare(points === null ? "unscored" : points >= 1 ? "pass" : "fail", `${name} scored ${points}`),
    );
  const scores = [...ours, ...others, ...(trial.ending ? [bare(trial.ending.outcome, trial.ending.reason)] : [])];
  if (scores.length === 0) scores.push(bare("unscored", "no scorer judged it. Add comparable() to judges"));
  const { state, errors = [] } = test.result();
  if (worst(scores).outcome === "pass" && (state === "failed" || test.diagnostic()?.flaky)) {
    const wasAveraged = metaOf(test).eval?.thresholdFailed && said.some(({ deferred }) => deferred);
    scores.push(wasAveraged ? bare("unscored", AVERAGED) : bare("fail", `its test failed: ${errors[0]?.message}`));
  }
  const score = worst(scores);
  const notes = [...score.notes, ...said.flatMap(({ note }) => (typeof note === "string" && note ? [note] : []))];
  const receipts = [...trial.receipts, ...said.flatMap((one) => one.receipts ?? [])];
  return [{ ...trial, receipts, result: { case: trial.case.id, ...score, notes, ...trial.measured } }];
}

/** Whether a test failed before its run ended, or was left out by a filter. It may have been any candidate's trial. */
export function isLost(test: TestCase): boolean {
  if (metaOf(test).harness) return false;
  const { state } = test.result();
  return (
    state === "failed" ||
    state === "pending" ||
    (state === "skipped" && test.project.globalConfig.testNamePattern !== undefined)
  );
}

/** The score with the worst outcome. */
export function worst<T extends { outcome: string }>(scores: T[]): T {
  return scores.toSorted((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome))[0] as T;
}

/** What vitest-evals keeps in a test's `meta`. */
function metaOf(test: TestCase): {
  harness?: { name: string; run: HarnessRun };
  eval?: { scores: (JudgeResult & { name: string })[]; thresholdFailed: boolean };
} {
  return test.meta() as object;
}
