import type { Json } from "../data/json.js";
import type { Score } from "../scoring/score.js";

/** How a trial ended. `skipped` means that the verdict was already decided. */
export type Outcome = Score["outcome"] | "skipped";

/** Trials, counted by outcome. */
export type Tally = Record<Outcome, number>;

/** Of a step or a workflow on a candidate. */
export type Verdict = "comparable" | "not-comparable" | "inconclusive";

/** What something takes. `null` is unknown, never zero. */
export interface Price {
  /** USD. */
  cost: number | null;
  tokens: number | null;
  latencyMs: number | null;
}

/** One recorded call, or one whole recorded run, with the answer that trials are held against. */
export interface Case {
  /** Unique within its step. */
  id: string;
  /** The baseline's name: its file's, without the extension. */
  baseline: string;
  label: string;
  /** A digest of the request: cases that share it are one input. */
  input: string;
  /** The prompt, or a run's arguments, cut to a readable length. */
  task: string;
  reference: Json;
  recorded: Price;
}

/** One fresh answer to one case, scored. */
export interface TrialResult extends Omit<Score, "outcome"> {
  /** A `Case.id`. */
  case: string;
  /** From 1. */
  trial: number;
  outcome: Outcome;
  answer?: Json;
  /** What the trial changed in its workspace, as a git patch. */
  diff?: string;
  /** What the answer would take in production. Absent when there was no answer. */
  price?: Price;
}

/** Counts trials by outcome. */
export function tally(results: Iterable<{ outcome: Outcome }>): Tally {
  const counts = { pass: 0, fail: 0, error: 0, unscored: 0, skipped: 0 };
  for (const { outcome } of results) counts[outcome]++;
  return counts;
}
