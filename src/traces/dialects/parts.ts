// The parts of a message, in every provider's and dialect's spelling.
import { isRecord, type Json } from "../../data/json.js";
import type { Image, Part } from "../../model/conversation.js";
import { imageType } from "../../model/providers/turns.js";
import { cacheMarkOf, isLost, type Lost, lost, type TracedPart } from "../traced-call.js";
import { type Attributes, asFields, asList, asText, defined, snakeKeys, unpacked } from "../values.js";

const DATA_URL = /^data:([^;,]+)[^,]*;base64,/;
const BASE64 = /^[A-Za-z\d+/]+=*$/;
/** What OpenInference writes in place of content that it was told to hide. */
const HIDDEN = "__REDACTED__";
/** A message or a response as Python prints it, which some instrumentations record for its text. */
const PRINTED = /^((Response[A-Z]\w+|ChatCompletion\w*|ChatMessage|ModelResponse)\(\w+=|role='\w+' content=)/;

/** A message's content: a text, or a list of parts. */
export function readParts(content: unknown): TracedPart[] {
  return [content ?? []].flat().flatMap((given) => {
    const mark = cacheMarkOf(given);
    const parts = readPart(isRecord(given) ? typed(given) : { type: "text", text: given });
    return mark ? parts.map((part) => ({ ...part, mark })) : parts;
  });
}

/** Google's parts have no type, and are told by their one field. */
function typed(part: Attributes): Attributes {
  if (part.type) return /reasoning/i.test(String(part.type)) ? { type: "reasoning" } : part;
  const { text, thought, function_call, function_response, inline_data, file_data } = snakeKeys(part);
  if (function_call) return { args: {}, ...snakeKeys(function_call), type: "function_call" };
  if (function_response) return { ...snakeKeys(function_response), type: "tool_call_response" };
  const { mime_type, data, file_uri } = snakeKeys(inline_data ?? file_data);
  if (mime_type) return { type: "blob", mime_type, data, uri: file_uri };
  return text === undefined ? part : { type: thought ? "reasoning" : "text", text };
}

function readPart(part: Attributes): (Part | Lost)[] {
  switch (part.type) {
    case "text":
    case "input_text":
    case "output_text": {
      const text = part.text ?? part.content;
      if (typeof text !== "string" || text === HIDDEN || PRINTED.test(text)) return [lost("the text of a message")];
      return text === "" ? [] : [{ type: "text", text }];
    }
    // These are a message's thoughts.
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
      return [readToolCall(part)];
    case "tool_call_response":
    case "tool_result":
    case "function_call_output":
      return [readToolResult(part, part.response ?? part.result ?? part.output ?? part.content, part.is_error)];
    case "tool-result": {
      const { type, value, reason } = asFields(part.output);
      const content =
        type === "json" || type === "error-json" ? JSON.stringify(value) : (value ?? reason ?? part.result);
      return [readToolResult(part, content, type === "error-text" || type === "error-json")];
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

/** In the Responses API, `id` names the item and `call_id` the call. It is empty where a trace lost it. */
function callId(part: Attributes): string {
  const id = part.call_id ?? part.toolCallId ?? part.tool_use_id ?? part.tool_call_id ?? part.id;
  return asText([id].flat().at(-1)) ?? "";
}

export function readToolCall(call: Attributes): Part | Lost {
  const { toolName, name = toolName, ...rest } = asFields(call.function ?? call);
  const given = rest.arguments ?? rest.input ?? rest.args;
  const values = given === "" ? {} : unpacked(given);
  if (typeof name !== "string" || !isRecord(values)) return lost("the arguments of a tool call");
  return { type: "toolCall", id: callId(call), name, arguments: values as Json };
}

/** The result `given`, with the id and the tool's name that `holder` has for it. */
export function readToolResult(holder: Attributes, given: unknown, isError?: unknown): TracedPart {
  if (given == null || given === HIDDEN) return lost("the result of a tool");
  const { type, value } = asFields(given);
  const blocks = asList(type === "content" ? value : given).map(asFields);
  const isText = ({ type, text, content }: Attributes): boolean =>
    ["text", "input_text"].includes(String(type)) && typeof (text ?? content) === "string";
  const isMedia = ({ type, source, image_url, data, url, file_id, file_data, modality }: Attributes): boolean =>
    /^(input_|image|file|media|document|blob|uri)/.test(String(type)) &&
    Boolean(source ?? image_url ?? data ?? file_id ?? file_data ?? modality ?? (type === "image-url" && url));
  const images = blocks.filter(isMedia).map(image);
  if (images.some(isLost)) return lost("a file in the result of a tool");
  const rest = blocks.filter((block) => !isMedia(block));
  const isTexts = blocks.length > 0 && rest.every(isText);
  const texts = isTexts ? rest.map(({ text, content }) => text ?? content).join("\n") : images.length ? rest : given;
  return defined({
    type: "toolResult",
    id: callId(holder),
    content: typeof texts === "string" ? texts : JSON.stringify(texts),
    isError: isError === true || undefined,
    images: images.length > 0 ? images.map(({ type: _type, ...one }) => one as Image) : undefined,
    tool: asText(holder.name ?? holder.toolName),
  });
}

function image(part: Attributes): TracedPart {
  const source = asFields(part.source);
  const places = [asFields(part.image_url).url, part.image_url, source.data, source.url, part.uri, part.content];
  const place =
    [...places, part.image, part.url, part.base64, part.data, asFields(part.data).data, asFields(part.data).url].find(
      asText,
    ) ?? "";
  const [head = "", inUrl] = DATA_URL.exec(String(place)) ?? [];
  const stated = inUrl ?? asText(source.media_type ?? part.mime_type ?? part.mediaType ?? part.mimeType);
  const isImage = stated ? stated.startsWith("image/") : (part.modality ?? part.type) !== "file";
  if (!isImage || (part.modality ?? "image") !== "image") return lost("a file that is not an image");
  const data = String(place).slice(head.length);
  const mimeType = imageType(data, stated);
  const detail = asFields(part.image_url).detail ?? part.detail;
  const unsent = detail && detail !== "auto" ? "an image's detail" : undefined;
  if (/^https?:\/\//.test(data)) return defined({ type: "image", mimeType, url: data, unsent });
  return mimeType && BASE64.test(data) ? defined({ type: "image", mimeType, data, unsent }) : lost("an image");
}
