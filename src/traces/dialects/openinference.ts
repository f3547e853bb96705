import { isRecord } from "../../data/json.js";
import { type Dialect, type TracedCall, usageOf } from "../traced-call.js";
import { asFields, asList, asText, type Fields, flattenedList, parsed } from "../values.js";
import { readAnswer, readParts } from "./messages.js";
import { readRequestBody } from "./request-body.js";

/** OpenInference. Around a provider's SDK it keeps the HTTP bodies; around a framework, only flattened messages. */
export const openInference: Dialect = ({ attributes, overflowed, status }) => {
  if (attributes["openinference.span.kind"] !== "LLM") return undefined;
  const input = parsed(attributes["input.value"]);
  const isBody = isRecord(input) && typeof input.model === "string" && ("messages" in input || "input" in input);
  const body = isBody ? input : flattenedBody(attributes);
  const asked = readRequestBody(body);
  const isJson = attributes["input.mime_type"] === "application/json" && attributes["input.value"] !== undefined;
  const isCut = !isBody && (overflowed || (isJson && input === undefined));
  const response = attributes["output.mime_type"] === "text/plain" ? {} : asFields(parsed(attributes["output.value"]));
  const { answer, finish } = answerOf(response, attributes, overflowed);
  const count = (name: string): unknown => attributes[`llm.token_count.${name}`];
  return {
    ...asked,
    answer,
    // A stream that the app broke off has no reason for its end, and is not marked as a success.
    finish: finish ?? (body.stream && !status && answer.length > 0 ? "incomplete" : undefined),
    provider: asText(attributes["llm.provider"] ?? attributes["llm.system"]),
    model: asText(body.model ?? attributes["llm.model_name"]),
    modelResolved: asText(response.model ?? attributes["llm.model_name"]),
    responseId: asText(response.id),
    usage: usageOf({
      input: count("prompt"),
      output: count("completion"),
      cacheRead: count("prompt_details.cache_read"),
      cacheWrite: count("prompt_details.cache_write"),
    }),
    unrecorded: isBody ? [] : ["tools", "schema"],
    lost: [...asked.lost, ...(isCut ? ["a part of the request, which the tracer cut off or hid"] : [])],
  };
};

function flattenedBody(attributes: Fields): Fields {
  const tools = flattenedList(attributes, "llm.tools").map((tool) => tool["tool.json_schema"]);
  const messages = flattenedMessages(attributes, "llm.input_messages");
  const { instructions, system, ...parameters } = asFields(parsed(attributes["llm.invocation_parameters"]));
  return { tools, ...parameters, ...(messages[0]?.role !== "system" && { instructions, system }), messages };
}

function answerOf(response: Fields, attributes: Fields, overflowed: boolean): Pick<TracedCall, "answer" | "finish"> {
  const [choice] = asList(response.choices).map(asFields);
  if (choice) return { answer: readAnswer([choice.message ?? []].flat()), finish: asText(choice.finish_reason) };
  if (response.type === "message") return { answer: readParts(response.content), finish: asText(response.stop_reason) };
  if (response.object === "response") return { answer: readAnswer(response.output), finish: asText(response.status) };
  // Some of a streamed answer's tool calls may be among the attributes that were dropped.
  if (overflowed) return { answer: [] };
  const messages = flattenedMessages(attributes, "llm.output_messages");
  const text = attributes["output.mime_type"] === "application/json" ? undefined : attributes["output.value"];
  return {
    answer: messages.length > 0 ? readAnswer(messages) : readParts(text),
    finish: asText(attributes["llm.finish_reason"]),
  };
}

/** In the spelling of Chat Completions. */
function flattenedMessages(attributes: Fields, prefix: string): Fields[] {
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
      content: parts.length > 0 ? parts : message["message.content"],
      function_call: message["message.function_call_name"],
      tool_calls: flattenedList(message, "message.tool_calls").map((call) => ({
        id: call["tool_call.id"],
        function: { name: call["tool_call.function.name"], arguments: call["tool_call.function.arguments"] },
      })),
    };
  });
}
