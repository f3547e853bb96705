import type { AgentRunner } from "../runner.js";
import { chatApi } from "./chat-api.js";
import type { OpenAIOptions, Provider } from "./provider.js";
import { providerRunner } from "./provider-runner.js";
import { responsesApi } from "./responses-api.js";
import { OPENAI_THINKERS } from "./thinking.js";

const RESPONSES_ONLY = /^(gpt-\d[\d.]*|o\d(-mini)?)-(codex|pro|deep-research)\b|^(codex-|computer-use)/;
/** A local server spells a length bound out in its grammar, and refuses a long one. */
const LONGEST_BOUND = 1000;

/** The providers that speak OpenAI's APIs start from this. */
export const openai: Provider = {
  name: "openai",
  officialURL: "https://api.openai.com/v1",
  keyVariables: ["OPENAI_API_KEY"],
  urlVariables: ["OPENAI_BASE_URL"],
  thinkers: OPENAI_THINKERS,
  dialect: {
    requiresAllFields: true,
    recasesEnums: false,
    keeps: (keyword, value) =>
      typeof value === "number" &&
      (/^(min|max|exclusiveMin|exclusiveMax)imum$/.test(keyword) ||
        (/^(min|max)(Items|Length)$/.test(keyword) && value <= LONGEST_BOUND)),
    limits: { fields: 5000, depth: 10, enumValues: 1000, longEnum: 15_000, characters: 120_000 },
  },
  efforts: ["none", "minimal", "low", "medium", "high", "xhigh", "max"],
  apis(model, { api }) {
    if (api) return [api === "chat" ? chatApi : responsesApi];
    return RESPONSES_ONLY.test(model) ? [responsesApi] : [chatApi, responsesApi];
  },
};

/**
 * Answers through the Chat Completions or Responses API of OpenAI or, with `baseURL`, of a compatible server. The model
 * is the text after the spec's first `/`, or a bare id.
 */
export function openaiRunner(options: OpenAIOptions = {}): AgentRunner {
  return providerRunner(openai, options);
}
