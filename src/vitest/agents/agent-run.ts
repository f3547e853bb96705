import { latestAssistantMessageContent, toolCalls, userMessages } from "vitest-evals";
import { type HarnessRun, type TranscriptEvent, toJsonValue } from "vitest-evals/harness";
import type { Observed } from "../../agents/observed.js";
import { canonicalJson, isRecord, type JsonObject } from "../../data/json.js";
import { credentialsIn } from "../../secrets/credentials.js";

/** The artifact that holds what an agent did, world and all. Reporters copy no key that is a symbol. */
export const OBSERVED = Symbol.for("agentprism-evals.observed");

/** What an agent did, in vitest-evals' terms. */
export function runOf(observed: Observed): HarnessRun<string | undefined> {
  const { instruction, toolCalls, finalText, tokens, latencyMs, transcript, error } = observed;
  const events: TranscriptEvent[] = [
    { type: "message", role: "user", content: instruction },
    ...toolCalls.map(
      ({ name, args }, at): TranscriptEvent => ({
        type: "tool_call",
        id: `${at}`,
        name,
        arguments: isRecord(args) ? (toJsonValue(args) as JsonObject) : undefined,
      }),
    ),
    ...(finalText === undefined ? [] : [{ type: "message" as const, role: "assistant" as const, content: finalText }]),
  ];
  return {
    output: finalText,
    session: { events },
    usage: { totalTokens: tokens, toolCalls: toolCalls.length },
    timings: { totalMs: latencyMs },
    errors: error === undefined ? [] : [{ message: error }],
    artifacts: { transcript: toJsonValue(transcript) ?? null },
  };
}

/** What an agent did in a run of any harness. */
export function observedIn({ session, output, usage, timings, errors, artifacts = {} }: HarnessRun): Observed {
  if (OBSERVED in artifacts) return artifacts[OBSERVED] as Observed;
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

/** The world of a run of a `worldHarness`, for a scorer of your own. */
export function worldOf<World>(run: HarnessRun): World {
  const { world } = observedIn(run);
  if (world === undefined) throw new Error("This run has no world. Give worldOf a run of a worldHarness.");
  return world as World;
}

/** What an agent gave its tools under the name of a credential. */
export function credentialsUsed({ toolCalls }: Observed): string[] {
  return credentialsIn(toolCalls.map(({ args }) => toJsonValue(args)));
}
