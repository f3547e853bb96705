import type OpenAI from "openai";
import { isRecord, jsonIn } from "../../data/json.js";
import { headersFor } from "./endpoint.js";
import type { Prepared } from "./prepare.js";
import type { Api, Call, ProviderReply } from "./provider.js";

/** How one HTTP request ended. */
export type Exchanged =
  | { kind: "reply"; reply: ProviderReply }
  | { kind: "status"; status: number; headers: Headers; body: unknown }
  | { kind: "lost"; error: unknown; connected: boolean };

interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** A connection that was kept from an earlier reply and ends this soon was being closed already, as llama.cpp often does. */
const ALREADY_CLOSED_MS = 250;
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|SIGNATURE|WRONG_VERSION/;

/**
 * Node's `fetch` gives up on a server that is silent for five minutes. This lifts that limit for one request, which
 * still goes through the process's dispatcher, and so through its proxy. Undici 8 keeps that under a new name.
 */
const PATIENT: Dispatcher = {
  dispatch(options, handler) {
    const version = Number.parseInt(process.versions.undici ?? "", 10) >= 8 ? 2 : 1;
    const shared: Dispatcher = Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));
    return shared.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/**
 * Sends one request, which only `signal` can end. The SDK words it, but the reply is read here: the SDKs drop the
 * error bodies of other servers, and throw away a stream that differs from their provider's own.
 */
export async function exchange({ api, question }: Prepared, call: Call, signal: AbortSignal): Promise<Exchanged> {
  const { endpoint, options } = call;
  let failure: Exchanged | undefined;
  const send: typeof fetch = async (input, init) => {
    const headers = headersFor(endpoint, init?.headers, options);
    const began = performance.now();
    const patient: object = { dispatcher: PATIENT };
    // Following a redirect would hand the prompt, and any key outside `Authorization`, to a host that nobody named.
    const response = await fetch(input, { ...init, headers, signal, ...patient, redirect: "manual" }).catch((error) => {
      const { code, syscall, socket } = isRecord(error?.cause) ? error.cause : error;
      const wasClosed = socket?.bytesRead > 0 && performance.now() - began < ALREADY_CLOSED_MS;
      failure = { kind: "lost", error, connected: !wasClosed && syscall !== "connect" && !NEVER_CONNECTED.test(code) };
      throw error;
    });
    if (response.ok) return response;
    const body = parsed(await response.text().catch(() => ""));
    failure = { kind: "status", status: response.status, headers: response.headers, body };
    return new Response(null, { status: response.status });
  };
  // Without a key the SDKs throw or look for stored credentials; `headersFor` drops the stand-in. Their own retries
  // are off, since they ignore deadlines and quotas.
  const client = { baseURL: endpoint.url.href, apiKey: endpoint.key ?? "none", maxRetries: 0, fetch: send };
  let response: Response;
  try {
    response = await api.send(question, { ...client, timeout: LONGEST_TIMER_MS, logLevel: "off" }, options, endpoint);
  } catch (error) {
    if (failure) return failure;
    throw error;
  }
  // A server may ignore `stream`, and a proxy may answer with a page.
  if (question.stream && !/json|html/.test(response.headers.get("content-type") ?? ""))
    return readStream(response, api);
  return response.text().then(
    (text): Exchanged => ({ kind: "reply", reply: api.read(parsed(text)) }),
    (error): Exchanged => ({ kind: "lost", error, connected: true }),
  );
}

async function readStream(response: Response, api: Api): Promise<Exchanged> {
  const { Stream } = await import("openai/streaming");
  const events: unknown[] = [];
  const soFar = (): ProviderReply => api.read(api.assemble(events));
  try {
    // A client without a logger keeps the parser from printing what it cannot read.
    for await (const event of Stream.fromSSEResponse(response, new AbortController(), {} as OpenAI)) {
      if (isRecord(event)) events.push(event);
    }
  } catch (error) {
    const reply = soFar();
    const stated = error instanceof SyntaxError ? "the stream holds an event that is not JSON" : Object(error).error;
    if (stated) return { kind: "reply", reply: { ending: "error", error: stated, usage: reply.usage } };
    // A connection that drops after the last word has lost nothing.
    if (reply.ending === "error") return { kind: "lost", error, connected: true };
  }
  return { kind: "reply", reply: soFar() };
}

/** The JSON value of a body, or else its text. Gemini puts an error inside a list. */
function parsed(text: string): unknown {
  const value = jsonIn(text);
  if (value === undefined) return text;
  return Array.isArray(value) ? value[0] : value;
}
