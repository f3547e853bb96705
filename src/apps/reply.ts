// An answer as the body of a reply, in each of the three APIs.
import { toolCallsIn } from "../baseline/conversations.js";
import type { RunCall } from "../baseline/run-call.js";
import type { JsonObject } from "../data/json.js";
import { inputOf, NO_USAGE } from "../model/money/usage.js";
import type { ApiName, Usage } from "../model/runner.js";

interface AppAnswer {
  id: string;
  model: string;
  text: string | undefined;
  calls: { id: string; name: string; arguments: JsonObject }[];
  usage: Usage;
}

/** The reply that an API would have given with the answer of `call`. The ids in it are made from `id`. */
export function replyOf(
  api: ApiName,
  call: Pick<RunCall, "result" | "options" | "modelResolved" | "usage">,
  id: string,
): JsonObject {
  const { result, options, modelResolved, usage = NO_USAGE } = call;
  const calls = toolCallsIn(call).map((one, at) => ({ ...one, id: `call_${id}${at}` }));
  const written = typeof result === "string" && !options.schema ? result : JSON.stringify(result);
  const model = modelResolved ?? options.model?.replace(/^[^/]*\//, "") ?? "";
  return { chat, responses, messages }[api]({ id, model, text: calls.length > 0 ? undefined : written, calls, usage });
}

function chat({ id, model, text, calls, usage }: AppAnswer): JsonObject {
  const tool_calls = calls.map(({ id, name, arguments: given }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(given) },
  }));
  const message = {
    role: "assistant",
    content: text ?? null,
    refusal: null,
    ...(text === undefined && { tool_calls }),
  };
  return {
    id: `chatcmpl-${id}`,
    object: "chat.completion",
    created: 1,
    model,
    choices: [{ index: 0, message, logprobs: null, finish_reason: text === undefined ? "tool_calls" : "stop" }],
    usage: {
      prompt_tokens: inputOf(usage),
      completion_tokens: usage.output,
      total_tokens: usage.total,
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
    },
  };
}

function responses({ id, model, text, calls, usage }: AppAnswer): JsonObject {
  const status = "completed";
  const content = [{ type: "output_text", text: text ?? "", annotations: [] }];
  const called = calls.map(({ id, name, arguments: given }) => ({
    type: "function_call",
    id: `fc_${id}`,
    status,
    call_id: id,
    name,
    arguments: JSON.stringify(given),
  }));
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: 1,
    status,
    model,
    output: text === undefined ? called : [{ type: "message", id: `msg_${id}`, status, role: "assistant", content }],
    usage: {
      input_tokens: inputOf(usage),
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.total,
    },
  };
}

function messages({ id, model, text, calls, usage }: AppAnswer): JsonObject {
  const used = calls.map(({ id, name, arguments: input }) => ({ type: "tool_use", id, name, input }));
  return {
    id: `msg_${id}`,
    type: "message",
    role: "assistant",
    model,
    content: text === undefined ? used : [{ type: "text", text }],
    stop_reason: text === undefined ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
    },
  };
}
