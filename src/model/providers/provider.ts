import type { JsonObject, JsonSchema } from "../../data/json.js";
import type { Part, Settings, ToolChoice, ToolDefinition } from "../conversation.js";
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
  /** Output cap, thinking included. It overrides a request's own. Default: 32,000 for Anthropic, the server's own for OpenAI. */
  maxTokens?: number;
  /** Overrides a request's own. */
  temperature?: number;
  /** Further fields of the request body, such as `{ service_tier: "flex" }`. */
  body?: JsonObject;
  /** Set to `false` for a server without structured output: the schema then goes in the system prompt only. */
  structuredOutput?: boolean;
  /** Deadline of one call, retries included. Default 15 minutes, or more for a cap over 32,000 tokens. */
  timeoutMs?: number;
  /** Retries after a rate limit, a server error or a lost connection. Default 4. */
  maxRetries?: number;
}

/** Options of `openaiRunner`. */
export interface OpenAIOptions extends ProviderOptions {
  /** Chat Completions or Responses. Default: Chat Completions, unless the model needs Responses for the request. */
  api?: "chat" | "responses";
}

/** A part of a message, by its type. */
export type PartOf<Type extends Part["type"]> = Extract<Part, { type: Type }>;

/** What a user shows a model. An image's `url` is a `data:` URL unless the provider is to fetch it. */
export type Shown = PartOf<"text"> | { type: "image"; url: string };

/** A turn of a conversation, in a form that every API can take: each tool call has its result with it. */
export type Turn =
  | { role: "user"; content: Shown[] }
  | { role: "assistant"; texts: string[]; calls: (PartOf<"toolCall"> & { result: PartOf<"toolResult"> })[] };

/** One request, in no API's wording, holding only what is to be sent. */
export interface Question {
  /** The provider's own id, with no prefix. */
  model: string;
  system: string | undefined;
  turns: Turn[];
  /** Already adapted to the provider's dialect, as the tools are. */
  schema: JsonSchema | undefined;
  tools: ToolDefinition[] | undefined;
  toolChoice: ToolChoice | undefined;
  settings: Settings;
  stream: boolean;
}

/** A reply in which the model had its say. A tool call's `arguments` are as the server gave them. */
export interface Answer {
  ending: "complete" | "refused" | "truncated" | "off-schema";
  text: string;
  calls: { name: string; arguments: unknown }[];
}

/** What came back with HTTP 200. */
export type Reply = { usage: Usage | undefined; model?: string } & (Answer | { ending: "error"; error: unknown });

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

/** Options that both SDK clients take. */
export interface ClientOptions {
  baseURL: string;
  apiKey: string;
  maxRetries: number;
  timeout: number;
  logLevel: "off";
  fetch: typeof fetch;
}

/** The wording of one HTTP API. */
export interface Api {
  /** Whether the API has a field for this value of a setting. */
  takes(setting: keyof Settings, value: unknown, model: string): boolean;
  /** Whether it can mark a tool's result as an error. */
  marksErrors?: boolean;
  /** Makes one request through the SDK. */
  send(question: Question, client: ClientOptions, options: ProviderOptions, endpoint: Endpoint): Promise<Response>;
  /** The body that a stream's events would have been, had the reply come whole. */
  assemble(events: unknown[]): unknown;
  read(body: unknown): Reply;
}

/** What differs between two providers. */
export interface Provider {
  /** Also the stem of its environment variables and of its runner's name. */
  name: "anthropic" | "openai";
  officialURL: string;
  /** In order of preference. */
  keyVariables: string[];
  dialect: Dialect;
  /** The output cap of a request that has none, where the API demands one. */
  defaultMaxTokens?: number;
  /** The values that a candidate's `reasoning_effort` may have. */
  efforts: string[];
  /** The API to ask, then the one to turn to if the server says so. */
  apis(model: string, options: OpenAIOptions): [Api, Api?];
}
