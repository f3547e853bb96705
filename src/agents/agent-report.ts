import * as z from "zod";
import type { Json } from "../data/json.js";

const text = z.string();
const figure = z.number();
const whole = z.int().nonnegative();
const json = z.custom<Json>((value) => value !== undefined, "Expected a value");
const tally = z.object({ pass: whole, fail: whole, error: whole, unscored: whole, skipped: whole });
const outcome = tally.keyof();
const sum = z.object({ total: figure, mean: figure, runs: whole });

const result = z.object({
  /** From 1. */
  trial: whole,
  outcome,
  /** The case's expectations, and then the suite's judges. */
  expectations: z.array(z.object({ name: text, outcome: outcome.exclude(["skipped"]), detail: text })),
  /** What the run threw or reported. */
  error: text.optional(),
  finalText: text.optional(),
  /** `args` is absent where the backend gave none. */
  toolCalls: z.array(z.object({ name: text, args: json.optional() })),
  transcript: json.optional(),
  /** What the world of a `worldHarness` held. Of a large one, only what changed. */
  world: z.object({ before: json, after: json }).optional(),
  /** Absent is not reported, which is not 0. */
  tokens: figure.optional(),
  /** USD. Absent is unknown, which is not 0. */
  cost: figure.optional(),
  latencyMs: figure.optional(),
});

const agentCase = z.object({
  case: text,
  trials: tally,
  /** Each expectation that did not hold: in how many trials, and what it said the first time. */
  failed: z.array(z.object({ name: text, trials: whole, detail: text })),
  results: z.array(result),
});

const agent = z.object({
  agent: text,
  trials: tally,
  /** The mean of the cases' pass rates, with a 95% interval that counts each case once; `null` if none was scored. */
  accuracy: z.object({ rate: figure, low: figure, high: figure }).nullable(),
  /** The chance that all `k` trials of a case pass; `null` like `accuracy`. */
  passHatK: z.object({ k: whole, value: figure }).nullable(),
  latencyMs: z.object({ mean: figure, p50: figure, p95: figure }).nullable(),
  /** Over the `runs` that reported tokens; `null` when none did. */
  tokens: sum.nullable(),
  /** USD, over the `runs` whose cost is known; `null` or absent when none is. */
  cost: sum.nullish(),
  cases: z.array(agentCase),
});

/** One `describeAgent`, as `report.json` holds it. */
export const agentSuiteReportSchema = z.object({
  name: text,
  /** The eval file, relative to the project. */
  file: text,
  /** Whether a trial that does not pass fails the run. An error always does. */
  gated: z.boolean(),
  /** `usd` is `null` for no limit. It is `shared` with the other suites that have none of their own. */
  budget: z.object({ usd: figure.nullable(), shared: z.boolean() }).optional(),
  cases: z.array(z.object({ name: text, instruction: text })),
  /** The most accurate first. */
  agents: z.array(agent),
});

/** One run of one agent on one case, scored. */
export type AgentTrial = z.infer<typeof result> & { agent: string; case: string; instruction: string };
/** One agent on one case. */
export type AgentCaseReport = z.infer<typeof agentCase>;
/** One agent on every case. */
export type AgentReport = z.infer<typeof agent>;
export type AgentSuiteReport = z.infer<typeof agentSuiteReportSchema>;
