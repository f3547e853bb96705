import type OpenAI from "openai";
import { isRecord, type JsonObject } from "../../data/json.js";
import { readUsage } from "./billing.js";
import { breakpoint, cacheControl, cachesOnlyMarks, takesBreakpoints } from "./cache-marks.js";
import { type Thinks, thoughtFields, thoughtsIn } from "./chat-thoughts.js";
import { endingOf } from "./endings.js";
import type { Answer, Api, Endpoint, ProviderReply, Question, Shown } from "./provider.js";
import { argumentsText, plainOr } from "./turns.js";

/** A reply or a chunk of one, with what compatible servers add to OpenAI's. */
interface ChatBody {
  model?: string;
  service_tier?: unknown;
  usage?: unknown;
  x_groq?: { usage?: unknown };
  error?: unknown;
  choices?: {
    index?: number;
    message?: ChatMessage;
    delta?: ChatMessage;
    logprobs?: { content?: Answer["logprobs"] } | null;
    finish_reason?: string | null;
    error?: unknown;
    usage?: unknown;
  }[];
}

interface ChatMessage extends Thinks {
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  tool_calls?: ChatToolCall[] | null;
}

interface ChatToolCall {
  index?: number;
  id?: string;
  extra_content?: Record<string, { thought_signature?: string } | undefined>;
  function?: { name?: string; arguments?: unknown };
}

const OPENAI_MODEL = /^(ft:)?(gpt-\d|o\d|chatgpt-)/;

/** OpenAI's Chat Completions API, which compatible servers speak too. */
export const chatApi: Api = {
  takes: (setting, model) => setting !== "topK" || !OPENAI_MODEL.test(model),
  caches: (model, { service }) => (service === "openrouter" ? /claude|gemini/.test(model) : takesBreakpoints(model)),

  async send(question, client, { body }, endpoint) {
    const { model, schema, tools, toolChoice, settings, stream } = question;
    const { service, foreign } = endpoint;
    const effort = settings.reasoningEffort;
    const hasCap = body?.max_tokens ?? body?.max_completion_tokens;
    const isOpenAI = service === "azure" || OPENAI_MODEL.test(model);
    const request = {
      // OpenAI's reasoning models refuse `max_tokens`, and Ollama reads nothing else.
      ...(!hasCap && { [isOpenAI ? "max_completion_tokens" : "max_tokens"]: settings.maxTokens }),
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
      ...(settings.thinking && { thinking: { type: settings.thinking === "adaptive" ? "enabled" : "disabled" } }),
      ...(question.logprobs && { logprobs: true }),
      ...(isOpenAI && cachesOnlyMarks(question)),
      ...(!foreign && service === "openai" && { store: false }),
      ...body,
      // OpenRouter has an object for it, and refuses a request with both.
      ...(effort &&
        (isRecord(body?.reasoning) ? { reasoning: { ...body.reasoning, effort } } : { reasoning_effort: effort })),
      model,
      messages: messagesOf(question, endpoint),
      ...(schema && {
        response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema } },
      }),
      stream: stream || undefined,
      stream_options: stream ? { include_usage: true } : undefined,
    };
    const { default: Client } = await import("openai");
    return new Client(client).chat.completions.create(request as OpenAI.ChatCompletionCreateParams).asResponse();
  },

  assemble(events): ChatBody {
    const chunks = events as ChatBody[];
    const choices = chunks.flatMap((chunk) => chunk.choices ?? []).filter(({ index }) => !index);
    const deltas = choices.map(({ delta }) => delta ?? {});
    const message = {
      content: deltas.map(({ content }) => textOf(content)).join(""),
      refusal: deltas.map(({ refusal }) => refusal).join(""),
      reasoning_content: deltas.map(({ reasoning_content }) => reasoning_content).join(""),
      reasoning_details: joinDetails(deltas.flatMap(({ reasoning_details }) => reasoning_details ?? [])),
      tool_calls: joinCalls(deltas.flatMap(({ tool_calls }) => tool_calls ?? [])),
    };
    const logprobs = { content: choices.flatMap((choice) => choice.logprobs?.content ?? []) };
    const last = <T, Key extends keyof T>(list: T[], key: Key): T[Key] | undefined =>
      list.findLast((one) => one[key])?.[key];
    return {
      model: last(chunks, "model"),
      service_tier: last(chunks, "service_tier"),
      usage: last(chunks, "usage") ?? last(chunks, "x_groq")?.usage ?? last(choices, "usage"),
      choices: [{ message, logprobs, finish_reason: last(choices, "finish_reason"), error: last(choices, "error") }],
    };
  },

  read(body): ProviderReply {
    const { choices, model, usage, service_tier, error: outer }: ChatBody = Object(body);
    const { message, logprobs, finish_reason: finish = null, error: inner } = choices?.[0] ?? {};
    const reply = { usage: readUsage(usage, "within", service_tier), model };
    const ending = message?.refusal ? "refused" : endingOf(finish);
    const error = outer || inner || (!message && ending !== "refused" && "the reply holds no message");
    if (error || !ending)
      return { ...reply, ending: "error", error: error || `its finish reason is ${JSON.stringify(finish)}` };
    const calls = (message?.tool_calls ?? []).map((call) => ({
      name: call.function?.name ?? "",
      arguments: call.function?.arguments,
    }));
    const text = message?.refusal || textOf(message?.content);
    return { ...reply, ending, text, calls, thoughts: thoughtsIn(message ?? {}), logprobs: logprobs?.content };
  },
};

