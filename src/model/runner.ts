import { type Json, type JsonObject, type JsonSchema, sha256 } from "../data/json.js";
import type {
  CacheMark,
  Message,
  Settings,
  Thought,
  TokenLogprob,
  ToolChoice,
  ToolDefinition,
} from "./conversation.js";

/** Tokens in disjoint buckets, and cost in USD. A `total` of 0 is unknown; a `cost` of 0 is unpriced, not free. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  total: number;
  cost: number;
  /** How many of the `cacheWrite` tokens are kept for an hour, which costs more. */
  cacheWriteHour?: number;
  /** The service tier that was billed, such as `flex` or `priority`. Absent for the standard one. */
  tier?: string;
}

/** One of several model calls behind one answer. `model` is its spec, if the runner says. */
export interface CallPart {
  model?: string;
  modelResolved?: string;
  usage?: Usage;
}

/** One thing that an agent said or did. `args` is there only where the backend gives a tool call's arguments. */
export interface HistoryEntry {
  role: string;
  kind: string;
  text: string;
  toolName?: string;
  args?: JsonObject;
}

/** Whose way of wording requests a client or a server has. */
export type Protocol = "openai" | "anthropic";

/** Chat Completions, Responses, or Anthropic's Messages. */
export type ApiName = "chat" | "responses" | "messages";

/** An HTTP request as an app wrote it, without its key. A call that is no step, such as one for embeddings, has no `api`. */
export interface Verbatim {
  protocol: Protocol;
  api?: ApiName;
  method: string;
  path: string;
  query: Record<string, string>;
  headers: Record<string, string>;
  body?: Buffer;
  stream?: boolean;
}

/** All that a provider sent back to a `Verbatim` request. A stream is joined into one body. */
export type WholeReply = { api?: ApiName; streamed?: boolean; body: Json };

/** What a runner is asked, apart from the prompt. Plain data: it is saved in baselines and keys stored answers. */
export interface RequestOptions {
  label?: string;
  /** The whole model spec, prefix included. */
  model?: string;
  schema?: JsonSchema;
  tier?: string;
  mode?: string;
  configOptions?: JsonObject;
  cwd?: string;
  instructions?: string;
  toolNames?: string[];
  disallowedToolNames?: string[];
  mcpServers?: Json;
  images?: Json;
  meta?: Json;
  promptMeta?: Json;
  keepSession?: boolean;
  backends?: Json;
  /** The whole conversation, where it is more than one user message. The prompt is then only its last user text. */
  messages?: Message[];
  /** With tools, the answer is a `ToolCallsAnswer` if the model calls any. */
  tools?: ToolDefinition[];
  toolChoice?: ToolChoice;
  settings?: Settings;
  /** They change the price and not the answer, so they are no part of its key. */
  cacheMarks?: CacheMark[];
  /** The fields of an app's request that only its own API knows, and the beta features that it turned on. */
  extra?: { api: ApiName; fields: JsonObject; beta?: string };
  /** The model that an app or a trace asked. No schema is added to its prompt, and that model keeps its output cap. */
  writtenFor?: string;
  /** The timestamps and UUIDs that an app put in by itself, in order. Requests that differ only in them have one key. */
  volatile?: string[];
}

/** A request's options, with the call's identity and the callbacks through which a runner reports. */
export interface RunOptions extends RequestOptions {
  signal?: AbortSignal;
  runId?: string;
  callIndex?: number;
  callHash?: string;
  callPath?: string;
  callInputsHash?: string;
  /** Which of several identical requests of one run this is, from 0. */
  occurrence?: number;
  /** How many attempts at this call have failed before this one. Absent on the first. */
  retry?: number;
  /** Asks for `onLogprobs`. */
  logprobs?: boolean;
  /** Sent in place of the request by a runner whose profile has its `protocol`, which then calls `onReply`. */
  verbatim?: Verbatim;
  onReply?(reply: WholeReply): void;
  /** The last report of each model call wins. */
  onUsage?(usage: Usage): void;
  onModelResolved?(id: string): void;
  /** The model calls behind the answer, if there were several. Each is priced at its own model's rates. */
  onParts?(parts: CallPart[]): void;
  onModelFallback?(spec: string): void;
  onHistory?(history: HistoryEntry[]): void;
  onSessionOpen?(session: { backendId: string }): void;
  /** Names the settings of the request that this model cannot take, and that were left out. */
  onLeftOut?(settings: string[]): void;
  /** What the model thought before it called tools. Give it back as `thoughts` of that turn in the next request. */
  onThoughts?(thoughts: Thought[]): void;
  /** The answer's tokens. The list is empty if they were asked for and the server gave none. */
  onLogprobs?(tokens: TokenLogprob[]): void;
  /** Await it before sending again a request that may have been billed. It rejects if there is no money for that. */
  beforeResend?(): Promise<void>;
  /** What the call changed in its workspace, as a git patch. */
  onDiff?(diff: string): void;
  /** How long the model took, where that is not how long `run` did: a stored answer, or a wait for budget. */
  onDuration?(ms: number): void;
  /** Says that the answer is in and only waits its turn, so that the wait is no part of `timeoutMs`. Embedded engine only. */
  onAnswered?(): void;
}

