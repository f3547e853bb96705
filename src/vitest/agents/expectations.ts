import { type HarnessRun, type Judge, latestAssistantMessageContent, toolCalls, userMessages } from "vitest-evals";
import { checkExpectations } from "../../agents/check-expectations.js";
import type { Expectation, ExpectationContext, ExpectationResult, Observed } from "../../agents/observed.js";
import { canonicalJson, sha256 } from "../../data/json.js";
import type { Score } from "../../scoring/score.js";
import { redactor } from "../../secrets/secrets.js";
import { judgeFor } from "../../study/judges.js";
import { judgeResult } from "../attempt-run.js";
import { type JudgeAccess, type JudgeDesk, judgeDesk } from "../judge-desk.js";
import type { ScorerContext } from "../scorers.js";
import { secretsOf } from "../secret-keeper.js";
import { credentialsUsed, observedBehind } from "./agent-harness.js";

/** How a run met its expectations. */
export interface Checked extends Pick<Score, "outcome" | "reason"> {
  observed: Observed;
  results: ExpectationResult[];
  /** The credentials that the run was given or used. `observed` still holds them. */
  secrets: string[];
}

const SIGNS = { pass: "✓", fail: "✗", unscored: "?" };

/** A vitest-evals judge that passes only if the run had no error and every expectation holds. It reports each by name. */
export function expectations<World = unknown>(
  list: Expectation<World>[],
  options: JudgeAccess = {},
): Judge<ScorerContext> {
  if (!Array.isArray(list) || list.length === 0)
    throw new Error("expectations takes a list of at least one: [expectation.noError()].");
  const desk = judgeDesk(options);
  return {
    name: "expectations",
    async assess(context) {
      const { outcome, reason, results } = await checkRun(list, context, desk);
      return judgeResult({ outcome: outcome === "error" ? "fail" : outcome, reason }, { expectations: results });
    },
  };
}

/** Checks every expectation against a run of any harness. A run with an error is checked too, and cannot pass. */
export async function checkRun<World>(
  list: Expectation<World>[],
  context: Pick<ScorerContext, "run" | "runJudge" | "signal">,
  desk: JudgeDesk,
): Promise<Checked> {
  const observed = observedBehind(context.run) ?? observedIn(context.run);
  const secrets = [...secretsOf(context.run), ...credentialsUsed(observed)];
  const redact = redactor(secrets);
  const ask: ExpectationContext["ask"] = async (request) => {
    const { model } = context.run.usage;
    const judges = desk.judges(context);
    const judge = judges.length > 1 ? judgeFor(judges, model ? [model] : []) : judges[0];
    return desk
      .hear(judge, sha256(request.prompt), { signal: context.signal, secrets })
      .ask?.({ ...request, round: 1, order: "answer-first" });
  };
  const results = await checkExpectations(list, observed as Observed<World>, {
    redact,
    ask: desk.judges(context).length > 0 ? ask : undefined,
  });
  const lines = results.map(
    ({ name, outcome, detail }) => `${SIGNS[outcome]} ${name}${outcome === "pass" ? "" : `: ${detail}`}`,
  );
  const failed = observed.error === undefined ? [] : [`✗ the run ended in an error: ${observed.error}`];
  const worst = (["fail", "unscored"] as const).find((outcome) => results.some((result) => result.outcome === outcome));
  return {
    observed,
    secrets,
    results: redact(results),
    outcome: failed.length > 0 ? "error" : (worst ?? "pass"),
    reason: redact([...failed, ...lines].join("\n")),
  };
}

function observedIn({ session, output, usage, timings, errors }: HarnessRun): Observed {
  const textOf = (value: unknown): string | undefined =>
    typeof value === "string" || value === undefined ? value : canonicalJson(value);
  const { inputTokens, outputTokens, totalTokens } = usage;
  return {
    instruction: textOf(userMessages(session)[0]?.content),
    toolCalls: toolCalls(session).map(({ name, arguments: args }) => ({ name, args })),
    finalText: textOf(output === undefined ? latestAssistantMessageContent(session) : output),
    tokens:
      totalTokens ?? (inputTokens === undefined || outputTokens === undefined ? undefined : inputTokens + outputTokens),
    latencyMs: timings?.totalMs,
    transcript: session.events,
    error: errors[0] && textOf(errors[0].message ?? errors[0]),
  };
}
