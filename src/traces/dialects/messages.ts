// Messages, as the providers' APIs, the frameworks and the GenAI conventions spell them. The spellings do not clash,
// and dialects mix them, so one reader takes all.
import { isRecord, type JsonObject } from "../../data/json.js";
import type { Thought } from "../../model/conversation.js";
import { cacheMarkOf, isLost, lost, type TracedMessage, type TracedPart } from "../traced-call.js";
import { type Attributes, asFields, asList, asText, parsed } from "../values.js";
import { readParts, readToolCall, readToolResult } from "./parts.js";

const ROLES = new Map<unknown, TracedMessage["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["ai", "assistant"],
  ["tool", "tool"],
  // smolagents sends these two as plain text.
  ["tool-call", "assistant"],
  ["tool-response", "user"],
]);

/** A list of messages, of their JSON texts, or of the items of OpenAI's Responses API. A text is a user's message. */
export function readMessages(list: unknown): TracedMessage[] {
  const called = new Set<unknown>();
  const messages = typeof list === "string" ? [{ role: "user", content: list }] : asList(list).flat();
  return messages.map((given) => {
    // Several plain texts are messages as Python prints them.
    if (typeof given === "string" && messages.length > 1 && !isRecord(parsed(given)))
      return { role: "user", content: [lost("the messages")] };
    const message = readMessage(fieldsOf(given), called);
    for (const part of message.content) if (part.type === "toolCall") called.add(part.name);
    return message;
  });
}

/** What a model answered, given as messages. */
export function readAnswer(list: unknown): TracedPart[] {
  return readMessages(list).flatMap(({ content }) => content);
}

/** A system prompt that stands beside the messages. */
export function readSystem(content: unknown): TracedMessage[] {
  return content ? [{ role: "system", content: readParts(content), beside: true }] : [];
}

/** LangChain tells a message's role by its class or its `type`, and may wrap its fields. */
function fieldsOf(given: unknown): Attributes {
  const inner = asFields(parsed(given));
  if (typeof given === "string" && !(inner.role ?? inner.type)) return { role: "user", content: given };
  const fields = asFields(inner.lc ? inner.kwargs : inner.type && isRecord(inner.data) ? inner.data : inner);
  const kind = String(inner.lc ? asList(inner.id).at(-1) : inner.type).replace(/Message(Chunk)?$/, "");
  const role = fields.role ?? (ROLES.has(kind.toLowerCase()) ? kind.toLowerCase() : undefined);
  const { tool_calls, ...additional } = asFields(fields.additional_kwargs);
  const calls = asList(fields.tool_calls).length > 0 ? fields.tool_calls : tool_calls;
  return role ? { ...additional, ...fields, role, tool_calls: calls } : fields;
}

/** `called` holds the names of the tools that earlier messages called. */
function readMessage(message: Attributes, called: Set<unknown>): TracedMessage {
  // Langfuse gives a result the name of its tool for a role.
  const isNamed = called.has(message.role) && !ROLES.has(message.role);
  const role = isNamed ? "tool" : (ROLES.get(message.role) ?? (message.parts && !message.role ? "user" : undefined));
  if (!role) {
    const content = message.role
      ? [lost(`a message with the role ${JSON.stringify(message.role)}`)]
      : readParts([message]);
    return { role: content[0]?.type === "toolResult" ? "tool" : "assistant", content, thoughts: thoughtsIn([message]) };
  }
  const body = message.parts ?? message.content;
  if (role === "tool" && asFields(asList(parsed(body))[0]).function && !message.tool_call_id)
    return readMessage({ role: "assistant", tool_calls: parsed(body) }, called);
  const isParts = asList(body).some((part) => /^tool.(result|call_response)$/.test(String(asFields(part).type)));
  if (role === "tool" && !message.parts && !isParts && (message.tool_call_id || message.id || called.size > 0)) {
    const holder = isNamed ? { name: message.role, ...message } : message;
    return { role, content: marked([readToolResult(holder, body, message.status === "error")], message) };
  }
  const isBlank = role !== "assistant" && (body == null || (Array.isArray(body) && body.length === 0));
  // A vendor may have parsed the JSON that a model wrote.
  const isParsed = role === "assistant" && isRecord(body) && readParts(body).some(isLost);
  const parts = isBlank ? [lost("the text of a message")] : readParts(isParsed ? JSON.stringify(body) : body);
  // LangChain lists a call again that is among the parts already.
  const isListed = parts.some(({ type }) => type === "toolCall");
  const calls = asList(message.tool_calls).map((call) => readToolCall(asFields(call)));
  const content: TracedPart[] = [
    ...(isListed && calls.length > 0 ? parts.filter(({ type }) => type !== "toolCall") : parts),
    ...calls,
    ...(message.refusal ? [lost("a refusal")] : []),
    ...(message.function_call && calls.length === 0 ? [lost("a function call without an id")] : []),
    ...(message.audio ? [lost("audio")] : []),
  ];
  if (role === "user" && message.name && content[0]) content[0] = { unsent: "a message's name", ...content[0] };
  return { role, content: marked(content, message), thoughts: role === "assistant" ? thoughtsOf(message, body) : [] };
}

/** A cache mark on a message is one on its last part. */
function marked(content: TracedPart[], message: Attributes): TracedPart[] {
  const mark = cacheMarkOf(message);
  return mark ? content.map((part, at) => (at === content.length - 1 ? { ...part, mark } : part)) : content;
}

function thoughtsOf(message: Attributes, body: unknown): Thought[] {
  const text = asText(message.reasoning_content);
  const parts = [body, message.thinking_blocks, message.tool_calls].flatMap(asList).map(asFields);
  // LangChain keeps Gemini's signatures by the ids of the calls.
  const [signature] = Object.values(asFields(message.__gemini_function_call_thought_signatures__));
  return [
    ...(text ? [{ kind: "text" as const, text }] : []),
    ...asList(message.reasoning_details).map((block) => ({ kind: "openrouter" as const, block: block as JsonObject })),
    ...thoughtsIn([...parts, { name: "call", thought_signature: signature }]),
  ];
}

function thoughtsIn(parts: Attributes[]): Thought[] {
  return parts.flatMap((part): Thought[] => {
    const block = part as JsonObject;
    if (part.type === "redacted_thinking" || (part.type === "thinking" && part.signature && "thinking" in part))
      return [{ kind: "anthropic", block }];
    if (part.type === "reasoning" && part.encrypted_content) return [{ kind: "responses", block }];
    const text = /^(reasoning|thinking)$/.test(String(part.type)) && asText(part.text ?? part.content);
    const options = asFields(part.extra_content ?? part.providerOptions);
    const signed = asText(asFields(options.anthropic).signature);
    if (text && signed) return [{ kind: "anthropic", block: { type: "thinking", thinking: text, signature: signed } }];
    if (text) return [{ kind: "text", text }];
    const google = { ...part, ...asFields(part.provider_specific_fields), ...asFields(options.google) };
    const signature = asText(google.thought_signature ?? google.thoughtSignature);
    return signature && part.text === undefined ? [{ kind: "gemini", signature }] : [];
  });
}
