import type Anthropic from "@anthropic-ai/sdk";
import type { AgentRunner } from "../runner.js";
import { clientOptions } from "./endpoint.js";
import { type Provider, type ProviderOptions, type Reply, usageOf } from "./provider.js";
import { providerRunner } from "./provider-runner.js";

const DEFAULT_MAX_TOKENS = 32_000;
const ENDINGS = new Map<unknown, "refused" | "truncated" | "off-schema">([
  ["refusal", "refused"],
  ["max_tokens", "truncated"],
  ["model_context_window_exceeded", "truncated"],
  ["schema_enforcement_failed", "off-schema"],
]);

const anthropic: Provider = {
  name: "anthropic",
  officialURL: "https://api.anthropic.com",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  dialect: {
    requiresAllFields: false,
    recasesEnums: true,
    keeps: (keyword, value) => keyword === "minItems" && (value === 0 || value === 1),
    limits: { optional: 24, unions: 16 },
  },

  async ask({ model, prompt, system, images, schema, stream, timeoutMs, signal }, endpoint, options) {
    const { default: Client } = await import("@anthropic-ai/sdk");
    const { messages } = new Client(clientOptions(endpoint, options, timeoutMs));
    const pictures = images.map(
      ({ data, mimeType }): Anthropic.ImageBlockParam => ({
        type: "image",
        source: { type: "base64", media_type: mimeType as Anthropic.Base64ImageSource["media_type"], data },
      }),
    );
    const request: Anthropic.MessageCreateParamsNonStreaming = {
      max_tokens: options.maxTokens ?? DEFAULT_MAX_TOKENS,
      ...{ temperature: options.temperature, ...options.body },
      model,
      ...(system && { system }),
      messages: [{ role: "user", content: images.length > 0 ? [...pictures, { type: "text", text: prompt }] : prompt }],
    };
    if (schema) request.output_config = { ...request.output_config, format: { type: "json_schema", schema } };
    return replyOf(
      await (stream ? messages.stream(request, { signal }).finalMessage() : messages.create(request, { signal })),
    );
  },
};

/** Answers through Anthropic's Messages API. The model is the text after the spec's first `/`, or a bare id. */
export function anthropicRunner(options: ProviderOptions = {}): AgentRunner {
  return providerRunner(anthropic, options);
}

function replyOf(message: (Partial<Anthropic.Message> & { error?: unknown }) | undefined): Reply {
  const { content, error, model, stop_reason, stop_details, usage: billed } = message ?? {};
  const usage =
    typeof billed?.input_tokens === "number" && typeof billed.output_tokens === "number"
      ? usageOf({
          input: billed.input_tokens,
          output: billed.output_tokens,
          cacheRead: billed.cache_read_input_tokens ?? 0,
          cacheWrite: billed.cache_creation_input_tokens ?? 0,
        })
      : undefined;
  if (error || !Array.isArray(content)) return { ending: "error", error: error || "the reply holds no message", usage };
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
  return {
    ending: ENDINGS.get(stop_reason) ?? "complete",
    text: text || (stop_details?.explanation ?? ""),
    usage,
    model,
  };
}
