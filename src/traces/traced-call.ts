import type { BaselineCall } from "../baseline/baseline.js";
import type { JsonSchema } from "../data/json.js";
import type { CacheMark, Message, Part, Settings, Thought, ToolChoice, ToolDefinition } from "../model/conversation.js";
import type { Usage } from "../model/runner.js";
import type { TraceSpan } from "./spool.js";
import { asFields } from "./values.js";

/** A part of a request that the user can supply when a trace lost it. */
export type Suppliable = NonNullable<BaselineCall["lacks"]>[number];

/** Stands where something was that the trace lost, or that no request of ours can carry. `what` is a noun phrase. */
export interface Lost {
  type: "lost";
  what: string;
}

/** A cache mark, on whatever it follows. */
export type Mark = Pick<CacheMark, "ttl">;

/** `tool` is the name of the tool that gave a result, and `unsent` names an option of the part that is not kept. */
export type TracedPart = (Part | Lost) & { mark?: Mark; tool?: string; unsent?: string };

export interface TracedMessage {
  role: Message["role"] | "system";
  content: TracedPart[];
  thoughts?: Thought[];
  /** Whether it is a system prompt that was given beside the messages, not among them. */
  beside?: boolean;
}

/** One model call, in no dialect's spelling. */
export interface TracedCall {
  provider?: string;
  model?: string;
  modelResolved?: string;
  responseId?: string;
  /** The id of the response whose conversation the provider stored, and `messages` go on from. */
  continues?: string;
  messages: TracedMessage[];
  tools: (ToolDefinition | Lost)[];
  toolChoice?: ToolChoice;
  schema?: JsonSchema;
  /** Whether the trace shows that there was a schema, though it may not hold it. */
  hadSchema?: boolean;
  settings: Settings;
  /** Those that are on no part of a message. */
  cacheMarks?: CacheMark[];
  /** Empty when the trace does not hold it. */
  answer: TracedPart[];
  thoughts?: Thought[];
  /** Whether the answer's tool calls were recorded without their arguments. */
  lostArguments?: boolean;
  /** Why the model stopped, as the provider or the dialect spells it. */
  finish?: string;
  usage?: Usage;
  /** The service tier that the response names, or else the one that was asked for. */
  tier?: string;
  /** In USD, as the provider or a vendor gives it. */
  cost?: number;
  /** What this dialect does not record, so that its absence says nothing. */
  unrecorded: Suppliable[];
  /** Whether the trace shows that there were tools, though it may not define them. */
  hadTools?: boolean;
  /** Whatever else is missing, as noun phrases. */
  lost: string[];
  /** Whether the dialect leaves out images or messages with no sign of them. */
  dropsContent?: boolean;
  /** The names of recorded settings that a baseline has no place for. */
  otherSettings?: string[];
}

/** A model call with its place in a trace. `ancestors` starts with the span's parent. */
export interface FoundCall {
  call: TracedCall;
  span: TraceSpan;
  ancestors: TraceSpan[];
}

/** Reads a span that is a model call in one dialect. `ancestors` starts with its parent. */
export type Dialect = (span: TraceSpan, ancestors: TraceSpan[]) => TracedCall | undefined;

export function lost(what: string): Lost {
  return { type: "lost", what };
}

export function isLost(value: object): value is Lost {
  return "type" in value && value.type === "lost";
}

/** The cache mark on a request, a tool, a message or a part. */
export function cacheMarkOf(holder: unknown): Mark | undefined {
  const { cache_control, providerOptions } = asFields(holder);
  const given = cache_control ?? asFields(asFields(providerOptions).anthropic).cacheControl;
  if (!given) return undefined;
  return asFields(given).ttl === "1h" ? { ttl: "1h" } : {};
}
