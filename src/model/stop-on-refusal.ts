import { errorCode } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { type AgentRunner, profileOf } from "./runner.js";
import { backendName } from "./spec.js";

/** Whom a failure concerns. A runner that knows says so in its error's `details.reach`. */
export type Reach = "call" | "model" | "provider";

/**
 * `inner`, no longer called for a model or a provider whose refusal would only repeat, such as a bad key or a spent
 * quota. `providerOf` gives the same name for specs that share a provider.
 */
export function stopOnRefusal(inner: AgentRunner, providerOf: (model?: string) => string = backendName): AgentRunner {
  const refusals = new Map<string, unknown>();
  return {
    profile: (model) => profileOf(inner, model),
    async run(prompt, options) {
      const scopes = { provider: `provider ${providerOf(options.model)}`, model: `model ${options.model}` };
      const refusal = refusals.get(scopes.provider) ?? refusals.get(scopes.model);
      if (refusal) throw refusal;
      try {
        return await inner.run(prompt, options);
      } catch (error) {
        const reach = reachOf(error, profileOf(inner, options.model).tools);
        if (reach === "call") throw error;
        // Calls that were in flight together all report the first refusal, so that there is one message.
        if (!refusals.has(scopes[reach])) refusals.set(scopes[reach], error);
        throw refusals.get(scopes[reach]);
      }
    },
  };
}

function reachOf(error: unknown, isAgent: boolean): Reach {
  const stated = isRecord(error) && isRecord(error.details) ? error.details.reach : undefined;
  if (stated === "call" || stated === "model" || stated === "provider") return stated;
  const code = errorCode(error);
  if (code !== "AUTH_REQUIRED" && code !== "PROVIDER_USAGE_LIMIT") return "call";
  // A coding agent has one login for all its models, while an API may refuse one model and serve the next.
  return isAgent ? "provider" : "model";
}
