import { type LoopTurn, toolCallsIn } from "../../baseline/conversations.js";
import type { Part, ToolCallsAnswer } from "../../model/conversation.js";
import { compareCase, type FieldComparison } from "../../scoring/fields/compare-fields.js";
import type { Fields } from "../../scoring/fields/field.js";
import { TOOL_CALLS } from "../../scoring/fields/tool-calls.js";
import { wordDistance, wordsOf } from "../../scoring/fields/words.js";
import { redactedLike } from "../../secrets/secrets.js";

export type RequestedTool = ToolCallsAnswer["toolCalls"][number];

/** A recorded tool call, and what the tool gave. */
export interface RecordedTool {
  turn: LoopTurn;
  toolCall: RequestedTool;
  result?: Extract<Part, { type: "toolResult" }>;
}

/** The tool calls of a conversation, in order. */
export function recordedTools(turns: LoopTurn[]): RecordedTool[] {
  return turns.flatMap((turn) =>
    toolCallsIn(turn.call).map((toolCall, at) => ({ turn, toolCall, result: turn.sequel?.results[at] })),
  );
}

/** How some calls compare with those recorded in `turn`. Free text is taken on trust here, and judged afterwards. */
export function compareCalls(
  turn: LoopTurn,
  recorded: RequestedTool[],
  made: RequestedTool[],
  fields: Fields | undefined,
): FieldComparison {
  const answer = { toolCalls: made };
  const reference = redactedLike({ toolCalls: recorded }, answer);
  return compareCase(reference, redactedLike(answer, reference), { tools: turn.call.options.tools, fields });
}

/** The calls that a model may make now. Those that were recorded after the user spoke may rest on what they said. */
export function untilUserSpeaks(left: RecordedTool[]): RecordedTool[] {
  const spoken = left.find(({ turn }) => turn.sequel?.after.length)?.turn;
  return spoken ? left.slice(0, left.findLastIndex(({ turn }) => turn === spoken) + 1) : left;
}

/** Which of the calls that are `left` a model has made. Of several that match it is the most alike, and then the first. */
export function matchOf(
  made: RequestedTool,
  left: RecordedTool[],
  fields: Fields | undefined,
): RecordedTool | undefined {
  const matches = left.slice(0, fields?.[TOOL_CALLS]?.kind === "ordered" ? 1 : undefined).flatMap((one) => {
    const { outcome } = compareCalls(one.turn, [one.toolCall], [made], fields);
    if (outcome === "fail" || one.toolCall.name !== made.name) return [];
    const distance = 1 + wordDistance(wordsOf(one.toolCall.arguments), wordsOf(made.arguments));
    return [{ one, distance: outcome === "pass" ? 0 : distance }];
  });
  return matches.sort((a, b) => a.distance - b.distance)[0]?.one;
}
