// The body of a response from a provider's API, or what a framework or a wrapper keeps of it.
import { isRecord } from "../../data/json.js";
import { usageOf } from "../../model/providers/token-counts.js";
import type { TracedCall } from "../traced-call.js";
import { type Attributes, asFields, asList, asNumber, asText, snakeKeys } from "../values.js";
import { readMessages } from "./messages.js";

const ANSWERS = /^(assistant|model|ai|AIMessage(Chunk)?)$/;
const BODIES = ["content", "parts", "tool_calls", "refusal"];
const ITEMS = /^(message|reasoning|\w+_call|text|thinking|redacted_thinking|tool_use|tool-call)$/;
/** A framework may give a message an id of its own. */
const PROVIDERS_ID = /^(chatcmpl|msg_|resp_|gen-)/;

/** Reads a response. `undefined` if `value` has no known shape, as when it is only the JSON that a model wrote. */
export function readResponseBody(value: unknown): (Partial<TracedCall> & Pick<TracedCall, "answer">) | undefined {
  const body = snakeKeys(value);
  const choices = body.choices ?? body.candidates ?? body.generations ?? value;
  const choice = snakeKeys([choices].flat(2)[0]);
  const items = itemsOf(value, body, choice);
  if (!items) return undefined;
  const messages = readMessages(items);
  // LangChain keeps the provider's fields beside the message, or within it.
  const message = asFields(asFields(items[0]).kwargs ?? items[0]);
  const facts = { ...snakeKeys(body.llm_output), ...snakeKeys(message.response_metadata), ...body };
  const { finish_reason, stop_reason, status } = { ...facts, ...asFields(choice.generation_info), ...choice };
  const billed = asFields(facts.usage ?? facts.token_usage);
  const isAnthropics = "cache_read_input_tokens" in billed && !("prompt_tokens" in billed);
  const isWhole = Boolean(body.choices) || body.object === "response" || body.type === "message";
  return {
    answer: messages.flatMap(({ content }) => content),
    thoughts: messages.flatMap(({ thoughts = [] }) => thoughts),
    finish: asText(finish_reason ?? stop_reason ?? facts.status ?? status)?.toLowerCase(),
    modelResolved: asText(facts.model ?? facts.model_name ?? facts.model_version),
    responseId: isWhole
      ? asText(body.id)
      : [facts.id, asFields(message.response_metadata).id, message.id].map(String).find((id) => PROVIDERS_ID.test(id)),
    usage: usageOf(billed, isAnthropics) ?? usageOf(body.usage_metadata ?? message.usage_metadata),
    tier: billed.speed === "fast" ? "fast" : asText(facts.service_tier ?? billed.service_tier),
    cost: asNumber(billed.cost),
  };
}

/** The answer as messages, or as the items of the Responses API. */
function itemsOf(value: unknown, body: Attributes, choice: Attributes): unknown[] | undefined {
  const isChoice = "index" in choice || "finish_reason" in choice || "generations" in body;
  if (isAnswer(choice.message) || (isChoice && isRecord(choice.message)))
    return [{ role: "assistant", ...asFields(choice.message) }];
  if (isChoice && (body.choices ?? body.generations) && typeof choice.text === "string")
    return [{ role: "assistant", content: choice.text }];
  if (isAnswer(choice.content)) return [choice.content];
  if (body.object === "response" || (body.id && asList(body.output).some(isItem))) return asList(body.output);
  const list = [value].flat();
  if (list.length > 0 && list.every(isItem) && (Array.isArray(value) || body.call_id)) return list;
  if (isAnswer(list[0])) return list.slice(0, 1);
  if ((body.stop_reason ?? body.finish_reason) && (body.content ?? body.text ?? body.tool_calls) !== undefined)
    return [{ role: "assistant", content: body.content ?? body.text, tool_calls: body.content ? [] : body.tool_calls }];
  // The AI SDK's tool calls, with no message around them.
  return asFields(list[0]).toolCallId ? [{ role: "assistant", tool_calls: list }] : undefined;
}

function isAnswer(value: unknown): boolean {
  const { role, type, lc, ...rest } = asFields(value);
  return lc === 1 || (ANSWERS.test(String(role ?? type)) && BODIES.some((key) => key in rest));
}

function isItem(value: unknown): boolean {
  return ITEMS.test(String(asFields(value).type));
}
