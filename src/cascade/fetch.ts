import { randomBytes } from "node:crypto";
import { readCall, STEP_HEADER } from "../apps/read-call.js";
import { replyOf } from "../apps/reply.js";
import { StoredTurns } from "../apps/stored-turns.js";
import { streamOf } from "../apps/stream.js";
import { isRecord, type JsonObject, jsonIn } from "../data/json.js";
import { anthropicRunner } from "../model/providers/anthropic.js";
import { openaiRunner } from "../model/providers/openai.js";
import { defaultRunner } from "../model/router.js";
import type { AgentRunner, ApiName } from "../model/runner.js";
import { backendName } from "../model/spec.js";
import { checkPolicy } from "./policy.js";
import { askCheaply, type CascadeOptions } from "./runner.js";

/** Options of `cascadeFetch`. */
export interface CascadeFetchOptions extends CascadeOptions {
  /** Answers for the cheap models, as the suite's `runner` did. Default: the client's own address and key, for a model of its provider, and else the provider's API with the key in the environment. */
  runner?: AgentRunner;
  /** Sends the requests that the recorded model answers. Default: the global `fetch`. */
  fetch?: typeof fetch;
}

const ROUTE = /^(.*?)(\/chat\/completions|\/responses|(?:\/v1)?\/messages)(\?.*)?$/;
const APIS: Record<string, ApiName> = { "/chat/completions": "chat", "/responses": "responses" };
/** The headers that say whose account a call is on. */
const ACCOUNT = /^(authorization|(x-)?api-key|openai-(organization|project))$/;
/** So many items of kept answers are remembered, for a client of the Responses API that refers to them by id. */
const REMEMBERED = 10_000;

/** A `fetch` for a model client, which applies the policy to the requests that ask for its recorded model. */
export function cascadeFetch(given: unknown, options: CascadeFetchOptions = {}): typeof fetch {
  const policy = checkPolicy("cascadeFetch", given);
  const { step, recorded } = policy;
  const turns = new StoredTurns(REMEMBERED);
  let own: { key: string; runner: AgentRunner } | undefined;

  return async (input, init) => {
    const send = options.fetch ?? fetch;
    const [, baseURL = "", path] = ROUTE.exec(input instanceof Request ? input.url : String(input)) ?? [];
    const text = path && (init?.body ?? (input instanceof Request && (await input.clone().text())));
    const body = typeof text === "string" ? (jsonIn(text) as JsonObject) : undefined;
    if (!path || !isRecord(body) || typeof body.model !== "string") return send(input, init);

    const api = APIS[path] ?? "messages";
    const { headers, signal } = new Request(input, { ...init, body: "" });
    const { [STEP_HEADER]: named = step, ...sent } = Object.fromEntries(headers);
    const whole = api === "responses" ? turns.expand(body) : body;
    const passOn = (): Promise<Response> => {
      if (api !== "responses" || !turns.isNamedIn(body)) return send(input, init);
      headers.delete("content-length");
      return send(input, { ...init, headers, body: JSON.stringify(whole) });
    };
    const isOwn =
      named === step && [body.model, recorded?.replace(/\/.*/, `/${body.model}`), undefined].includes(recorded);
    const asked = isOwn && readCall(api === "messages" ? "anthropic" : "openai", api, whole, sent);
    if (!asked || asked.untestable) return passOn();

    const account = Object.fromEntries(Object.entries(sent).filter(([name]) => ACCOUNT.test(name)));
    const key = JSON.stringify([api, baseURL, account]);
    // A runner remembers what its models have refused.
    const ownRunner = (): AgentRunner => {
      if (own?.key !== key) own = { key, runner: runnerBeside(backendName(model), api, { baseURL, headers: account }) };
      return own.runner;
    };
    const model = recorded ?? asked.options.model;
    const runner = options.runner ?? { run: (prompt, request) => ownRunner().run(prompt, request) };
    const request = { prompt: asked.prompt, options: { ...asked.options, model, label: step, signal } };
    const { kept } = await askCheaply(policy, runner, request, options);
    if (!kept) return passOn();

    const call = { ...kept, result: kept.answer, options: { ...asked.options, model: kept.model } };
    const reply = replyOf(api, call, randomBytes(10).toString("hex"));
    if (api === "responses") turns.add(whole, reply);
    if (body.stream !== true) return Response.json(reply);
    return new Response(streamOf(api, reply, body), { headers: { "content-type": "text/event-stream" } });
  };
}

/** Serves the models of `backend` where the client does, and others as the default runner does. */
function runnerBeside(
  backend: string,
  api: ApiName,
  client: { baseURL: string; headers: Record<string, string> },
): AgentRunner {
  const { authorization = "", "x-api-key": apiKey = authorization.replace(/^Bearer /, "") } = client.headers;
  const settings = { ...client, apiKey, maxRetries: 0 };
  const [beside, others] = [api === "messages" ? anthropicRunner(settings) : openaiRunner(settings), defaultRunner()];
  return { run: (prompt, options) => (backendName(options.model) === backend ? beside : others).run(prompt, options) };
}
