import { errorCode, errorMessage, isAnswerFault, WorkflowError } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import { type AgentRunner, profileOf } from "../runner.js";
import { backendName } from "../spec.js";

/** Whom a failure concerns. A runner that knows says so in its error's `details.reach`. */
export type Reach = "call" | "model" | "provider";

/** How many calls in a row must fail for an outage. One model's failures alone never stop its provider. */
const OUTAGE = { model: 5, provider: 10 };

/**
 * `inner`, no longer called for a model or a provider whose refusal would only repeat, such as a bad key or a spent
 * quota, or whose calls keep failing. `providerOf` gives the same name for specs that share a provider.
 */
export function stopOnRefusal(inner: AgentRunner, providerOf: (model?: string) => string = backendName): AgentRunner {
  const stops = new Map<string, unknown>();
  const failuresInRow = new Map<string, number>();
  return {
    profile: (model) => profileOf(inner, model),
    async run(prompt, options) {
      const { model, signal, retry } = options;
      const scopes = {
        provider: `the provider ${providerOf(model)}`,
        model: model ? `the model ${model}` : "the default model",
      };
      const stop = (): unknown => stops.get(scopes.provider) ?? stops.get(scopes.model);
      const answered = (): void => {
        for (const scope of Object.values(scopes)) failuresInRow.delete(scope);
      };
      if (stop()) throw stop();
      try {
        const answer = await inner.run(prompt, options);
        answered();
        return answer;
      } catch (error) {
        if (isAnswerFault(errorCode(error))) answered();
        const reach = reachOf(error, profileOf(inner, model).tools);
        if (reach === "model" || reach === "provider") {
          // Calls that were in flight together all report the first refusal, so that there is one message.
          if (!stops.has(scopes[reach])) stops.set(scopes[reach], error);
          throw stops.get(scopes[reach]);
        }
        if (reach === "call" || signal?.aborted || retry || stop()) throw error;
        for (const kind of ["model", "provider"] as const) {
          const count = (failuresInRow.get(scopes[kind]) ?? 0) + 1;
          failuresInRow.set(scopes[kind], count);
          if (count >= OUTAGE[kind]) stops.set(scopes[kind], outage(scopes[kind], kind, error));
        }
        throw error;
      }
    },
  };
}

/** `undefined` for a failure that may be part of an outage. */
function reachOf(error: unknown, isAgent: boolean): Reach | undefined {
  const stated = isRecord(error) && isRecord(error.details) ? error.details.reach : undefined;
  if (stated === "call" || stated === "model" || stated === "provider") return stated;
  const code = errorCode(error);
  if (isAnswerFault(code) || code === "BUDGET_EXCEEDED") return "call";
  if (code !== "AUTH_REQUIRED" && code !== "PROVIDER_USAGE_LIMIT") return undefined;
  // A coding agent has one login for all its models, while an API may refuse one model and serve the next.
  return isAgent ? "provider" : "model";
}

function outage(name: string, reach: keyof typeof OUTAGE, last: unknown): WorkflowError {
  const message = `${errorMessage(last)} (Gave up on ${name} after ${OUTAGE[reach]} calls in a row failed.)`;
  return new WorkflowError(message, "AGENT_EXECUTION_ERROR", { details: { reach } });
}
