import { type Json, type JsonObject, jsonIn } from "../data/json.js";
import type { Message, Part, ToolCallsAnswer, ToolDefinition } from "../model/conversation.js";
import { endingOf } from "../model/providers/endings.js";
import type { Request } from "../model/request.js";
import { specOf } from "./model-spec.js";
import { textOf, toMessages } from "./to-messages.js";
import { isLost, type TracedCall } from "./traced-call.js";
import { defined } from "./values.js";

/** A traced call in a baseline's terms. */
export interface Exchange extends Request {
  /** `null` when the trace does not hold the answer. */
  result: Json;
  /** Why it can never be a case. */
  defect?: string;
  /** What it lacks, as noun phrases. */
  missing: string[];
}

export function toExchange(call: TracedCall): Exchange {
  const firstTurn = call.messages.findIndex(({ role }) => role !== "system");
  const { instructions, messages, marks } = toMessages(call.messages);
  const conversation = conversationOf(messages);
  const cacheMarks = [
    ...(call.cacheMarks ?? []),
    ...marks.map((mark) =>
      mark.after === "message" && !conversation.messages ? defined({ after: "prompt" as const, ttl: mark.ttl }) : mark,
    ),
  ];
  const tools = call.tools.filter((tool): tool is ToolDefinition => !isLost(tool));
  const settings = defined(call.settings);
  const answer = call.answer.filter((part): part is Part => !isLost(part));
  const gaps = [
    ...call.lost,
    ...[...call.messages.flatMap(({ content }) => content), ...call.tools, ...call.answer]
      .filter(isLost)
      .map(({ what }) => what),
    ...(messages.length === 0 ? ["the messages"] : []),
    ...historyGaps(messages),
    ...(firstTurn >= 0 && call.messages.slice(firstTurn).some(({ role }) => role === "system")
      ? ["a system message in the middle of the conversation"]
      : []),
    ...(call.answer.length === 0 ? ["the answer"] : []),
    ...(answer.some(({ type }) => type === "image" || type === "toolResult")
      ? ["an answer that is neither text nor tool calls"]
      : []),
  ];
  const missing = [...new Set(gaps)];
  const result = resultOf(answer, call);
  return {
    prompt: messages.map(({ role, content }) => (role === "user" ? textOf(content, "\n") : "")).findLast(Boolean) ?? "",
    options: defined({
      model: specOf(call),
      instructions,
      ...conversation,
      tools: tools.length > 0 ? tools : undefined,
      toolChoice: call.toolChoice,
      schema: call.schema,
      settings: Object.keys(settings).length > 0 ? settings : undefined,
      cacheMarks: cacheMarks.length > 0 ? cacheMarks : undefined,
    }),
    result: result ?? null,
    missing,
    defect: defectOf(call, missing, result),
  };
}

function defectOf(
  { finish = "", answer }: TracedCall,
  missing: string[],
  result: Json | undefined,
): string | undefined {
  const ending = ["incomplete", "pause_turn"].includes(finish) ? "truncated" : endingOf(finish);
  if (ending === "truncated") return "its recorded answer was cut short, so it has no reference answer.";
  if (ending === "off-schema") return "its recorded answer was malformed, so it has no reference answer.";
  if (ending === "refused" || answer.some((part) => isLost(part) && part.what === "a refusal"))
    return "the recorded model refused, so it has no reference answer.";
  const logs = missing.includes("the messages")
    ? " If your exporter also writes logs, import them with the spans."
    : "";
  if (missing.length > 0)
    return `it cannot be rebuilt from its trace, for lack of ${missing.join(", and of ")}.${logs} See "What a trace can lose" in docs/reference/trace-sources.md.`;
  return result === undefined ? "its recorded answer is not the JSON that its schema asks for." : undefined;
}

/** What a history lacks without which no API takes it. */
function historyGaps(messages: Message[]): string[] {
  const idsOf = (type: Part["type"]): string[] =>
    messages.flatMap(({ content }) => content.flatMap((part) => (part.type === type && "id" in part ? [part.id] : [])));
  const open = idsOf("toolCall");
  if (open.length > 0 && !messages.some(({ role }) => role === "user")) return ["the earlier turns"];
  for (const id of idsOf("toolResult")) {
    if (!id || !open.includes(id)) return ["the earlier turns"];
    open.splice(open.indexOf(id), 1);
  }
  const isMisplaced = ({ role, content }: Message): boolean =>
    content.some(({ type }) => type === (role === "assistant" ? "image" : "toolCall"));
  return [
    ...(open.length > 0 ? ["the result of a tool"] : []),
    ...(messages.some(isMisplaced) ? ["a message that its role cannot hold"] : []),
  ];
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
  return schema ? (jsonIn(textOf(answer, "")) as Json | undefined) : textOf(answer, "");
}
