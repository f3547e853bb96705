import type { JsonObject, JsonSchema } from "../../data/json.js";
import type { Part, Settings, Thought, TokenLogprob, ToolChoice, ToolDefinition } from "../conversation.js";
import type { RunOptions, Usage } from "../runner.js";
import type { SchemaDialect } from "./adapt-schema.js";
import type { Thinker } from "./thinking.js";

/** Options of a provider's runner. */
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

/** Options of `openaiRunner` and `azureRunner`. */
export interface OpenAIOptions extends ProviderOptions {
  /** Chat Completions or Responses. Default: Chat Completions, unless the model needs Responses for the request. */
  api?: "chat" | "responses";
}

/** A part of a message, by its type. */
export type PartOf<Type extends Part["type"]> = Extract<Part, { type: Type }>;

/** With `cache`, the provider is asked to cache the request up to the end of this. */
export type Marked = { cache?: { ttl?: "1h" } };

/** What a model is shown. An image's `url` is a `data:` URL unless the provider is to fetch it. */
export type Shown = (PartOf<"text"> | { type: "image"; url: string }) & Marked;

/** A turn of a conversation, in a form that every API can take: each tool call has its result with it. */
export type ProviderTurn =
  | { role: "user"; content: Shown[] }
  | ({ role: "assistant"; thoughts: Thought[]; texts: string[]; calls: AnsweredCall[] } & Marked);

/** A tool call in a history, with its result. */
export type AnsweredCall = PartOf<"toolCall"> & {
  result: { content: string; images: Shown[]; isError?: boolean } & Marked;
};

/** One request, in no API's wording, holding only what is to be sent. */
export interface Question {
  /** The provider's own id, with no prefix. */
  model: string;
  system: Shown[] | undefined;
  turns: ProviderTurn[];
  /** Already adapted to the provider's dialect, as the tools are. */
  schema: JsonSchema | undefined;
  tools: ToolDefinition[] | undefined;
  afterTools: Marked;
  toolChoice: ToolChoice | undefined;
  settings: Settings;
  stream: boolean;
  logprobs: boolean;
  /** Set if the server has refused the fields that carry thoughts. */
  withoutThoughts: boolean;
}

/** A reply in which the model had its say. A tool call's `arguments` are as the server gave them. */
export interface Answer {
  ending: "complete" | "refused" | "truncated" | "off-schema";
  text: string;
  calls: { name: string; arguments: unknown }[];
  thoughts: Thought[];
  logprobs?: TokenLogprob[] | null;
}

/** What came back with HTTP 200. */
export type ProviderReply = { usage: Usage | undefined; model?: string } & (
  | Answer
  | { ending: "error"; error: unknown }
);

/** Where requests go, and with which credentials. */
export interface Endpoint {
  url: URL;
  /** Whose ways the server has, as far as that is known. */
  service: Provider["name"];
  key: string | undefined;
  /** The variable that `key` came from. */
  keyVariable: string | undefined;
  /** Whether `baseURL` names a server other than the one that the environment is set up for. */
  foreign: boolean;
  needsKey: boolean;
}

/** One call to a runner. */
export interface Call {
  provider: Provider;
  options: OpenAIOptions;
  endpoint: Endpoint;
  /** The provider's own id. */
  model: string;
  prompt: string;
  request: RunOptions;
  stream: boolean;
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
  /** Whether the API has a field for a setting. */
  takes(setting: keyof Settings, model: string): boolean;
  /** Whether it has one for a model's cache marks. */
  caches(model: string, endpoint: Endpoint): boolean;
  /** Whether it can mark a tool's result as an error. */
  marksErrors?: boolean;
  /** Makes one request through the SDK. */
  send(question: Question, client: ClientOptions, options: ProviderOptions, endpoint: Endpoint): Promise<Response>;
  /** The body that a stream's events would have been, had the reply come whole. */
  assemble(events: unknown[]): unknown;
  read(body: unknown): ProviderReply;
}

/** What differs between providers. */
export interface Provider {
  /** Also the stem of its runner's name. */
  name: "anthropic" | "openai" | "google" | "azure" | "openrouter";
  /** Azure has none: each user has an address of their own. */
  officialURL: string | undefined;
  /** In order of preference, as `urlVariables` are. */
  keyVariables: string[];
  urlVariables: string[];
  /** The path of the API, where users give the address of the whole service. */
  pathOf?(given: string): string;
  /** What each model takes. The last row is a guess for any other. */
  thinkers: Thinker[];
  dialect: SchemaDialect;
  /** The output cap of a request that has none, where the API demands one. */
  defaultMaxTokens?: number;
  /** The values that a candidate's `reasoning_effort` may have. */
  efforts: string[];
  /** The API to ask, then the one to turn to if the server says so. */
  apis(model: string, options: OpenAIOptions): [Api, Api?];
}
