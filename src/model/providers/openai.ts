import type OpenAI from "openai";
import type { AgentRunner, Usage } from "../runner.js";
import { clientOptions } from "./endpoint.js";
import { type Provider, type ProviderOptions, type Reply, usageOf } from "./provider.js";
import { providerRunner } from "./provider-runner.js";

/** What compatible servers add to OpenAI's reply. */
type Completion = Partial<Omit<OpenAI.ChatCompletion, "choices" | "usage">> & {
  error?: unknown;
  choices?: { message?: Partial<OpenAI.ChatCompletionMessage>; finish_reason?: string; error?: unknown }[];
  usage?: Partial<OpenAI.CompletionUsage> & { cost?: unknown };
};

const OPENAI_MODEL = /^(ft:)?(gpt-\d|o\d|chatgpt-)/;
/** A local server spells a length bound out in its grammar, and refuses a long one. */
const LONGEST_BOUND = 1000;

const openai: Provider = {
  name: "openai",
  officialURL: "https://api.openai.com/v1",
  keyVariables: ["OPENAI_API_KEY"],
  dialect: {
    requiresAllFields: true,
    recasesEnums: false,
    keeps: (keyword, value) =>
      typeof value === "number" &&
      (/^(min|max|exclusiveMin|exclusiveMax)imum$/.test(keyword) ||
        (/^(min|max)(Items|Length)$/.test(keyword) && value <= LONGEST_BOUND)),
    limits: { fields: 5000, depth: 10 },
  },

  async ask({ model, prompt, system, images, schema, stream, timeoutMs, signal }, endpoint, options) {
    const { default: Client } = await import("openai");
    const { completions } = new Client(clientOptions(endpoint, options, timeoutMs)).chat;
    const pictures = images.map(
      ({ data, mimeType }): OpenAI.ChatCompletionContentPart => ({
        type: "image_url",
        image_url: { url: `data:${mimeType};base64,${data}` },
      }),
    );
    const request: Omit<OpenAI.ChatCompletionCreateParamsNonStreaming, "stream"> = {
      // OpenAI's reasoning models refuse `max_tokens`, and Ollama reads nothing else.
      [OPENAI_MODEL.test(model) ? "max_completion_tokens" : "max_tokens"]: options.maxTokens,
      temperature: options.temperature,
      ...(!endpoint.foreign && { store: false }),
      ...options.body,
      model,
      messages: [
        ...(system ? [{ role: "system" as const, content: system }] : []),
        { role: "user", content: images.length > 0 ? [...pictures, { type: "text", text: prompt }] : prompt },
      ],
    };
    if (schema)
      request.response_format = { type: "json_schema", json_schema: { name: "answer", strict: true, schema } };
    if (!stream) return replyOf(await completions.create(request, { signal }));
    const streamed = completions.stream({ ...request, stream_options: { include_usage: true } }, { signal });
    return replyOf(await streamed.finalChatCompletion());
  },
};

/**
 * Answers through the Chat Completions API of OpenAI or, with `baseURL`, of a compatible server. The model is the text
 * after the spec's first `/`, or a bare id.
 */
export function openaiRunner(options: ProviderOptions = {}): AgentRunner {
  return providerRunner(openai, options);
}

function replyOf(completion: Completion | undefined): Reply {
  const { message, finish_reason: finish, error: choiceError } = completion?.choices?.[0] ?? {};
  const reply = { usage: completion?.usage ? usageFrom(completion.usage) : undefined, model: completion?.model };
  const error = completion?.error || choiceError || (/error|abort/.test(finish ?? "") && `it ended with "${finish}"`);
  if (error) return { ...reply, ending: "error", error };
  const text = textOf(message?.content);
  if (message?.refusal || finish === "content_filter")
    return { ...reply, ending: "refused", text: message?.refusal || text };
  if (!message) return { ...reply, ending: "error", error: "the reply holds no message" };
  return { ...reply, ending: finish === "length" ? "truncated" : "complete", text };
}

/** Some compatible servers give content as a list of parts. */
function textOf(content: string | { type: string; text?: string }[] | null | undefined): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

function usageFrom(billed: NonNullable<Completion["usage"]>): Usage {
  const { prompt_tokens: prompt, completion_tokens: completion, prompt_tokens_details: details } = billed;
  const total = billed.total_tokens ?? 0;
  const cost = typeof billed.cost === "number" ? billed.cost : 0;
  if (typeof prompt !== "number" || typeof completion !== "number") {
    return { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total, cost };
  }
  const cacheRead = details?.cached_tokens ?? 0;
  const cacheWrite = details?.cache_write_tokens ?? 0;
  // Some compatible servers count reasoning in the total only.
  const output = Math.max(completion, total - prompt);
  return usageOf({ input: Math.max(0, prompt - cacheRead - cacheWrite), output, cacheRead, cacheWrite }, cost);
}
