import type { TestContext } from "vitest";
import { getHarnessRunFromError, type HarnessRun, type Judge, type JudgeResult, toJsonValue } from "vitest-evals";
import type { AgentTrial } from "../../agents/agent-report.js";
import { sumUp } from "../../agents/check-expectations.js";
import type { ExpectationResult, Observed } from "../../agents/observed.js";
import { argumentsOf } from "../../agents/tool-expectations.js";
import { errorMessage } from "../../data/errors.js";
import { secretsOf } from "../harnesses/secret-keeper.js";
import { publishTest } from "../reporting/publish-test.js";
import type { ScorerContext } from "../scorers/scorers.js";
import { credentialsUsed, observedIn } from "./agent-run.js";

/** What scores, prices and reports a trial. */
interface AgentScoring {
  /** Counts the run against the budget, and gives its cost in USD; `null` is unknown. */
  pay(observed: Observed): number | null;
  /** How many characters of the trial's transcript are reported. */
  room: number;
  expectations: Judge<ScorerContext>;
  judges: Judge<ScorerContext>[];
  judgeThreshold: number | null;
}

/** Runs an agent once inside its test, and has every judge score the run, even one that ended in an error. */
export async function runTrial(
  start: () => Promise<HarnessRun>,
  { expectations, judges, judgeThreshold, pay, room }: AgentScoring,
  { expect, task }: Pick<TestContext, "expect" | "task">,
): Promise<Omit<AgentTrial, "agent" | "case" | "instruction" | "trial"> & { reason: string }> {
  const secrets: string[] = [];
  const started = performance.now();
  let thrown: string | undefined;
  const run = await start()
    .catch((error) => {
      thrown = errorMessage(error);
      return getHarnessRunFromError(error) ?? Promise.reject(error);
    })
    // The last hook to be added runs first, which leaves the harness's own only excerpts to search.
    .finally(() => task.context.onTestFinished(() => publishTest(task, secrets, room)));
  const observed = observedIn(run);
  const { error = thrown, finalText, tokens, latencyMs = performance.now() - started } = observed;
  // The judges spend from the same budget, and would wait for what the run holds of it.
  const cost = pay(observed) ?? undefined;
  secrets.push(...secretsOf(run), ...credentialsUsed(observed));

  const assess = async (judge: Judge<ScorerContext>): Promise<JudgeResult> => {
    await expect(run).toSatisfyJudge(judge, { threshold: null });
    return (task.meta as { eval: { scores: JudgeResult[] } }).eval.scores.at(-1) as JudgeResult;
  };
  const { metadata = {} } = await assess(expectations);
  const results = [...(metadata.expectations as unknown as ExpectationResult[])];
  for (const judge of judges) results.push(resultOf(judge.name, await assess(judge), judgeThreshold));
  return {
    ...sumUp(results, error),
    expectations: results,
    error,
    finalText,
    toolCalls: observed.toolCalls.map((call) => ({ name: call.name, args: toJsonValue(argumentsOf(call)) })),
    transcript: toJsonValue(observed.transcript),
    world: observed.worldChange,
    tokens,
    cost,
    latencyMs,
  };
}

function resultOf(name: string, { score, metadata }: JudgeResult, threshold: number | null): ExpectationResult {
  const isScored = typeof score === "number" && !Number.isNaN(score);
  const detail = [isScored ? `scored ${score}` : "gave no score", metadata?.rationale].filter(Boolean).join(": ");
  const outcome = threshold === null || (isScored && score >= threshold) ? "pass" : isScored ? "fail" : "unscored";
  return { name: name || "judge", outcome, detail };
}
