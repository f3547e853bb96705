import type { RunCall } from "../baseline/run-call.js";
import { WorkflowError } from "../data/errors.js";
import { isRecord, type Json, type JsonObject, jsonIn, sha256 } from "../data/json.js";
import { renewed, volatileIn } from "../data/volatile.js";
import type { Thought } from "../model/conversation.js";
import { type Request, requestKey } from "../model/request.js";
import type { ApiName, Verbatim } from "../model/runner.js";
import { asFields, defined } from "../traces/values.js";
import type { Incoming, Outgoing } from "./proxy.js";
import { otherCall, type ProxiedRequest, readCall, STEP_HEADER } from "./read-call.js";
import { replyOf } from "./reply.js";
import { StoredTurns } from "./stored-turns.js";
import { streamOf } from "./stream.js";

/** One call of an app: in our terms, and as the app wrote it. */
export interface AppCall extends ProxiedRequest {
  verbatim: Verbatim;
  /** Which of the run's equal requests it is, from 0. */
  occurrence: number;
}

/** Who answers the calls of one run of an app. */
export interface AppAnswerer {
  /** Gives the call that answers a step's request. Its `options.volatile` are those that its answer knew. */
  step(call: AppCall, signal: AbortSignal): Promise<RunCall & { thoughts?: Thought[] }>;
  /** Gives the reply to a call that is no step, such as one for embeddings. */
  other(call: AppCall, signal: AbortSignal): Promise<Json | undefined>;
}

const APIS = new Map<string, ApiName>([
  ["openai post /chat/completions", "chat"],
  ["openai post /responses", "responses"],
  ["anthropic post /messages", "messages"],
]);

/** The model calls of one run: reads each, has it answered, and words the reply in the caller's protocol. */
export class ModelCalls {
  /** The timestamps and UUIDs that came from the arguments or from a model. They are data, and never stand for another. */
  readonly data: Set<string>;
  /** Those that the app came up with by itself. */
  readonly volatile = new Set<string>();
  readonly #turns = new StoredTurns();
  readonly #counts = new Map<string, number>();
  /** By the id of a reply that we worded, what its model thought. It wants that back, and the app cannot carry it. */
  readonly #thoughts = new Map<string, Thought[]>();

  constructor(
    readonly answerer: AppAnswerer,
    args: Json | undefined,
    readonly signal: AbortSignal,
  ) {
    this.data = new Set(volatileIn(args));
  }

  async handle({ protocol, method, path, query, headers: all, bytes }: Incoming): Promise<Outgoing> {
    const { [STEP_HEADER]: _step, ...headers } = all;
    const line = `${method} ${path}`;
    const api = APIS.get(`${protocol} ${line}`);
    const body = jsonIn(bytes.toString()) as JsonObject | undefined;
    if (!api) {
      const verbatim = { protocol, method, path, query, headers, body: bytes.length > 0 ? bytes : undefined };
      const asked = this.#noted(otherCall(verbatim, body), verbatim);
      const { json, type, base64 } = asFields(await this.answerer.other(asked, this.signal));
      return json === undefined ? { type: String(type), body: Buffer.from(String(base64), "base64") } : asJson(json);
    }
    if (!isRecord(body) || typeof body.model !== "string")
      throw new Error("The request is no JSON that names a model.");
    const whole = api === "responses" ? this.#turns.expand(body) : body;
    const stream = body.stream === true;
    // Without this, a streamed call's cost would be unknown.
    const billed = api === "chat" &&
      stream && { stream_options: { ...Object(body.stream_options), include_usage: true } };
    const sent = billed ? Buffer.from(JSON.stringify({ ...body, ...billed })) : bytes;
    const verbatim = { protocol, api, method, path, query, headers, stream, body: sent };
    const reply = await this.#reply(api, this.#noted(readCall(protocol, api, whole, all), verbatim), whole);
    if (api === "responses") this.#turns.add(whole, reply);
    return stream ? { type: "text/event-stream", body: streamOf(api, reply, body) } : asJson(reply);
  }

  async #reply(api: ApiName, asked: AppCall, body: JsonObject): Promise<JsonObject> {
    const given = JSON.stringify(body);
    const own = [...this.#thoughts].filter(([id]) => given.includes(`call_${id}`)).map(([, thoughts]) => thoughts);
    const called = asked.options.messages?.filter(({ content }) => content.some(({ type }) => type === "toolCall"));
    for (const message of called?.toReversed() ?? []) message.thoughts = own.pop() ?? message.thoughts;

    const call = await this.answerer.step(asked, this.signal);
    const isWhole = call.reply?.api === api && (asked.verbatim.stream || !call.reply.streamed);
    if (!isWhole && call.error) throw new WorkflowError(call.error.message, call.error.code);
    const id = sha256(`${requestKey(asked)} ${asked.occurrence}`).slice(0, 20);
    if (call.thoughts && !isWhole) this.#thoughts.set(id, call.thoughts);
    const answer = renewed(call.result, call.options.volatile, asked.options.volatile);
    for (const token of volatileIn(answer)) if (!this.volatile.has(token)) this.data.add(token);
    const reply = isWhole ? (call.reply?.body as JsonObject) : replyOf(api, call, id);
    return renewed(reply, call.options.volatile, asked.options.volatile);
  }

  #noted(read: ProxiedRequest, verbatim: Verbatim): AppCall {
    const { prompt, options } = read;
    const turns = options.messages?.map(({ content }) => content);
    const volatile = volatileIn([prompt, { ...options, messages: turns }]).filter((token) => !this.data.has(token));
    for (const token of volatile) this.volatile.add(token);
    const request: Request = {
      prompt,
      options: defined({ ...options, volatile: volatile.length > 0 ? volatile : undefined }),
    };
    // A swap can make two requests equal that differed in their model.
    const key = requestKey({ prompt, options: { ...request.options, model: undefined } });
    const occurrence = this.#counts.get(key) ?? 0;
    this.#counts.set(key, occurrence + 1);
    return { ...read, ...request, verbatim, occurrence };
  }
}

function asJson(value: unknown): Outgoing {
  return { type: "application/json", body: JSON.stringify(value) };
}
