import type { Json, JsonObject } from "../data/json.js";
import type { Message, Part, ToolCallsAnswer, ToolDefinition } from "../model/conversation.js";
import type { Request } from "../model/request.js";
import { isLost, type TracedCall, type TracedMessage } from "./traced-call.js";
import { defined, parsed } from "./values.js";

/** A traced call in a baseline's terms. */
export interface Exchange extends Request {
  /** `null` when the trace does not hold the answer. */
  result: Json;
  /** Why it can never be a case. */
  defect?: string;
}

const PROVIDERS = new Map([
  ["aws", "bedrock"],
  ["amazon-bedrock", "bedrock"],
  ["gcp", "google"],
  ["mistral_ai", "mistral"],
  ["x_ai", "xai"],
]);
const UNFINISHED = ["length", "max_tokens", "incomplete", "model_context_window_exceeded", "pause_turn"];
const REFUSED = ["content_filter", "content-filter", "refusal"];

export function toExchange(call: TracedCall): Exchange {
  const firstTurn = call.messages.findIndex(({ role }) => role !== "system");
  const messages = turnsOf(call.messages);
  const tools = call.tools.filter((tool): tool is ToolDefinition => !isLost(tool));
  const settings = defined(call.settings);
  const answer = call.answer.filter((part): part is Part => !isLost(part));
  const missing = [
    ...call.lost,
    ...[...call.messages.flatMap(({ content }) => content), ...call.tools, ...call.answer]
      .filter(isLost)
      .map(({ what }) => what),
    ...(messages.length === 0 ? ["the messages"] : []),
    ...(hasStrayResult(messages) ? ["the earlier turns"] : []),
    ...(firstTurn >= 0 && call.messages.slice(firstTurn).some(({ role }) => role === "system")
      ? ["a system message in the middle of the conversation"]
      : []),
    ...(call.answer.length === 0 ? ["the answer"] : []),
    ...(answer.some(({ type }) => type === "image" || type === "toolResult")
      ? ["an answer that is neither text nor tool calls"]
      : []),
  ];
  const result = resultOf(answer, call);
  return {
    prompt: messages.map(({ role, content }) => (role === "user" ? textOf(content, "\n") : "")).findLast(Boolean) ?? "",
    options: defined({
      model: specOf(call),
      instructions: instructionsOf(call),
      ...conversationOf(messages),
      tools: tools.length > 0 ? tools : undefined,
      toolChoice: call.toolChoice,
      schema: call.schema,
      settings: Object.keys(settings).length > 0 ? settings : undefined,
    }),
    result: result ?? null,
    defect: defectOf(call, [...new Set(missing)], result),
  };
}

function defectOf(
  { finish = "", answer }: TracedCall,
  missing: string[],
  result: Json | undefined,
): string | undefined {
  if (UNFINISHED.includes(finish)) return "its recorded answer was cut short, so it has no reference answer.";
  if (REFUSED.includes(finish) || answer.some((part) => isLost(part) && part.what === "a refusal"))
    return "the recorded model refused, so it has no reference answer.";
  const logs = missing.includes("the messages")
    ? " If your exporter also writes logs, import them with the spans."
    : "";
  if (missing.length > 0)
    return `it cannot be rebuilt from its trace, for lack of ${missing.join(", and of ")}.${logs} See "What a trace can lose" in docs/traces.md.`;
  return result === undefined ? "its recorded answer is not the JSON that its schema asks for." : undefined;
}

/** The spec by which the router knows a call's model: `openai.responses` and `gpt-4.1` give `openai/gpt-4.1`. */
function specOf({ provider = "", model }: TracedCall): string | undefined {
  const [name = ""] = provider.toLowerCase().split(".");
  return model && name ? `${PROVIDERS.get(name) ?? name}/${model}` : model;
}

function instructionsOf({ messages }: TracedCall): string | undefined {
  return (
    textOf(
      messages.flatMap(({ role, content }) => (role === "system" ? content : [])),
      "\n\n",
    ) || undefined
  );
}

function textOf(parts: TracedMessage["content"], between: string): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join(between);
}

/** One shape for every provider: the results of a turn's tools are one message, and its text and calls another. */
function turnsOf(traced: TracedMessage[]): Message[] {
  const turns: Message[] = [];
  for (const { role: given, content } of traced) {
    if (given === "system") continue;
    for (const [at, part] of content.entries()) {
      if (isLost(part)) continue;
      const role = part.type === "toolResult" ? "tool" : given === "tool" ? "user" : given;
      const last = turns.at(-1);
      if (last?.role === role && (at > 0 || part.type === "toolResult" || part.type === "toolCall"))
        last.content.push(part);
      else turns.push({ role, content: [part] });
    }
  }
  return turns;
}

function hasStrayResult(messages: Message[]): boolean {
  const parts = messages.flatMap(({ content }) => content);
  const asked = new Set(parts.flatMap((part) => (part.type === "toolCall" && part.id ? [part.id] : [])));
  return parts.some((part) => part.type === "toolResult" && !asked.has(part.id));
}

/** Nothing but `images` for one user message that a prompt and images can express. */
function conversationOf(messages: Message[]): Pick<Request["options"], "messages" | "images"> {
  const [first, second] = messages;
  if (!first) return {};
  const images = first.content.flatMap((part) =>
    part.type === "image" && part.data && part.mimeType ? [{ data: part.data, mimeType: part.mimeType }] : [],
  );
  const isPrompt = first.content.length === images.length + 1 && first.content.some(({ type }) => type === "text");
  if (second || first.role !== "user" || !isPrompt) return { messages };
  return images.length > 0 ? { images } : {};
}

function resultOf(answer: Part[], { schema }: TracedCall): Json | undefined {
  const toolCalls: ToolCallsAnswer["toolCalls"] = answer.flatMap((part) =>
    part.type === "toolCall" ? [{ name: part.name, arguments: part.arguments as JsonObject }] : [],
  );
  if (toolCalls.length > 0) return { toolCalls };
  if (answer.length === 0) return undefined;
  return schema ? (parsed(textOf(answer, "")) as Json | undefined) : textOf(answer, "");
}
