import { isRecord, type JsonSchema } from "../../data/json.js";
import type { ToolCallsAnswer, ToolDefinition } from "../../model/conversation.js";

/** The fields of an answer that calls tools. */
export const TOOL_CALLS = "toolCalls";
export const TOOL_CALL = "toolCalls[]";
export const TOOL_NAME = "toolCalls[].name";

/** The calls of an answer that calls tools; `undefined` for any other answer. */
export function toolCallsOf(answer: unknown): ToolCallsAnswer["toolCalls"] | undefined {
  const calls = isRecord(answer) ? answer.toolCalls : undefined;
  return Array.isArray(calls) && calls.every(isRecord) ? (calls as ToolCallsAnswer["toolCalls"]) : undefined;
}

/** The schema of a list of calls, but for their arguments: each tool's parameters are a schema document of their own. */
export function callsSchema(tools: ToolDefinition[]): JsonSchema {
  const name = { enum: tools.map((tool) => tool.name) };
  return { type: "array", items: { properties: { name, arguments: {} }, required: ["name", "arguments"] } };
}
