import type OpenAI from "openai";
import { isRecord } from "../../data/json.js";
import { readUsage } from "./billing.js";
import type { Answer, Api, Reply, Turn } from "./provider.js";
import { argumentsText, plainOr } from "./turns.js";

/** A reply or a chunk of one, with what compatible servers add to OpenAI's. */
interface Body {
  model?: string;
  service_tier?: unknown;
  usage?: unknown;
  x_groq?: { usage?: unknown };
  error?: unknown;
  choices?: {
    index?: number;
    message?: Said;
    delta?: Said;
    finish_reason?: string | null;
    error?: unknown;
    usage?: unknown;
  }[];
}

interface Said {
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: ToolCall[] | null;
}

interface ToolCall {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
}

const OPENAI_MODEL = /^(ft:)?(gpt-\d|o\d|chatgpt-)/;
/** Finish reasons by what they mean, in lower case. Any other is an error. */
const ENDINGS: [Answer["ending"], RegExp][] = [
  ["complete", /^(stop|stop_sequence|eos|eos_token|end_turn|complete|tool_calls?|tool_use|function_call)$/],
  ["truncated", /^(length|max_tokens|model_length|model_context_window_exceeded)$/],
  ["off-schema", /malformed_function_call$/],
  ["refused", /^(content_filter.*|refusal|safety|sensitive|recitation|prohibited_content|guardrail_intervened)$/],
];

/** OpenAI's Chat Completions API, which compatible servers speak too. */
export const chatApi: Api = {
  takes: (setting, _, model) => setting !== "thinkingBudget" && (setting !== "topK" || !OPENAI_MODEL.test(model)),

  async send({ model, system, turns, schema, tools, toolChoice, settings, stream }, client, { body }, { foreign }) {
    const effort = settings.reasoningEffort;
    const hasCap = body?.max_tokens ?? body?.max_completion_tokens;
    const request = {
      // OpenAI's reasoning models refuse `max_tokens`, and Ollama reads nothing else.
      ...(!hasCap && { [OPENAI_MODEL.test(model) ? "max_completion_tokens" : "max_tokens"]: settings.maxTokens }),
      temperature: settings.temperature,
      top_p: settings.topP,
      top_k: settings.topK,
      stop: settings.stop,
      seed: settings.seed,
      frequency_penalty: settings.frequencyPenalty,
      presence_penalty: settings.presencePenalty,
      parallel_tool_calls: settings.parallelToolCalls,
      tools: tools?.map((tool) => ({ type: "function", function: tool })),
      tool_choice: typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice,
      ...(settings.json && { response_format: { type: "json_object" } }),
      ...(!foreign && { store: false }),
      ...body,
      // OpenRouter has an object for it, and refuses a request with both.
      ...(effort &&
        (isRecord(body?.reasoning) ? { reasoning: { ...body.reasoning, effort } } : { reasoning_effort: effort })),
      model,
      messages: [...(system ? [{ role: "system", content: system }] : []), ...turns.flatMap(messagesOf)],
      ...(schema && {
        response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema } },
      }),
      stream: stream || undefined,
      stream_options: stream ? { include_usage: true } : undefined,
    };
    const { default: Client } = await import("openai");
    return new Client(client).chat.completions.create(request as OpenAI.ChatCompletionCreateParams).asResponse();
  },

  assemble(events): Body {
    const chunks = events as Body[];
    const choices = chunks.flatMap((chunk) => chunk.choices ?? []).filter(({ index }) => !index);
    const deltas = choices.map(({ delta }) => delta ?? {});
    const message = {
      content: deltas.map(({ content }) => textOf(content)).join(""),
      refusal: deltas.map(({ refusal }) => refusal).join(""),
      tool_calls: joinCalls(deltas.flatMap(({ tool_calls }) => tool_calls ?? [])),
    };
    const last = <T, Key extends keyof T>(list: T[], key: Key): T[Key] | undefined =>
      list.findLast((one) => one[key])?.[key];
    return {
      model: last(chunks, "model"),
      service_tier: last(chunks, "service_tier"),
      usage: last(chunks, "usage") ?? last(chunks, "x_groq")?.usage ?? last(choices, "usage"),
      choices: [{ message, finish_reason: last(choices, "finish_reason"), error: last(choices, "error") }],
    };
  },

  read(body): Reply {
    const { choices, model, usage, service_tier, error: outer }: Body = Object(body);
    const { message, finish_reason: finish = null, error: inner } = choices?.[0] ?? {};
    const reply = { usage: readUsage(usage, "within", service_tier), model };
    const ending = message?.refusal
      ? "refused"
      : ENDINGS.find(([, names]) => names.test(String(finish).toLowerCase()))?.[0];
    const error = outer || inner || (!message && ending !== "refused" && "the reply holds no message");
    if (error || !ending)
      return { ...reply, ending: "error", error: error || `its finish reason is ${JSON.stringify(finish)}` };
    const calls = (message?.tool_calls ?? []).map((call) => ({
      name: call.function?.name ?? "",
      arguments: call.function?.arguments,
    }));
    return { ...reply, ending, text: message?.refusal || textOf(message?.content), calls };
  },
};

function messagesOf(turn: Turn): object[] {
  if (turn.role === "user") {
    const content = plainOr(turn.content, (part) =>
      part.type === "text" ? part : { type: "image_url", image_url: { url: part.url } },
    );
    return [{ role: "user", content }];
  }
  const { texts, calls } = turn;
  const asked = calls.map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: argumentsText(call) },
  }));
  return [
    { role: "assistant", content: texts.join("\n\n") || null, ...(calls.length > 0 && { tool_calls: asked }) },
    ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result.content })),
  ];
}

/** Some compatible servers give content as a list of parts, reasoning among them. */
function textOf(content: Said["content"]): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** Some servers leave out a piece's `index`, or give every call the same one; a new id or name then starts a call. */
function joinCalls(pieces: ToolCall[]): ToolCall[] {
  const calls: (ToolCall & { function: { name: string; arguments: string } })[] = [];
  for (const { index, id, function: piece } of pieces) {
    const open = calls.findLast((call) => index === undefined || call.index === index);
    const isNew = !open || (piece?.name && open.function.name && (id ? id !== open.id : index === undefined));
    const call = isNew ? { index, id, function: { name: "", arguments: "" } } : open;
    if (isNew) calls.push(call);
    call.function.name ||= piece?.name ?? "";
    call.function.arguments += isRecord(piece?.arguments) ? JSON.stringify(piece.arguments) : (piece?.arguments ?? "");
  }
  return calls;
}
