/** The backends that AgentPrism has built in. */
export const CODING_AGENTS: readonly string[] = ["claude", "codex", "opencode", "pi"];

/** Whether a spec names one of AgentPrism's built-in coding agents. */
export function isCodingAgent(model: string | undefined): boolean {
  return CODING_AGENTS.includes(backendName(model));
}

/** The backend that a model spec names. */
export function backendName(model = ""): string {
  return model.replace(/\/.*/s, "").toLowerCase();
}
