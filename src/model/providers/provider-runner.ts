import { basename, isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { WorkflowError } from "../../data/errors.js";
import { schemaViolation } from "../../data/schema-check.js";
import type { AgentRunner, RunnerProfile, RunOptions } from "../runner.js";
import { stopOnRefusal } from "../stop-on-refusal.js";
import { adaptSchema } from "./adapt-schema.js";
import { resolveEndpoint, runnerId } from "./endpoint.js";
import { readFault } from "./faults.js";
import type { Endpoint, Provider, ProviderOptions, Question, Reply } from "./provider.js";
import { readAnswer } from "./read-answer.js";

/** Node's `fetch` gives up on a server that is silent for this long, so only a streamed call can last longer. */
const SILENCE_LIMIT_MS = 300_000;

const Options = z.strictObject({
  baseURL: z.string().optional(),
  apiKey: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  maxTokens: z.int().positive().optional(),
  temperature: z.number().nonnegative().optional(),
  body: z.record(z.string(), z.unknown()).optional(),
  structuredOutput: z.boolean().optional(),
  timeoutMs: z.int32().positive().optional(),
  maxRetries: z.int().nonnegative().optional(),
});
const Images = z.array(z.object({ data: z.string(), mimeType: z.string() }));

/** A runner without tools over one provider's API, with retries, a deadline and schema checks. */
export function providerRunner(provider: Provider, options: ProviderOptions): AgentRunner {
  const name = `${provider.name}Runner`;
  const checked = Options.safeParse(options);
  if (!checked.success) throw new Error(`${name}: bad options.\n${z.prettifyError(checked.error)}`);
  const { timeoutMs = SILENCE_LIMIT_MS, maxRetries = 4, structuredOutput = true } = options;
  const id = runnerId(provider, options);

  const problemOf = (spec: string | undefined): RunnerProfile["problem"] => {
    if (!modelId(spec) || spec?.toLowerCase() === provider.name) {
      return { kind: "unknown-model", message: `${name} has no default model. Name one: "${provider.name}/<id>".` };
    }
    const { key, needsKey, foreign, url } = resolveEndpoint(provider, options);
    if (key || !needsKey) return undefined;
    const remedy = foreign ? `Pass apiKey to ${name}` : `Set ${provider.keyVariables[0]}, or pass apiKey to ${name}`;
    return { kind: "no-key", message: `There is no key for ${url.host}. ${remedy}.` };
  };

  const askUntilAnswered = async (question: Question, endpoint: Endpoint, call: RunOptions): Promise<Answered> => {
    const { model, signal } = question;
    const deadline = Date.now() + timeoutMs;
    for (let retries = 0; ; retries++) {
      signal.throwIfAborted();
      const outcome = await provider.ask(question, endpoint, options).catch((error) => ({ thrown: error }));
      if (!("thrown" in outcome)) {
        if (outcome.usage) call.onUsage?.(outcome.usage);
        if (outcome.ending !== "error") return outcome;
      }
      signal.throwIfAborted();
      const fault = readFault("thrown" in outcome ? outcome.thrown : outcome.error, model, endpoint, options);
      // An error inside HTTP 200 may have been billed, so it is not bought again.
      if (fault.next !== "retry" || !("thrown" in outcome) || retries >= maxRetries) throw fault.error;
      const waitMs = Math.max(fault.retryAfterMs, Math.min(500 * 2 ** retries, 8000) * (1 - Math.random() / 4));
      if (Date.now() + waitMs >= deadline) {
        fault.error.message += ` A retry in ${Math.ceil(waitMs / 1000)} s would pass the limit (timeoutMs: ${timeoutMs}).`;
        throw fault.error;
      }
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  };

  const runner: AgentRunner = {
    profile(spec) {
      const problem = problemOf(spec);
      return { id, tools: false, ...(problem && { problem }) };
    },
    async run(prompt, call) {
      const problem = problemOf(call.model);
      if (problem) {
        throw new WorkflowError(problem.message, problem.kind === "no-key" ? "AUTH_REQUIRED" : "AGENT_EXECUTION_ERROR");
      }
      const endpoint = resolveEndpoint(provider, options);
      const model = modelId(call.model);
      // An invalid schema throws here, before its answer is paid for.
      if (call.schema) schemaViolation(call.schema, null);
      const adapted = call.schema && structuredOutput ? adaptSchema(call.schema, provider.dialect) : undefined;
      // A compatible server may enforce a schema without ever showing it to the model.
      const shown = adapted ? endpoint.foreign && adapted.schema : call.schema;
      const format = shown && `Answer with JSON only, valid against this JSON Schema:\n${JSON.stringify(shown)}`;
      const question = {
        model,
        prompt,
        system: [call.instructions, format].filter(Boolean).join("\n\n") || undefined,
        images: imagesOf(call),
        schema: adapted?.schema,
        stream: timeoutMs > SILENCE_LIMIT_MS,
        timeoutMs,
      };

      const limit = new AbortController();
      const timer = setTimeout(() => {
        const message = `${endpoint.url.host} did not answer for "${model}" within the limit of ${timeoutMs} ms. Raise timeoutMs of ${name}.`;
        limit.abort(new WorkflowError(message, "AGENT_TIMEOUT", { recoverable: true }));
      }, timeoutMs);
      const signal = call.signal ? AbortSignal.any([call.signal, limit.signal]) : limit.signal;
      const reply = await askUntilAnswered({ ...question, signal }, endpoint, call).finally(() => clearTimeout(timer));
      // llama.cpp names a model by the path of its file.
      const served = typeof reply.model === "string" && reply.model ? reply.model : model;
      call.onModelResolved?.(isAbsolute(served) ? basename(served) : served);
      return readAnswer(reply, call.schema, adapted);
    },
  };
  return stopOnRefusal(runner, () => provider.name);
}

type Answered = Exclude<Reply, { ending: "error" }>;

function modelId(spec = ""): string {
  return spec.slice(spec.indexOf("/") + 1);
}

function imagesOf(call: RunOptions): Question["images"] {
  const { data } = Images.safeParse(call.images ?? []);
  if (data) return data;
  const message = `The images of ${call.label ?? "a call"} must be a list of { data, mimeType }, with data in base64.`;
  throw new WorkflowError(message, "AGENT_EXECUTION_ERROR");
}
