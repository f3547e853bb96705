import { WorkflowError } from "../data/errors.js";
import { anthropicRunner } from "./providers/anthropic.js";
import { azureRunner, googleRunner, openrouterRunner } from "./providers/compatible.js";
import { openaiRunner } from "./providers/openai.js";
import { type AgentRunner, profileOf, type RunnerProfile } from "./runner.js";
import { type ApiBackend, backendName } from "./spec.js";

/**
 * Sends each call to the runner named by the text before the first `/` of its model, in any letter case. That runner
 * gets the whole spec as `options.model`.
 */
export function modelRouter(routes: Record<string, AgentRunner>): AgentRunner {
  return router(routes);
}

/** Serves the providers' models through their APIs, and whatever else the engine's own runner serves. */
export function defaultRunner(engine?: { runner?: AgentRunner }): AgentRunner {
  // A backend that the user registered with the engine keeps its name.
  const unlessTaken = (runner: AgentRunner): AgentRunner =>
    engine?.runner ? besideEngine(engine.runner, { runner }) : runner;
  const google = unlessTaken(googleRunner());
  const routes: Record<ApiBackend, AgentRunner> = {
    anthropic: anthropicRunner(),
    openai: openaiRunner(),
    google,
    gemini: google,
    azure: unlessTaken(azureRunner()),
    openrouter: unlessTaken(openrouterRunner()),
  };
  return router(routes, engine?.runner);
}

/** `runner`, leaving the models that it does not know to the engine's own runner. */
export function besideEngine(runner: AgentRunner, engine?: { runner?: AgentRunner }): AgentRunner {
  const isUnknownTo = (one: AgentRunner, model?: string): boolean =>
    profileOf(one, model).problem?.kind === "unknown-model";
  const servant = (model?: string): AgentRunner =>
    engine?.runner && isUnknownTo(runner, model) && !isUnknownTo(engine.runner, model) ? engine.runner : runner;
  return {
    profile: (model) => profileOf(servant(model), model),
    run: (prompt, options) => servant(options.model).run(prompt, options),
  };
}

function router(routes: Record<string, AgentRunner>, fallback?: AgentRunner): AgentRunner {
  for (const [prefix, runner] of Object.entries(routes)) {
    if (prefix === "" || prefix.includes("/") || typeof runner?.run !== "function") {
      throw new Error(
        `modelRouter: "${prefix}" must be a prefix without "/" that names a runner, as in { openai: openaiRunner() }.`,
      );
    }
  }
  const byPrefix = new Map(Object.entries(routes).map(([prefix, runner]) => [prefix.toLowerCase(), runner]));
  const routed = (model: string | undefined): AgentRunner | undefined => byPrefix.get(backendName(model));

  const profile = (model: string | undefined): RunnerProfile => {
    const runner = routed(model);
    if (runner) return profileOf(runner, model);
    const other = fallback && profileOf(fallback, model);
    if (other && other.problem?.kind !== "unknown-model") return other;
    const known = Object.keys(routes).map((prefix) => `${prefix}/`);
    const message = [
      `No runner serves ${model === undefined ? "a call that names no model" : `"${model}"`}.`,
      `Known prefixes: ${known.join(", ") || "none"}.`,
      other?.problem?.message ?? "Use one of them, or add a runner with modelRouter({ prefix: runner }).",
    ].join(" ");
    return { id: "unrouted", tools: false, problem: { kind: "unknown-model", message } };
  };

  return {
    profile,
    async run(prompt, options) {
      const runner = routed(options.model);
      if (runner) return runner.run(prompt, options);
      const { problem } = profile(options.model);
      if (fallback && problem?.kind !== "unknown-model") return fallback.run(prompt, options);
      throw new WorkflowError(problem?.message ?? "No runner serves this call.", "AGENT_EXECUTION_ERROR");
    },
  };
}
