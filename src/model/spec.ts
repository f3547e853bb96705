/** The backends that AgentPrism has built in. */
export const CODING_AGENTS: readonly string[] = ["claude", "codex", "opencode", "pi"];

/** The prefixes that the default runner serves through a provider's API. */
export const API_BACKENDS = ["anthropic", "openai", "google", "gemini", "azure", "openrouter"] as const;

/** One of `API_BACKENDS`. */
export type ApiBackend = (typeof API_BACKENDS)[number];

/** Whether the default runner sends a spec to a provider's API. */
export function isApiModel(model: string | undefined): boolean {
  return API_BACKENDS.some((name) => name === backendName(model));
}

/** Whether a spec names one of AgentPrism's built-in coding agents. */
export function isCodingAgent(model: string | undefined): boolean {
  return CODING_AGENTS.includes(backendName(model));
}

/** The backend that a model spec names. */
export function backendName(model = ""): string {
  return model.replace(/\/.*/s, "").toLowerCase();
}
