import type { TestContext } from "vitest";
import { getHarnessRunFromError, type HarnessRun, type Judge, type JudgeResult, toJsonValue } from "vitest-evals";
import type { AgentTrial } from "../../agents/agent-report.js";
import { sumUp } from "../../agents/check-expectations.js";
import type { ExpectationResult } from "../../agents/observed.js";
import { errorMessage } from "../../data/errors.js";
import type { ScorerContext } from "../scorers.js";
import { redactTest, secretsOf } from "../secret-keeper.js";
import { credentialsUsed, observedIn } from "./agent-run.js";

/** What scores a trial. */
interface Scoring {
  expectations: Judge<ScorerContext>;
  judges: Judge<ScorerContext>[];
  judgeThreshold: number | null;
}

/** Runs an agent once inside its test, and has every judge score the run, even one that ended in an error. */
export async function runTrial(
  start: () => Promise<HarnessRun>,
  { expectations, judges, judgeThreshold }: Scoring,
  { expect, task }: Pick<TestContext, "expect" | "task">,
): Promise<Omit<AgentTrial, "agent" | "case" | "instruction" | "trial"> & { reason: string }> {
  const started = performance.now();
  let thrown: string | undefined;
  const run = await start().catch((error) => {
    thrown = errorMessage(error);
    return getHarnessRunFromError(error) ?? Promise.reject(error);
  });
  const observed = observedIn(run);
  const { error = thrown, finalText, tokens, latencyMs = performance.now() - started } = observed;
  const secrets = [...secretsOf(run), ...credentialsUsed(observed)];
  task.context.onTestFinished(() => redactTest(task, secrets));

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
    toolCalls: observed.toolCalls.map(({ name, args }) => ({ name, args: toJsonValue(args) })),
    transcript: toJsonValue(observed.transcript),
    tokens,
    latencyMs,
  };
}

function resultOf(name: string, { score, metadata }: JudgeResult, threshold: number | null): ExpectationResult {
  const isScored = typeof score === "number" && !Number.isNaN(score);
  const detail = [isScored ? `scored ${score}` : "gave no score", metadata?.rationale].filter(Boolean).join(": ");
  const outcome = threshold === null || (isScored && score >= threshold) ? "pass" : isScored ? "fail" : "unscored";
  return { name: name || "judge", outcome, detail };
}
