// A whole reply as the stream of events in which each API would have sent it.
import type { JsonObject } from "../data/json.js";
import type { ApiName } from "../model/runner.js";
import { type Attributes, asFields, asList } from "../traces/values.js";

/** The text of the stream that gives `reply`, in answer to the request `asked`. */
export function streamOf(api: ApiName, reply: JsonObject, asked: JsonObject): string {
  const data = (event: Attributes): string => `data: ${JSON.stringify(event)}\n\n`;
  if (api === "chat") return `${chat(reply, asked).map(data).join("")}data: [DONE]\n\n`;
  const events = api === "messages" ? messages(reply) : responses(reply);
  return events.map((event) => `event: ${event.type}\n${data(event)}`).join("");
}

function chat({ choices, usage, ...reply }: Attributes, asked: JsonObject): Attributes[] {
  const chunk = { id: "chatcmpl-streamed", created: 1, ...reply, object: "chat.completion.chunk" };
  const pieces = asList(choices).flatMap((choice, index) => {
    const { message, logprobs, finish_reason } = asFields(choice);
    const said = Object.entries(asFields(message)).filter(([, value]) => Object(value).length > 0);
    const { tool_calls, ...delta } = Object.fromEntries(said);
    const calls = asList(tool_calls).map((call, at) => ({ type: "function", ...asFields(call), index: at }));
    return [
      { index, delta: { role: "assistant", ...delta }, logprobs, finish_reason: null },
      ...calls.map((call) => ({ index, delta: { tool_calls: [call] }, finish_reason: null })),
      { index, delta: {}, finish_reason },
    ];
  });
  const billed = asFields(asked.stream_options).include_usage ? [{ ...chunk, choices: [], usage }] : [];
  return [...pieces.map((piece) => ({ ...chunk, choices: [piece] })), ...billed];
}

function responses(reply: Attributes): Attributes[] {
  const items = asList(reply.output).flatMap((given, output_index) => {
    const item = asFields(given);
    const at = { item_id: item.id, output_index };
    const isCall = item.type === "function_call";
    const empty = isCall ? { arguments: "" } : item.type === "message" && { content: [] };
    const written = [
      { type: "response.function_call_arguments.delta", ...at, delta: item.arguments },
      { type: "response.function_call_arguments.done", ...at, name: item.name, arguments: item.arguments },
    ];
    return [
      { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
      ...(isCall ? written : asList(empty && item.content).flatMap((part, index) => partOf(asFields(part), index, at))),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  return [
    { type: "response.created", response: { ...reply, status: "in_progress", output: [], usage: null } },
    ...items,
    { type: `response.${reply.status}`, response: reply },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}

function partOf(part: Attributes, content_index: number, item: Attributes): Attributes[] {
  const [at, key] = [{ ...item, content_index }, part.type === "refusal" ? "refusal" : "text"];
  return [
    { type: "response.content_part.added", ...at, part: { ...part, [key]: "" } },
    { type: `response.${part.type}.delta`, ...at, delta: part[key], logprobs: [] },
    { type: `response.${part.type}.done`, ...at, [key]: part[key], logprobs: [] },
    { type: "response.content_part.done", ...at, part },
  ];
}

function messages({ content, stop_reason, stop_sequence = null, ...reply }: Attributes): Attributes[] {
  const blocks = asList(content).flatMap((block, index) => {
    const [empty, ...deltas] = piecesOf(asFields(block));
    return [
      { type: "content_block_start", index, content_block: { ...asFields(block), ...empty } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  // Some clients add the last count of output tokens to the first.
  const usage = { ...asFields(reply.usage), output_tokens: 0 };
  return [
    { type: "message_start", message: { ...reply, content: [], stop_reason: null, stop_sequence: null, usage } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason, stop_sequence }, usage: reply.usage },
    { type: "message_stop" },
  ];
}

/** What a block lacks at its start, and the deltas that fill it in. */
function piecesOf({ type, text, thinking, signature, input }: Attributes): Attributes[] {
  if (type === "text") return [{ text: "" }, { type: "text_delta", text }];
  if (type === "thinking")
    return [
      { thinking: "", signature: "" },
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ];
  const partial_json = typeof input === "string" ? input : JSON.stringify(input);
  return input === undefined ? [] : [{ input: {} }, { type: "input_json_delta", partial_json }];
}
