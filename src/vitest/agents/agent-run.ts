import { latestAssistantMessageContent, toolCalls, userMessages } from "vitest-evals";
import { type HarnessRun, type TranscriptEvent, toJsonValue } from "vitest-evals/harness";
import type { Instruction } from "../../agents/instruction.js";
import type { Observed } from "../../agents/observed.js";
import { argumentsOf } from "../../agents/tool-expectations.js";
import { canonicalJson, isRecord } from "../../data/json.js";
import { NO_USAGE } from "../../model/money/usage.js";
import type { Usage } from "../../model/runner.js";
import { credentialsIn } from "../../secrets/credentials.js";

/** The artifact that holds what an agent did, world and all. Reporters copy no key that is a symbol. */
export const OBSERVED = Symbol.for("agentprism-evals.observed");

/** What an agent did, in vitest-evals' terms. */
export function runOf(instruction: Instruction, observed: Observed): HarnessRun<string | undefined> {
  const { toolCalls, finalText, tokens, usage, model, latencyMs, transcript, error } = observed;
  const events: TranscriptEvent[] = [
    ...messagesOf(instruction),
    ...toolCalls.map((call, at): TranscriptEvent => {
      const args = toJsonValue(argumentsOf(call));
      return { type: "tool_call", id: `${at}`, name: call.name, arguments: isRecord(args) ? args : undefined };
    }),
    ...(finalText === undefined ? [] : [{ type: "message" as const, role: "assistant" as const, content: finalText }]),
  ];
  return {
    output: finalText,
    session: { events },
    usage: { ...(usage && summaryOf(usage)), model, totalTokens: tokens, toolCalls: toolCalls.length },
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
  const { inputTokens, outputTokens, totalTokens, provider, model } = usage;
  return {
    instruction: textOf(userMessages(session)[0]?.content),
    toolCalls: toolCalls(session).map(({ name, arguments: args }) => ({ name, args })),
    finalText: textOf(output === undefined ? latestAssistantMessageContent(session) : output),
    tokens:
      totalTokens ?? (inputTokens === undefined || outputTokens === undefined ? undefined : inputTokens + outputTokens),
    usage: usageOf(usage),
    // The AI SDK names a provider with its API, as in `openai.responses`.
    model: provider && model && !model.includes("/") ? `${provider.split(".")[0]}/${model}` : model,
    latencyMs: timings?.totalMs,
    transcript: session.events,
    error: errors[0] && textOf(errors[0].message ?? errors[0]),
  };
}

/** The tool calls of earlier turns are left out, or a judge would take them for the agent's. */
function messagesOf(instruction: Instruction): TranscriptEvent[] {
  const turns = typeof instruction === "string" ? [{ role: "user", content: instruction }] : instruction;
  return turns.flatMap(({ role, content }) => {
    const speaker = role === "user" || role === "assistant" ? role : "system";
    return role === "tool" ? [] : { type: "message", role: speaker, content: toJsonValue(content) };
  });
}

/** vitest-evals counts cached tokens as input, and leaves them and the cost to `metadata`. */
function summaryOf({ input, output, cacheRead, cacheWrite, cost }: Usage): HarnessRun["usage"] {
  const inputTokens = input + cacheRead + cacheWrite;
  return {
    ...(inputTokens + output > 0 && { inputTokens, outputTokens: output }),
    metadata: { cost: cost || null, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite },
  };
}

function usageOf({ inputTokens, outputTokens, metadata = {} }: HarnessRun["usage"]): Usage {
  const [cost = 0, cacheRead = 0, cacheWrite = 0] = [
    metadata.cost,
    metadata.cacheReadTokens,
    metadata.cacheWriteTokens,
  ].map((figure) => (typeof figure === "number" && figure > 0 ? figure : 0));
  if (inputTokens === undefined || outputTokens === undefined) return { ...NO_USAGE, cost };
  const input = Math.max(0, inputTokens - cacheRead - cacheWrite);
  return { input, output: outputTokens, cacheRead, cacheWrite, total: inputTokens + outputTokens, cost };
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
