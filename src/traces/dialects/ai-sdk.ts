import { isRecord } from "../../data/json.js";
import type { Settings } from "../../model/conversation.js";
import { usageOf } from "../../model/providers/token-counts.js";
import type { Usage } from "../../model/runner.js";
import { type Dialect, lost } from "../traced-call.js";
import { type Attributes, asFields, asList, asText, parsed, under } from "../values.js";
import { readMessages } from "./messages.js";
import { readParts } from "./parts.js";
import { readRequestBody } from "./request-body.js";
import { readToolChoice, readTools } from "./tools.js";

const MODEL_CALL = /^ai\.(generate|stream)(Text|Object)\.do(Generate|Stream)$/;
/** The SDK records what the app asked for, though these APIs have no such settings. */
const NEVER_SENT = new Map<unknown, (keyof Settings)[]>([
  ["anthropic.messages", ["seed", "frequencyPenalty", "presencePenalty"]],
  ["openai.responses", ["seed", "frequencyPenalty", "presencePenalty", "topK", "stop"]],
  ["openai.chat", ["topK"]],
]);

/** The `ai.*` spans of the Vercel AI SDK 6. Version 7 follows the GenAI conventions. */
export const aiSdk: Dialect = ({ name, attributes, overflowed }, [parent]) => {
  if (!MODEL_CALL.test(asText(attributes["ai.operationId"]) ?? name)) return undefined;
  const providerOptions = parsed(attributes["ai.request.providerOptions"] ?? attributes["ai.settings.providerOptions"]);
  const { settings, tier } = readRequestBody({ ...under(attributes, /^ai\.settings\./), providerOptions }, true);
  const { anthropic, openai } = asFields(parsed(attributes["ai.response.providerMetadata"]));
  const billed = asFields(asFields(anthropic).usage);
  for (const setting of NEVER_SENT.get(attributes["ai.model.provider"]) ?? []) settings[setting] = undefined;
  const isAnyJson = parent?.attributes["ai.settings.output"] === "no-schema";
  const schema = parsed(parent?.attributes["ai.schema"]);
  const tools = readTools(attributes["ai.prompt.tools"]);
  const hasLostTools = overflowed || tools.length < asList(attributes["ai.prompt.tools"]).length;
  const calls = parsed(attributes["ai.response.toolCalls"] ?? []);
  return {
    provider: asText(attributes["ai.model.provider"]),
    model: asText(attributes["ai.model.id"]),
    modelResolved: asText(attributes["ai.response.model"]),
    responseId: asText(attributes["ai.response.id"]),
    messages: readMessages(parsed(attributes["ai.prompt.messages"])),
    tools,
    toolChoice: readToolChoice(attributes["ai.prompt.toolChoice"]),
    schema: isRecord(schema) ? schema : undefined,
    settings: { ...settings, json: isAnyJson || undefined },
    answer: [
      ...readParts(attributes["ai.response.text"] ?? objectText(attributes, parent?.attributes["ai.settings.output"])),
      ...(calls
        ? readParts(asList(calls).map((call) => ({ ...asFields(call), type: "tool-call" })))
        : [lost("its tool calls")]),
    ],
    // `generateObject` fails as a whole when the answer does not fit, and leaves this span as a success.
    finish: parent?.status === "error" && isRecord(schema) ? "error" : asText(attributes["ai.response.finishReason"]),
    usage: tokensOf(attributes, billed),
    tier: asText(asFields(openai).serviceTier ?? billed.service_tier) ?? tier,
    unrecorded: [...(hasLostTools ? ["tools" as const] : []), ...(isAnyJson ? [] : ["schema" as const])],
    lost: [],
  };
};

/** The model writes a list or an enum inside an object. `streamObject` records it without that object. */
function objectText(attributes: Attributes, output: unknown): unknown {
  const text = attributes["ai.response.object"];
  const value = parsed(text);
  if (output === "array" && Array.isArray(value)) return JSON.stringify({ elements: value });
  return output === "enum" && typeof value === "string" ? JSON.stringify({ result: value }) : text;
}

/** Anthropic's own counts are the only place where `generateObject` has cached tokens. */
function tokensOf(attributes: Attributes, anthropic: Attributes): Usage | undefined {
  const { input_tokens: _input, output_tokens: _output, ...cached } = anthropic;
  return usageOf({ ...under(attributes, /^ai\.usage\./), ...cached });
}