function messagesOf({ model, system, turns, withoutThoughts }: Question, endpoint: Endpoint): object[] {
  const markOf = endpoint.service === "openrouter" ? cacheControl : breakpoint;
  const contentOf = (content: Shown[]): unknown =>
    plainOr(content, (part) => ({
      ...(part.type === "text"
        ? { type: "text", text: part.text }
        : { type: "image_url", image_url: { url: part.url } }),
      ...markOf(part),
    }));
  const messages = turns.flatMap((turn): object[] => {
    if (turn.role === "user") return [{ role: "user", content: contentOf(turn.content) }];
    const { thoughts, texts, calls } = turn;
    const fields = withoutThoughts ? {} : thoughtFields(thoughts, calls[0]?.id, model, endpoint);
    const asked = calls.map((call, at) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: argumentsText(call) },
      ...(at === 0 && fields.call),
    }));
    // A tool's message holds only text, so its images follow as the user's.
    const images = calls.flatMap(({ id, name, result }): Shown[] =>
      result.images.length > 0
        ? [{ type: "text", text: `The result of ${name} (${id}) holds:` }, ...result.images]
        : [],
    );
    return [
      {
        role: "assistant",
        content: texts.join("\n\n") || null,
        ...(calls.length > 0 && { tool_calls: asked }),
        ...fields.message,
      },
      ...calls.map(({ id, result: { content: text, cache } }) => ({
        role: "tool",
        tool_call_id: id,
        content: contentOf([{ type: "text", text, cache }]),
      })),
      ...(images.length > 0 ? [{ role: "user", content: contentOf(images) }] : []),
    ];
  });
  return system ? [{ role: "system", content: contentOf(system) }, ...messages] : messages;
}

/** Some compatible servers give content as a list of parts, reasoning among them. */
function textOf(content: ChatMessage["content"]): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** OpenRouter streams one text of reasoning in many pieces, with its signature in the last. */
function joinDetails(pieces: JsonObject[]): JsonObject[] {
  const details: JsonObject[] = [];
  for (const piece of pieces) {
    const open = details.at(-1);
    const goesOn = open?.type === "reasoning.text" && piece.type === open.type && piece.index === open.index;
    if (goesOn) Object.assign(open, piece, { text: `${open.text ?? ""}${piece.text ?? ""}` });
    else details.push({ ...piece });
  }
  return details;
}

/** Some servers leave out a piece's `index`, or give every call the same one; a new id or name then starts a call. */
function joinCalls(pieces: ChatToolCall[]): ChatToolCall[] {
  const calls: (ChatToolCall & { function: { name: string; arguments: string } })[] = [];
  for (const { index, id, extra_content, function: piece } of pieces) {
    const open = calls.findLast((call) => index === undefined || call.index === index);
    const isNew = !open || (piece?.name && open.function.name && (id ? id !== open.id : index === undefined));
    const call: (typeof calls)[number] = isNew ? { index, id, function: { name: "", arguments: "" } } : open;
    if (isNew) calls.push(call);
    call.extra_content ??= extra_content;
    call.function.name ||= piece?.name ?? "";
    call.function.arguments += isRecord(piece?.arguments) ? JSON.stringify(piece.arguments) : (piece?.arguments ?? "");
  }
  return calls;
}
