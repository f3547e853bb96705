import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { errorMessage } from "../data/errors.js";
import { isRecord, jsonIn } from "../data/json.js";
import type { Protocol, Verbatim } from "../model/runner.js";
import type { AppContext } from "./app.js";
import type { Leaving } from "./direct-calls.js";

/** A request that reached the proxy. `path` is within the provider's API, as in `/chat/completions`. */
export interface Incoming extends Pick<Verbatim, "protocol" | "method" | "path" | "query" | "headers"> {
  bytes: Buffer;
}

/** The body of a reply, and its media type. */
export interface Outgoing {
  type: string;
  body: string | Buffer;
}

/** One run's proxy. */
export interface ModelProxy extends Omit<AppContext, "signal"> {
  /** Whether a request goes past the proxy to a provider, or with a provider's real key. */
  isMissedBy(request: Leaving): boolean;
  close(): void;
}

/** The variables through which clients learn a provider's address. LangChain reads the second of each first. */
export const ADDRESS_VARIABLES = {
  openai: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
  anthropic: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"],
};
const PLACEHOLDER = "placeholder-for-the-proxy";
const PROVIDERS_KEY =
  /^(OPENAI|ANTHROPIC|AZURE(_OPENAI)?|GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|AI_GATEWAY)_(API_KEY|ADMIN_KEY|AUTH_TOKEN)$/;
const ROUTE = /^\/([\da-f]+)\/(openai|anthropic)(?:\/v1)?(\/.*)$/;
const OFFICIAL = /^https:\/\/api\.(openai|anthropic)\.com(\/.*)$/;
const MODEL_PATH = /\/(chat\/completions|responses|embeddings|messages)(\?.*)?$/;
/** They are about the connection to the proxy, or hold a key. */
const OWN_HEADERS =
  /^(host|connection|keep-alive|expect|accept-encoding|content-length|transfer-encoding|cookie|authorization|(x-)?api-key)$/;

/** Listens on loopback, at an address that only this run is told. What `handle` throws reaches the app as an error. */
export async function openProxy(handle: (incoming: Incoming) => Promise<Outgoing>): Promise<ModelProxy> {
  const token = randomBytes(16).toString("hex");
  const server = createServer(async (request, response) => {
    try {
      const incoming = await read(request, token);
      if (!incoming) return void response.writeHead(404).end();
      const { type, body } = await handle(incoming);
      response.writeHead(200, { "content-type": type }).end(body);
    } catch (thrown) {
      // Faults that pass have been waited out already, and no client repeats a request that got this status.
      const error = { type: "invalid_request_error", message: errorMessage(thrown) };
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}`;
  const given = Object.entries(process.env as Record<string, string>);
  const keys = given.flatMap(([name, value]) => (PROVIDERS_KEY.test(name) && value.trim()) || []);
  const hasKey = (header: string): boolean => keys.includes(header.replace(/^Bearer /, ""));
  return {
    env: environmentFor(base, given, keys),
    fetch: fetchFor(base),
    isMissedBy: ({ url, headers }) => !url.startsWith(base) && (OFFICIAL.test(url) || headers.some(hasKey)),
    close: () => server.close().closeAllConnections(),
  };
}

async function read(request: IncomingMessage, token: string): Promise<Incoming | undefined> {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://proxy");
  const [, given, protocol, path = ""] = ROUTE.exec(pathname) ?? [];
  if (given !== token) return undefined;
  const headers = Object.entries(request.headers).filter(([name]) => !OWN_HEADERS.test(name));
  return {
    protocol: protocol as Protocol,
    method: (request.method ?? "").toLowerCase(),
    path,
    query: Object.fromEntries(searchParams),
    headers: Object.fromEntries(headers.map(([name, value]) => [name, String(value)])),
    bytes: Buffer.concat(await request.toArray()),
  };
}

function environmentFor(base: string, given: [string, string][], keys: string[]): Record<string, string> {
  // A key may have a second name.
  const isKey = (name: string, value: string): boolean => /KEY|TOKEN|SECRET/i.test(name) && keys.includes(value.trim());
  const direct = [process.env.no_proxy ?? process.env.NO_PROXY ?? [], "127.0.0.1"].flat().join();
  return {
    ...Object.fromEntries(given.map(([name, value]) => [name, isKey(name, value) ? PLACEHOLDER : value])),
    ...Object.fromEntries(ADDRESS_VARIABLES.openai.map((name) => [name, `${base}/openai/v1`])),
    ...Object.fromEntries(ADDRESS_VARIABLES.anthropic.map((name) => [name, `${base}/anthropic`])),
    OPENAI_API_KEY: PLACEHOLDER,
    ANTHROPIC_API_KEY: PLACEHOLDER,
    // OpenAI's Agents SDK sends its traces to OpenAI, whatever the address of its models.
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    NO_PROXY: direct,
    no_proxy: direct,
  };
}

/** Other services have a `/messages` too, so away from the providers' hosts a call must also name a model. */
function fetchFor(base: string): typeof fetch {
  return async (input, init) => {
    const url = input instanceof Request ? input.url : String(input);
    const [, host, within] = OFFICIAL.exec(url) ?? [];
    const [path, api] = (!url.startsWith(base) && MODEL_PATH.exec(url)) || [];
    if (!host && !path) return fetch(input, init);
    const request = new Request(input, init);
    const body = request.body && (await request.clone().arrayBuffer());
    const sent = host ? undefined : jsonIn(Buffer.from(body ?? new ArrayBuffer(0)).toString());
    if (!host && !(isRecord(sent) && sent.model)) return fetch(request);
    const { method, headers, signal } = request;
    const route = host ? `${host}${within}` : `${api === "messages" ? "anthropic" : "openai"}${path}`;
    return fetch(`${base}/${route}`, { method, headers, signal, body });
  };
}
