import { attempts } from "../agents/agent-fold.js";
import type { AgentCaseReport, AgentReport, AgentSuiteReport } from "../agents/agent-report.js";
import { ran, type Tally } from "../verdict/trial.js";
import { count, duration, percent, usd, whole } from "./figures.js";
import { dotted, unsettled } from "./wording.js";

/** One figure of the leaderboard: as it is printed, and as it sorts. */
interface Column {
  heading: string;
  text(agent: AgentReport): string;
  value(agent: AgentReport): number | undefined;
}

/** The leaderboard's columns after the agent's name. */
export const LEADERBOARD: Column[] = [
  {
    heading: "accuracy",
    text: ({ accuracy }) => (accuracy ? rateWithInterval(accuracy) : "unscored"),
    value: ({ accuracy }) => accuracy?.rate,
  },
  { heading: "passed", text: ({ trials }) => agentPassed(trials), value: ({ trials }) => trials.pass },
  {
    heading: "pass^k",
    text: ({ passHatK }) => (passHatK ? `${percent(passHatK.value)} (k=${passHatK.k})` : ""),
    value: ({ passHatK }) => passHatK?.value,
  },
  ...(["mean", "p50", "p95"] as const).map(
    (figure): Column => ({
      heading: figure === "mean" ? "mean latency" : figure,
      text: ({ latencyMs }) => (latencyMs ? duration(latencyMs[figure]) : ""),
      value: ({ latencyMs }) => latencyMs?.[figure],
    }),
  ),
  {
    heading: "tokens",
    text: ({ tokens, trials }) => (tokens ? perRun(tokens, ran(trials), whole) : "not reported"),
    value: ({ tokens }) => tokens?.mean,
  },
  {
    heading: "cost",
    text: ({ cost, trials }) => (cost ? perRun(cost, ran(trials), usd) : "unknown"),
    value: ({ cost }) => cost?.mean,
  },
];

/** `3/4, 2 unscored`, in trials. An agent's error counts against it. */
export function agentPassed(trials: Tally): string {
  const scored = attempts(trials) > 0 && `${whole(trials.pass)}/${whole(attempts(trials))}`;
  return [scored, unsettled({ ...trials, error: 0 })].filter(Boolean).join(", ");
}

/** How many of an agent's failed trials were errors. */
export function agentErrors({ error }: Tally): string {
  return error > 0 ? `${count(error, "error")}, counted as failed` : "";
}

/** The columns that are printed. The short report has only those that need no explaining. */
export function leaderboardOf(verbose: boolean): Column[] {
  return LEADERBOARD.filter(
    ({ heading }) => verbose || ["accuracy", "passed", "mean latency", "cost"].includes(heading),
  );
}

/** What the leaderboard's headings mean. */
export const LEADERBOARD_KEY =
  "Accuracy has its 95% interval. pass^k is the chance that all k trials of a case pass. Half of the runs end within p50, and 95% within p95.";

/** `83% (61%–94%)` */
function rateWithInterval({ rate, low, high }: { rate: number; low: number; high: number }): string {
  return `${percent(rate)} (${percent(low)}–${percent(high)})`;
}

/** `starter · 18 cases · 2 agents` */
export function agentSuiteTitle({ name, cases, agents, gated }: AgentSuiteReport): string {
  return dotted([name, count(cases.length, "case"), count(agents.length, "agent"), !gated && "gate off"]);
}

/** Why a case did not always pass, a line for the first error and for each expectation; empty if it did. */
export function misses({ trials, failed, results }: AgentCaseReport): string[] {
  const error = results.find((result) => result.error !== undefined)?.error;
  const lines = failed.map(({ name, trials: times, detail }) => {
    const often = ran(trials) > 1 ? ` (${whole(times)} of ${whole(ran(trials))})` : "";
    return `${name}${often}${detail && `: ${detail}`}`;
  });
  if (error !== undefined) return [`error: ${error}`, ...lines];
  return lines.length > 0 || trials.pass === ran(trials) ? lines : [unsettled(trials) || "failed"];
}

/** `$0.012 a run, $0.96 in 80 of 100 runs` */
function perRun(known: NonNullable<AgentReport["tokens"]>, runs: number, write: (figure: number) => string): string {
  const some = known.runs < runs ? `${whole(known.runs)} of ` : "";
  return `${write(known.mean)} a run, ${write(known.total)} in ${some}${count(runs, "run")}`;
}
