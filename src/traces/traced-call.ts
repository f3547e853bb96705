import type { BaselineCall } from "../baseline/baseline.js";
import type { JsonSchema } from "../data/json.js";
import type { Message, Part, Settings, ToolChoice, ToolDefinition } from "../model/conversation.js";
import type { Usage } from "../model/runner.js";
import type { TraceSpan } from "./spool.js";
import { asNumber, asText } from "./values.js";

/** A part of a request that the user can supply when a trace lost it. */
export type Suppliable = NonNullable<BaselineCall["lacks"]>[number];

/** Stands where something was that the trace lost, or that no request of ours can carry. `what` is a noun phrase. */
export interface Lost {
  type: "lost";
  what: string;
}

export interface TracedMessage {
  role: Message["role"] | "system";
  content: (Part | Lost)[];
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
  settings: Settings;
  /** Empty when the trace does not hold it. */
  answer: (Part | Lost)[];
  /** Whether the answer's tool calls were recorded without their arguments. */
  lostArguments?: boolean;
  /** Why the model stopped, as the provider or the dialect spells it. */
  finish?: string;
  usage?: Usage;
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

/** Reads a span that is a model call in one dialect. `ancestors` starts with its parent. */
export type Dialect = (span: TraceSpan, ancestors: TraceSpan[]) => TracedCall | undefined;

export function lost(what: string): Lost {
  return { type: "lost", what };
}

export function isLost(value: object): value is Lost {
  return "type" in value && value.type === "lost";
}

/** Token counts in disjoint buckets. `input` includes the cached tokens, unless `besideCache` says otherwise. */
export function usageOf(
  counts: Record<"input" | "output" | "cacheRead" | "cacheWrite", unknown>,
  besideCache = false,
): Usage | undefined {
  const [given, output, cacheRead = 0, cacheWrite = 0] = [
    counts.input,
    counts.output,
    counts.cacheRead,
    counts.cacheWrite,
  ].map((count) => (Number(count) < 0 ? undefined : asNumber(count)));
  // With half of the counts, a call would look cheaper than it was.
  if (given === undefined || output === undefined) return undefined;
  const cached = cacheRead + cacheWrite;
  const input = besideCache || cached > given ? given : given - cached;
  return { input, output, cacheRead, cacheWrite, total: input + output + cached, cost: 0 };
}

/** The settings that every dialect has. `read` is given each one's name in snake case and in camel case. */
export function samplingOf(read: (snake: string, camel: string) => unknown): Settings {
  const stop = [read("stop_sequences", "stopSequences") ?? read("stop", "stop")]
    .flat()
    .flatMap((one) => asText(one) ?? []);
  return {
    temperature: asNumber(read("temperature", "temperature")),
    topP: asNumber(read("top_p", "topP")),
    topK: asNumber(read("top_k", "topK")),
    maxTokens: asNumber(
      read("max_tokens", "maxTokens") ??
        read("max_output_tokens", "maxOutputTokens") ??
        read("max_completion_tokens", "maxCompletionTokens"),
    ),
    stop: stop.length > 0 ? stop : undefined,
    seed: asNumber(read("seed", "seed")),
    frequencyPenalty: asNumber(read("frequency_penalty", "frequencyPenalty")),
    presencePenalty: asNumber(read("presence_penalty", "presencePenalty")),
  };
}
