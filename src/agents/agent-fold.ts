import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { meanPassHatK, wilson } from "../verdict/statistics.js";
import { type Tally, tally } from "../verdict/trial.js";
import type { AgentCaseReport, AgentReport, AgentSuiteReport, AgentTrial } from "./agent-report.js";

/** Sums up the trials of one agent suite. Cases, and agents of equal accuracy, keep their order of first appearance. */
export function foldAgentSuite(suite: {
  name: string;
  file: string;
  gated: boolean;
  budget?: AgentSuiteReport["budget"];
  trials: AgentTrial[];
}): AgentSuiteReport {
  const { name, file, gated, budget, trials } = suite;
  const cases = [...groupBy(trials, (trial) => trial.case)].map(([name, [{ instruction }]]) => ({ name, instruction }));
  const agents = [...groupBy(trials, (trial) => trial.agent)].map(([agent, own]) => foldAgent(agent, own));
  return {
    name,
    file,
    gated,
    budget,
    cases,
    agents: agents.sort((a, b) => (b.accuracy?.rate ?? -1) - (a.accuracy?.rate ?? -1)),
  };
}

/** How many trials count toward accuracy. A run that threw counts against its agent; a judge's silence does not. */
export function attempts(trials: Tally): number {
  return trials.pass + trials.fail + trials.error;
}

function foldAgent(agent: string, trials: AgentTrial[]): AgentReport {
  const cases = [...groupBy(trials, (trial) => trial.case)].map(([name, own]) => foldCase(name, own));
  const scored = cases.map((one) => one.trials).filter((counts) => attempts(counts) > 0);
  const times = trials.flatMap(({ latencyMs }) => latencyMs ?? []).sort((a, b) => a - b);
  return {
    agent,
    trials: tally(trials),
    accuracy: scored.length > 0 ? accuracy(scored) : null,
    passHatK: meanPassHatK(scored.map((counts) => ({ n: attempts(counts), hits: counts.pass }))),
    latencyMs:
      times.length > 0 ? { mean: sum(times) / times.length, p50: rank(times, 50), p95: rank(times, 95) } : null,
    tokens: totalOf(trials.flatMap(({ tokens }) => tokens ?? [])),
    cost: totalOf(trials.flatMap(({ cost }) => cost ?? [])),
    cases,
  };
}

function foldCase(name: string, trials: AgentTrial[]): AgentCaseReport {
  const results = trials
    .map(({ agent: _agent, case: _case, instruction: _instruction, ...result }) => result)
    .sort((a, b) => a.trial - b.trial);
  const misses = results.flatMap(({ trial, expectations }) =>
    expectations.filter(({ outcome }) => outcome !== "pass").map((miss) => ({ ...miss, trial })),
  );
  const failed = [...groupBy(misses, (miss) => miss.name)].map(([name, all]) => ({
    name,
    trials: new Set(all.map((miss) => miss.trial)).size,
    detail: all[0].detail,
  }));
  return { case: name, trials: tally(trials), failed, results };
}

/**
 * Trials of one case are not independent, so each case is one observation, worth its pass rate. A rate varies no more
 * than a coin of the same mean, so the interval errs on the wide side however alike the trials are.
 */
function accuracy(cases: Tally[]): AgentReport["accuracy"] {
  return wilson({ n: cases.length, hits: sum(cases.map((counts) => counts.pass / attempts(counts))) });
}

/** The nearest-rank percentile, which is always a figure that was measured. */
function rank(sorted: number[], percentile: number): number {
  return sorted[Math.ceil((percentile * sorted.length) / 100) - 1] ?? 0;
}

function totalOf(known: number[]): AgentReport["tokens"] {
  return known.length > 0 ? { total: sum(known), mean: sum(known) / known.length, runs: known.length } : null;
}
