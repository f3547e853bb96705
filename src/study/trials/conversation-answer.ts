import { type LoopTurn, toolCallsIn } from "../../baseline/conversations.js";
import { isRecord, type Json } from "../../data/json.js";
import type { ToolCallsAnswer } from "../../model/conversation.js";
import { toolCallsOf } from "../../scoring/fields/tool-calls.js";

type ToolCalls = ToolCallsAnswer["toolCalls"];

/**
 * A whole conversation as one value: its calls, and then its last answer. The fields of an object keep their paths, and
 * any other answer is under `answer`.
 */
export function conversationAnswer(toolCalls: ToolCalls, last?: Json): Json {
  if (last === undefined) return { toolCalls };
  return isRecord(last) ? { toolCalls, ...last } : { toolCalls, answer: last };
}

/** What the recorded model did in a conversation. */
export function recordedConversation(turns: LoopTurn[]): Json {
  const calls = turns.map(({ call }) => call);
  const last = calls.find((call) => toolCallsIn(call).length === 0);
  return conversationAnswer(calls.flatMap(toolCallsIn), last?.result);
}

/** The parts of a conversation that show what varies in it. What a model never reached says nothing about that. */
export function asFarAsPlayed(turns: LoopTurn[], answer: unknown): { reference: unknown; answer: unknown } {
  const { toolCalls: _, ...rest } = answer as Record<string, Json>;
  const last = turns.at(-1)?.call.result;
  if (Object.keys(rest).length > 0) {
    // The rules for a list or a number have paths that start at that answer.
    const isBare = !isRecord(last) && typeof last !== "string";
    return isBare ? { reference: last, answer: rest.answer } : { reference: recordedConversation(turns), answer };
  }
  const recorded = turns.flatMap(({ call }) => toolCallsIn(call));
  const reached = (toolCallsOf(answer) ?? []).flatMap(({ name }) => {
    const at = recorded.findIndex((one) => one.name === name);
    return at < 0 ? [] : recorded.splice(at, 1);
  });
  return { reference: { toolCalls: reached }, answer };
}
