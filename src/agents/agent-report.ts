import type { Json } from "../data/json.js";
import type { Score } from "../scoring/score.js";
import type { Outcome, Tally } from "../verdict/trial.js";

/** One run of one agent on one case, scored. */
export interface AgentTrial {
  agent: string;
  case: string;
  instruction: string;
  /** From 1. */
  trial: number;
  outcome: Outcome;
  expectations: { name: string; outcome: Score["outcome"]; detail: string }[];
  /** What the run threw or reported. */
  error?: string;
  finalText?: string;
  /** `args` is absent where the backend gave none. */
  toolCalls: { name: string; args?: Json }[];
  transcript?: Json;
  /** Absent is not reported, which is not 0. */
  tokens?: number;
  latencyMs?: number;
}

/** One agent on one case. */
export interface AgentCaseReport {
  case: string;
  trials: Tally;
  /** Each expectation that did not hold: in how many trials, and what it said the first time. */
  failed: { name: string; trials: number; detail: string }[];
  results: Omit<AgentTrial, "agent" | "case" | "instruction">[];
}

/** One agent on every case. */
export interface AgentReport {
  agent: string;
  trials: Tally;
  /** The mean of the cases' pass rates, with a 95% interval that counts each case once; `null` if none was scored. */
  accuracy: { rate: number; low: number; high: number } | null;
  /** The chance that all `k` trials of a case pass; `null` like `accuracy`. */
  passHatK: { k: number; value: number } | null;
  latencyMs: { mean: number; p50: number; p95: number } | null;
  /** Over the `runs` that reported tokens; `null` when none did. */
  tokens: { total: number; mean: number; runs: number } | null;
  cases: AgentCaseReport[];
}

/** One `describeAgent`. */
export interface AgentSuiteReport {
  name: string;
  /** The eval file, relative to the project. */
  file: string;
  /** Whether a trial that does not pass fails the run. An error always does. */
  gated: boolean;
  cases: { name: string; instruction: string }[];
  /** The most accurate first. */
  agents: AgentReport[];
}
