// Messages, as OpenAI's two APIs, Anthropic's, the AI SDK and the GenAI conventions spell them. The spellings do not
// clash, and dialects mix them, so one reader takes all.
import { isRecord, type Json } from "../../data/json.js";
import type { Part } from "../../model/conversation.js";
import { type Lost, lost, type TracedMessage } from "../traced-call.js";
import { asFields, asList, asText, defined, type Fields, parsed } from "../values.js";

const ROLES = new Map<unknown, TracedMessage["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["tool", "tool"],
]);
const DATA_URL = /^data:([^;,]+)[^,]*;base64,/;
const BASE64 = /^[A-Za-z\d+/]+=*$/;
/** How each kind of image starts in base64. The AI SDK lets an app leave the kind out. */
const IMAGE_TYPES = [
  ["iVBOR", "image/png"],
  ["/9j/", "image/jpeg"],
  ["R0lG", "image/gif"],
  ["UklGR", "image/webp"],
] as const;
/** What OpenInference writes in place of content that it was told to hide. */
const HIDDEN = "__REDACTED__";

/** A list of messages, or of the items of OpenAI's Responses API. */
export function readMessages(list: unknown): TracedMessage[] {
  return asList(list).map(asFields).map(readMessage);
}

/** What a model answered, given as messages. */
export function readAnswer(list: unknown): (Part | Lost)[] {
  return readMessages(list).flatMap(({ content }) => content);
}

/** A system prompt that stands beside the messages. */
export function readSystem(content: unknown): TracedMessage[] {
  return content ? [{ role: "system", content: readParts(content), beside: true }] : [];
}

/** A message's content: a text, or a list of parts. */
export function readParts(content: unknown): (Part | Lost)[] {
  return [content ?? []].flat().flatMap((part) => readPart(isRecord(part) ? part : { type: "text", text: part }));
}

function readMessage(message: Fields): TracedMessage {
  const role = ROLES.get(message.role);
  if (!role) {
    const content = message.role
      ? [lost(`a message with the role ${JSON.stringify(message.role)}`)]
      : readPart(message);
    return { role: content[0]?.type === "toolResult" ? "tool" : "assistant", content };
  }
  const id = message.tool_call_id ?? message.id;
  if (role === "tool" && id && !message.parts) return { role, content: [toolResult(id, message.content)] };
  const body = message.parts ?? message.content;
  const calls = asList(message.tool_calls).map(asFields);
  const isBlank = role !== "assistant" && (body == null || (Array.isArray(body) && body.length === 0));
  return {
    role,
    content: [
      ...(isBlank ? [lost("the text of a message")] : readParts(body)),
      ...calls.map((call) => toolCall(call.id, asFields(call.function).name, asFields(call.function).arguments)),
      ...(message.refusal ? [lost("a refusal")] : []),
      ...(message.function_call ? [lost("a function call without an id")] : []),
      ...(message.audio ? [lost("audio")] : []),
    ],
  };
}

function readPart(part: Fields): (Part | Lost)[] {
  switch (part.type) {
    case "text":
    case "input_text":
    case "output_text": {
      const text = part.text ?? part.content;
      if (typeof text !== "string" || text === HIDDEN) return [lost("the text of a message")];
      return text === "" ? [] : [{ type: "text", text }];
    }
    // One model's reasoning cannot be given to another.
    case "reasoning":
    case "thinking":
    case "redacted_thinking":
      return [];
    // These pass between the AI SDK and the app, and no model sees them.
    case "tool_approval_request":
    case "tool_approval_response":
      return [];
    case "tool_call":
    case "tool-call":
    case "tool_use":
    case "function_call":
      if (part.providerExecuted) return [lost("a tool that the provider runs")];
      return [toolCall(callId(part), part.toolName ?? part.name, part.arguments ?? part.input ?? part.args)];
    case "tool_call_response":
    case "tool_result":
    case "function_call_output":
      return [toolResult(callId(part), part.response ?? part.result ?? part.output ?? part.content, part.is_error)];
    case "tool-result": {
      const { type, value, reason } = asFields(part.output);
      const content =
        type === "json" || type === "error-json" ? JSON.stringify(value) : (value ?? reason ?? part.result);
      return [toolResult(callId(part), content, type === "error-text" || type === "error-json")];
    }
    case "image":
    case "image_url":
    case "input_image":
    case "file":
    case "blob":
    case "uri":
      return [image(part)];
    case "refusal":
      return [lost("a refusal")];
    default:
      return [lost(`content of the type ${JSON.stringify(part.type ?? null)}`)];
  }
}

/** In the Responses API, `id` names the item and `call_id` the call. */
function callId(part: Fields): unknown {
  return part.call_id ?? part.toolCallId ?? part.tool_use_id ?? part.id;
}

function toolCall(id: unknown, name: unknown, given: unknown): Part | Lost {
  const values = given === "" ? {} : parsed(given);
  if (typeof name !== "string" || !isRecord(values)) return lost("the arguments of a tool call");
  return { type: "toolCall", id: asText(id) ?? "", name, arguments: values as Json };
}

function toolResult(id: unknown, given: unknown, isError?: unknown): Part | Lost {
  if (given == null || given === HIDDEN) return lost("the result of a tool");
  const { type, value } = asFields(given);
  const blocks = asList(type === "content" ? value : given).map(asFields);
  const isText = ({ type, text }: Fields): boolean =>
    ["text", "input_text"].includes(String(type)) && typeof text === "string";
  const isMedia = ({ type, source, image_url, data, file_id, file_data }: Fields): boolean =>
    /^(input_|image|file|media|document)/.test(String(type)) &&
    Boolean(source ?? image_url ?? data ?? file_id ?? file_data);
  if (blocks.some(isMedia)) return lost("an image or a file in the result of a tool");
  const texts = blocks.length > 0 && blocks.every(isText) ? blocks.map(({ text }) => text).join("\n") : given;
  const content = typeof texts === "string" ? texts : JSON.stringify(texts);
  return { type: "toolResult", id: asText(id) ?? "", content, ...(isError === true && { isError }) };
}

function image(part: Fields): Part | Lost {
  const source = asFields(part.source);
  const places = [asFields(part.image_url).url, part.image_url, source.data, source.url, part.uri, part.content];
  const place =
    [...places, part.image, part.data, asFields(part.data).data, asFields(part.data).url].find(asText) ?? "";
  const [head = "", inUrl] = DATA_URL.exec(String(place)) ?? [];
  const stated = inUrl ?? asText(source.media_type ?? part.mime_type ?? part.mediaType ?? part.mimeType);
  const isImage = stated ? stated.startsWith("image/") : (part.modality ?? part.type) !== "file";
  if (!isImage || (part.modality ?? "image") !== "image") return lost("a file that is not an image");
  const data = String(place).slice(head.length);
  const mimeType = stated && stated !== "image/*" ? stated : IMAGE_TYPES.find(([start]) => data.startsWith(start))?.[1];
  if (/^https?:\/\//.test(data)) return defined({ type: "image", mimeType, url: data });
  return mimeType && BASE64.test(data) ? { type: "image", mimeType, data } : lost("an image");
}
