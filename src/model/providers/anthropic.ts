import type { AgentRunner } from "../runner.js";
import { messagesApi } from "./messages-api.js";
import type { Provider, ProviderOptions } from "./provider.js";
import { providerRunner } from "./provider-runner.js";
import { ROOM_TO_THINK } from "./settings.js";
import { CLAUDE_THINKERS } from "./thinking.js";

const anthropic: Provider = {
  name: "anthropic",
  officialURL: "https://api.anthropic.com",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  urlVariables: ["ANTHROPIC_BASE_URL"],
  dialect: {
    requiresAllFields: false,
    recasesEnums: true,
    keeps: (keyword, value) => keyword === "minItems" && (value === 0 || value === 1),
    limits: { optional: 24, unions: 16 },
  },
  defaultMaxTokens: ROOM_TO_THINK,
  efforts: ["none", "low", "medium", "high", "xhigh", "max"],
  thinkers: CLAUDE_THINKERS,
  apis: () => [messagesApi],
};

/** Answers through Anthropic's Messages API. The model is the text after the spec's first `/`, or a bare id. */
export function anthropicRunner(options: ProviderOptions = {}): AgentRunner {
  return providerRunner(anthropic, options);
}