/** What a runner knows about a model spec without calling anything. */
export interface RunnerProfile {
  /** Names the runner and its settings. An answer stored under one id is never reused under another. */
  id: string;
  /** Whether the model can use tools, and so touch files. */
  tools: boolean;
  /** Whether it sends a request's `messages`, `tools`, `toolChoice` and `settings`. */
  conversations?: boolean;
  /** Set if it can send an app's request as that was written. */
  protocol?: Protocol;
  /** The most tokens that one answer can have, if the runner sets a cap. */
  maxOutputTokens?: number;
  /** What differs for one request. Read it through `requestProfile`. */
  forRequest?(request: RequestOptions): Partial<RequestProfile>;
  /** Why a call would fail: nothing serves the spec (`unknown-model`), or there is no key for it (`no-key`). */
  problem?: { kind: "unknown-model" | "no-key"; message: string };
  /** The runner has no `id`, so its answers cannot be stored. `id` is then the one that keeps those stored so far. */
  unnamed?: boolean;
}

/** What a runner knows about one request without calling anything. */
export interface RequestProfile extends RunnerProfile {
  /** Why the runner cannot honour the request's `mode` or `configOptions`. */
  unhonoured?: string;
  /** `false` if it is known to give no log-probabilities, so that no answer is bought again for them. */
  logprobs?: boolean;
}

/** The profile of `runner` for one request, whose `id` keys the answer and whose `maxOutputTokens` bounds it. */
export function requestProfile(runner: AgentRunner, request: RequestOptions): RequestProfile {
  const profile = profileOf(runner, request.model);
  return { ...profile, ...profile.forRequest?.(request) };
}

/** Answers one prompt. Only `run` is required, so any AgentPrism runner is one. */
export interface AgentRunner {
  /** Called once per attempt. Returns text, or the bare value when `options.schema` is set. */
  run(prompt: string, options: RunOptions): Promise<unknown>;
  /** Keys stored answers, and is required wherever they are stored. Change it when the runner would answer otherwise. */
  id?: string;
  /** Set to `false` if the runner cannot touch files, and needs no workspace. Default `true`. */
  tools?: boolean;
  /** Set to `true` if the runner sends `messages`, `tools`, `toolChoice` and `settings`. Default `false`. */
  conversations?: boolean;
  /** In place of `id` and `tools`, for a runner whose traits depend on the model. */
  profile?(model: string | undefined): RunnerProfile;
}

/** What `runner` knows about `model`, with safe defaults for a runner that does not say. */
export function profileOf(runner: AgentRunner, model: string | undefined): RunnerProfile {
  const { id, tools = true, conversations } = runner;
  return (
    runner.profile?.(model) ?? { id: id ?? sourceDigest(runner), tools, conversations, ...(!id && { unnamed: true }) }
  );
}

/** Why the answers of a runner cannot be stored, if it has no `id`. */
export function missingId({ id, unnamed }: RunnerProfile): string | undefined {
  if (!unnamed) return undefined;
  return (
    "A runner of your own has no id, so a change to it or its helpers would go unnoticed, and old answers would pass " +
    `for new ones. Add id: "${id}", which keeps the answers that it has stored, and change that id whenever the ` +
    "runner would answer otherwise."
  );
}

/** Leaves out white space and Vite's numbered import names, which move when the rest of the file is edited. */
function sourceDigest(runner: AgentRunner): string {
  return `custom-${sha256(String(runner.run).replace(/\s+|__vite_ssr_import_\d+__/g, "")).slice(0, 8)}`;
}
