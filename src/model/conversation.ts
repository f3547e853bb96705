import type { Json, JsonObject, JsonSchema } from "../data/json.js";

/** One piece of a message. An image has `data`, in base64, or a `url`. */
export type Part =
  | { type: "text"; text: string }
  | { type: "image"; mimeType?: string; data?: string; url?: string }
  | { type: "toolCall"; id: string; name: string; arguments: Json }
  | { type: "toolResult"; id: string; content: string; isError?: boolean };

/** One turn of a conversation. The system prompt is no message: it is a request's `instructions`. */
export interface Message {
  role: "user" | "assistant" | "tool";
  content: Part[];
}

/** A tool that a model may ask for. It is never run. */
export interface ToolDefinition {
  name: string;
  description?: string;
  parameters: JsonSchema;
  strict?: boolean;
}

/** Whether a model may, must or must not call a tool, or which one it must call. */
export type ToolChoice = "auto" | "required" | "none" | { name: string };

/** How a model samples and thinks, in no provider's spelling. */
export interface Settings {
  temperature?: number;
  topP?: number;
  topK?: number;
  maxTokens?: number;
  stop?: string[];
  seed?: number;
  frequencyPenalty?: number;
  presencePenalty?: number;
  parallelToolCalls?: boolean;
  reasoningEffort?: string;
  thinkingBudget?: number;
  /** The answer must be JSON, of no stated schema. It is returned as text. */
  json?: boolean;
}

/** The answer of a model that calls tools. Any text beside the calls is left out. */
export type ToolCallsAnswer = { toolCalls: { name: string; arguments: JsonObject }[] };
