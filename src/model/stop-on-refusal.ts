import { errorCode } from "../data/errors.js";
import { type AgentRunner, profileOf } from "./runner.js";
import { backendName } from "./spec.js";

/** `inner`, no longer called for a backend that has refused the login or run out of quota. */
export function stopOnRefusal(inner: AgentRunner): AgentRunner {
  const refusals = new Map<string | undefined, unknown>();
  return {
    profile: (model) => profileOf(inner, model),
    async run(prompt, options) {
      // An API may refuse one model and serve the next; its runner stops the whole provider where that is right.
      const scope = profileOf(inner, options.model).tools ? backendName(options.model) : options.model;
      if (refusals.has(scope)) throw refusals.get(scope);
      try {
        return await inner.run(prompt, options);
      } catch (error) {
        const code = errorCode(error);
        if (code !== "AUTH_REQUIRED" && code !== "PROVIDER_USAGE_LIMIT") throw error;
        if (!refusals.has(scope)) refusals.set(scope, error);
        throw refusals.get(scope);
      }
    },
  };
}
