import { basename, isAbsolute } from "node:path";
import * as z from "zod";
import { WorkflowError } from "../../data/errors.js";
import { canonicalJson, sha256 } from "../../data/json.js";
import { stopOnRefusal } from "../calls/stop-on-refusal.js";
import type { AgentRunner, RequestOptions, RunnerProfile } from "../runner.js";
import { ask } from "./ask.js";
import type { Concession } from "./concessions.js";
import { resolveEndpoint, runnerId } from "./endpoint.js";
import type { Endpoint, OpenAIOptions, Provider } from "./provider.js";
import { readAnswer } from "./read-answer.js";
import { chosenEffort, ROOM_TO_THINK, settingsFor, unhonoured } from "./settings.js";

/** Anthropic's SDK allows an hour for 128,000 tokens. */
const MS_PER_TOKEN = 3_600_000 / 128_000;
const DAY_MS = 86_400_000;
/** Networks drop a connection that is silent for much longer than this, so a longer call is streamed. */
const LONG_CALL_MS = 300_000;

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
const WithApi = Options.extend({ api: z.enum(["chat", "responses"]).optional() });

/** A runner over one provider's API, with retries, a deadline and schema checks. It runs no tool. */
export function providerRunner(provider: Provider, options: OpenAIOptions): AgentRunner {
  const name = `${provider.name}Runner`;
  const checked = (["openai", "azure"].includes(provider.name) ? WithApi : Options).safeParse(options);
  if (!checked.success) throw new Error(`${name}: bad options.\n${z.prettifyError(checked.error)}`);
  const id = runnerId(provider, options);
  const protocol = provider.name === "anthropic" ? "anthropic" : "openai";
  /** What a model has refused, by the kind of request that it then answered. */
  const refusals = new Map<string, Concession[]>();

  const problemOf = (spec: string | undefined): RunnerProfile["problem"] => {
    if (!modelId(spec) || spec?.toLowerCase() === provider.name) {
      return { kind: "unknown-model", message: `${name} has no default model. Name one: "${provider.name}/<id>".` };
    }
    const endpoint = resolveEndpoint(provider, options);
    if (!endpoint) {
      const message = `There is no address for ${provider.name}/. Set ${provider.urlVariables[0]} and ${provider.keyVariables[0]}.`;
      return { kind: "no-key", message };
    }
    const { key, needsKey, foreign, url } = endpoint;
    if (key || !needsKey) return undefined;
    const remedy = foreign ? `Pass apiKey to ${name}` : `Set ${provider.keyVariables[0]}, or pass apiKey to ${name}`;
    return { kind: "no-key", message: `There is no key for ${url.host}. ${remedy}.` };
  };
  const capOf = (request: RequestOptions): number | undefined =>
    settingsFor({ provider, options, model: modelId(request.model), request }).settings.maxTokens ??
    provider.defaultMaxTokens;
  const forRequest: RunnerProfile["forRequest"] = (request) => ({
    // Under the plain id, an answer with an effort in its key comes from a release that did not send the effort.
    id: chosenEffort(request) ? `${id}+effort` : id,
    maxOutputTokens: capOf(request),
    unhonoured: unhonoured(request, provider),
    ...(provider.name === "anthropic" && { logprobs: false }),
  });

  const runner: AgentRunner = {
    profile(model) {
      const problem = problemOf(model);
      const maxOutputTokens = capOf({ model });
      return {
        id,
        tools: false,
        conversations: true,
        protocol,
        maxOutputTokens,
        forRequest,
        ...(problem && { problem }),
      };
    },
    async run(prompt, request) {
      const problem = problemOf(request.model);
      if (problem) {
        const code = problem.kind === "no-key" ? "AUTH_REQUIRED" : "AGENT_EXECUTION_ERROR";
        throw new WorkflowError(problem.message, code, { details: { reach: "call" } });
      }
      const model = modelId(request.model);
      const { timeoutMs = Math.min(Math.ceil(Math.max(capOf(request) ?? 0, ROOM_TO_THINK) * MS_PER_TOKEN), DAY_MS) } =
        options;
      // Compatible servers often stream no usage, so OpenAI's APIs are streamed only if the user expects long calls.
      const stream = timeoutMs > LONG_CALL_MS && (provider.name === "anthropic" || options.timeoutMs !== undefined);
      const endpoint = resolveEndpoint(provider, options) as Endpoint;
      const { extra, verbatim } = request;
      const takesExtra = extra && provider.name === (extra.api === "messages" ? "anthropic" : "openai");
      const call = {
        ...{ provider, endpoint, model, prompt, stream },
        options: takesExtra && !verbatim ? withExtra(options, extra) : options,
        request: verbatim && verbatim.protocol !== protocol ? { ...request, verbatim: undefined } : request,
      };
      const { settings, configOptions, schema, tools, toolChoice, logprobs, messages = [] } = request;
      const history = [messages.length > 1, messages.some(({ thoughts }) => thoughts?.length)];
      const kind = sha256(
        canonicalJson([model, settings, configOptions, schema, tools, toolChoice, logprobs, history]),
      );

      const { answer, prepared, conceded } = await ask(call, refusals.get(kind) ?? [], timeoutMs);
      // A signature that was refused says nothing of the next one.
      if (conceded.length > 0 && !conceded.includes("thoughts")) refusals.set(kind, conceded);
      if (answer.calls.length > 0 && answer.thoughts.length > 0) request.onThoughts?.(answer.thoughts);
      if (logprobs) request.onLogprobs?.((answer.logprobs ?? []).map(({ token, logprob }) => ({ token, logprob })));
      const leftOut = [...prepared.leftOut, ...Object.keys((!takesExtra && extra?.fields) || {})];
      if (leftOut.length > 0) request.onLeftOut?.(leftOut);
      // llama.cpp names a model by the path of its file.
      const served = typeof answer.model === "string" && answer.model ? answer.model : model;
      request.onModelResolved?.(isAbsolute(served) ? basename(served) : served);
      return verbatim && !verbatim.api ? null : readAnswer(answer, prepared);
    },
  };
  return stopOnRefusal(runner, () => provider.name);
}

/** The runner's own options win over the fields of a request. */
function withExtra(options: OpenAIOptions, { api, fields, beta }: NonNullable<RequestOptions["extra"]>): OpenAIOptions {
  const headers = { ...(beta && { "anthropic-beta": beta }), ...options.headers };
  return { ...(api !== "messages" && { api }), ...options, headers, body: { ...fields, ...options.body } };
}

function modelId(spec = ""): string {
  return spec.slice(spec.indexOf("/") + 1);
}
