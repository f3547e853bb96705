import type { JsonObject, JsonSchema } from "../../data/json.js";
import type { Usage } from "../runner.js";
import type { Dialect } from "./adapt-schema.js";

/** Options of `anthropicRunner` and `openaiRunner`. */
export interface ProviderOptions {
  /** Another server that speaks the same API. It is sent no key or header from the environment. */
  baseURL?: string;
  /** Default: the provider's usual environment variable, unless `baseURL` names another server. */
  apiKey?: string;
  /** Added to every request. */
  headers?: Record<string, string>;
  /** Output cap, thinking included. Default: 32,000 for Anthropic, the server's own for OpenAI. */
  maxTokens?: number;
  /** Sent only when set. */
  temperature?: number;
  /** Further fields of the request body, such as `{ reasoning_effort: "low" }`. */
  body?: JsonObject;
  /** Set to `false` for a server without structured output: the schema then goes in the system prompt only. */
  structuredOutput?: boolean;
  /** Deadline of one call, retries included. Default 5 minutes; with a longer one, answers are streamed. */
  timeoutMs?: number;
  /** Retries after a rate limit, a server error or a lost connection. Default 4. */
  maxRetries?: number;
}

/** One request, in neither provider's wording. */
export interface Question {
  /** The provider's own id, with no prefix. */
  model: string;
  prompt: string;
  system: string | undefined;
  images: { data: string; mimeType: string }[];
  /** Already adapted to the provider's dialect. */
  schema: JsonSchema | undefined;
  stream: boolean;
  timeoutMs: number;
  signal: AbortSignal;
}

/** What came back with HTTP 200. */
export type Reply = { usage: Usage | undefined; model?: string } & (
  | { ending: "complete" | "refused" | "truncated" | "off-schema"; text: string }
  | { ending: "error"; error: unknown }
);

/** Where requests go, and with which credentials. */
export interface Endpoint {
  url: URL;
  key: string | undefined;
  /** The variable that `key` came from. */
  keyVariable: string | undefined;
  /** Whether `baseURL` names a server other than the one that the environment is set up for. */
  foreign: boolean;
  needsKey: boolean;
}

/** What differs between two APIs. */
export interface Provider {
  /** Also the stem of its environment variables and of its runner's name. */
  name: "anthropic" | "openai";
  officialURL: string;
  /** In order of preference. */
  keyVariables: string[];
  dialect: Dialect;
  /** Makes one request through the SDK, and lets the SDK's errors through. */
  ask(question: Question, endpoint: Endpoint, options: ProviderOptions): Promise<Reply>;
}

/** Usage from disjoint token counts. */
export function usageOf(tokens: Omit<Usage, "total" | "cost">, cost = 0): Usage {
  return { ...tokens, total: tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite, cost };
}
