import type { Json, JsonObject, JsonSchema } from "../data/json.js";

/** An image has `data`, in base64, or a `url`. */
export type Image = { mimeType?: string; data?: string; url?: string };

/** One piece of a message. A tool's result may hold images beside its text. */
export type Part =
  | { type: "text"; text: string }
  | ({ type: "image" } & Image)
  | { type: "toolCall"; id: string; name: string; arguments: Json }
  | { type: "toolResult"; id: string; content: string; isError?: boolean; images?: Image[] };

/** A part for a reader of text, with a few words in place of each image. */
export function withoutImages(part: Part): Part {
  if (part.type === "image") return { type: "text", text: "[an image]" };
  if (part.type !== "toolResult" || !part.images) return part;
  const { images, ...result } = part;
  return { ...result, content: [part.content, ...images.map(() => "[an image]")].join("\n") };
}

/** What a model thought in one turn, which some APIs want back in the next. `kind` says which can read it. */
export type Thought =
  /** The `reasoning_content` of DeepSeek and others. */
  | { kind: "text"; text: string }
  /** The `thought_signature` of a turn's first tool call. */
  | { kind: "gemini"; signature: string }
  /** A signed `thinking` or `redacted_thinking` block, one of `reasoning_details`, or a `reasoning` item, unchanged. */
  | { kind: "anthropic" | "openrouter" | "responses"; block: JsonObject };

/**
 * Asks the provider to cache the request up to a place: its tools, its `instructions`, its prompt (with `messages`, the
 * end of them all) or `messages[message]`. `characters` ends the cached part within the instructions or the prompt,
 * and `part` after that part of the message. An entry lasts an hour with `ttl`, and otherwise the provider's usual time.
 */
export type CacheMark = { ttl?: "1h" } & (
  | { after: "tools" | "instructions" | "prompt"; characters?: number }
  | { after: "message"; message: number; part?: number }
);

/** A token of an answer, and the natural logarithm of its probability. */
export type TokenLogprob = { token: string; logprob: number };

/** One turn of a conversation. The system prompt is no message: it is a request's `instructions`. */
export interface Message {
  role: "user" | "assistant" | "tool";
  content: Part[];
  /** Of an assistant's turn. They are no part of a stored answer's key. */
  thoughts?: Thought[];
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
  /** Whether the model thinks: never, as it sees fit, or between tool calls. A `thinkingBudget` stands in its place. */
  thinking?: "disabled" | "adaptive" | "between_tools";
  thinkingBudget?: number;
  /** The answer must be JSON, of no stated schema. It is returned as text. */
  json?: boolean;
}

/** The answer of a model that calls tools. Any text beside the calls is left out. */
export type ToolCallsAnswer = { toolCalls: { name: string; arguments: JsonObject }[] };
