import { isRecord } from "../../data/json.js";
import { usageOf } from "../../model/providers/token-counts.js";
import type { Dialect, TracedCall } from "../traced-call.js";
import {
  type Attributes,
  asFields,
  asList,
  asNumber,
  asText,
  fieldsIn,
  flattenedList,
  parsed,
  under,
} from "../values.js";
import { readAnswer } from "./messages.js";
import { readParts } from "./parts.js";
import { readRequestBody } from "./request-body.js";
import { readResponseBody } from "./response-body.js";
import { fuller } from "./usage.js";

/** OpenInference. Around a provider's SDK it keeps the HTTP bodies; around a framework, only flattened messages. */
export const openInference: Dialect = ({ attributes, overflowed, status }) => {
  if (attributes["openinference.span.kind"] !== "LLM") return undefined;
  const input = parsed(attributes["input.value"]);
  const parameters = fieldsIn(attributes["llm.invocation_parameters"]);
  const isBody =
    isRecord(input) && typeof input.model === "string" && holdsTurns(input.messages ?? input.input ?? input.contents);
  const body = isBody ? input : flattenedBody(attributes, parameters, input);
  const asked = readRequestBody(body, !isBody);
  const isJson = attributes["input.mime_type"] === "application/json" && attributes["input.value"] !== undefined;
  const isCut = !isBody && ((overflowed && !isLangChains(asFields(input).messages)) || (isJson && input === undefined));
  const isText = attributes["output.mime_type"] === "text/plain";
  const response = isText ? undefined : readResponseBody(parsed(attributes["output.value"]));
  const answer = response?.answer.length ? response.answer : flattenedAnswer(attributes, overflowed);
  const finish = response?.finish ?? asText(attributes["llm.finish_reason"]);
  return {
    ...asked,
    // The body has only the name of a class that was given for a schema.
    schema: asked.schema ?? (asked.hadSchema ? readRequestBody(parameters).schema : undefined),
    answer,
    thoughts: response?.thoughts,
    // A stream that the app broke off has no reason for its end, and is not marked as a success.
    finish: finish ?? (body.stream && !status && answer.length > 0 ? "incomplete" : undefined),
    provider: asText(attributes["llm.provider"] ?? attributes["llm.system"]),
    model: asText(body.model ?? attributes["llm.model_name"]),
    modelResolved: response?.modelResolved ?? asText(attributes["llm.model_name"]),
    responseId: response?.responseId,
    usage: fuller(response?.usage, usageOf(under(attributes, /^llm\.token_count\./))),
    tier: response?.tier ?? asked.tier,
    cost: response?.cost ?? asNumber(attributes["llm.cost.total"]),
    // Google's ADK leaves the schema out of its request.
    unrecorded: isBody ? (input.contents ? ["schema"] : []) : ["tools", "schema"],
    lost: [...asked.lost, ...(isCut ? ["a part of the request, which the tracer cut off or hid"] : [])],
  };
};

/** A framework may list its messages as Python prints them. */
function holdsTurns(turns: unknown): boolean {
  return typeof turns === "string" || (Array.isArray(turns) && turns.every((turn) => isRecord(parsed(turn))));
}

function isLangChains(messages: unknown): boolean {
  const [first] = asList(messages);
  return Array.isArray(first) && first.every((message) => asFields(message).lc && asFields(message).kwargs);
}

function flattenedBody(
  attributes: Attributes,
  { instructions, system, ...parameters }: Attributes,
  input: unknown,
): Attributes {
  const tools = flattenedList(attributes, "llm.tools").map((tool) => tool["tool.json_schema"]);
  const messages = messagesOf(attributes, input);
  const { stop_sequences } = asFields(input);
  const hasSystem = asFields(messages[0]).role === "system";
  return { tools, stop_sequences, ...parameters, ...(!hasSystem && { instructions, system }), messages };
}

/** The flattened messages may lack the ids or the arguments of tool calls, so a framework's own are taken first. */
function messagesOf(attributes: Attributes, input: unknown): unknown[] {
  const { messages } = asFields(input);
  if (isLangChains(messages)) return asList(asList(messages)[0]);
  const flattened = flattenedMessages(attributes, "llm.input_messages");
  if (asList(input).some((item) => asFields(item).type === "function_call")) {
    const isBeside = flattened[0]?.role === "system" && asFields(asList(input)[0]).content !== flattened[0].content;
    return [...flattened.slice(0, Number(isBeside)), ...asList(input)];
  }
  if (flattened.length > 0) return flattened;
  return asList([messages, asList(input)[0] && input].find(holdsTurns) ?? parsed(attributes["llm.prompts"]));
}

/** Some of a streamed answer's tool calls may be among the attributes that were dropped. */
function flattenedAnswer(attributes: Attributes, isPartial = false): TracedCall["answer"] {
  if (isPartial) return [];
  const messages = flattenedMessages(attributes, "llm.output_messages");
  if (messages.length > 0) return readAnswer(messages);
  return attributes["output.mime_type"] === "application/json" ? [] : readParts(attributes["output.value"]);
}

/** In the spelling of Chat Completions. */
function flattenedMessages(attributes: Attributes, prefix: string): Attributes[] {
  return flattenedList(attributes, prefix).map((message) => {
    const parts = flattenedList(message, "message.contents")
      .filter((part) => part["message_content.type"] !== "tool_use")
      .map((part) => ({
        type: part["message_content.type"] ?? "text",
        text: part["message_content.text"],
        image_url: part["message_content.image.image.url"],
      }));
    return {
      role: message["message.tool_call_id"] ? "tool" : message["message.role"],
      tool_call_id: message["message.tool_call_id"],
      name: message["message.name"],
      content: parts.length > 0 ? parts : message["message.content"],
      function_call: message["message.function_call_name"],
      tool_calls: flattenedList(message, "message.tool_calls").map((call) => ({
        id: call["tool_call.id"],
        function: { name: call["tool_call.function.name"], arguments: call["tool_call.function.arguments"] },
      })),
    };
  });
}
