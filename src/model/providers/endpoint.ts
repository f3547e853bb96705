import { canonicalJson, sha256 } from "../../data/json.js";
import type { Endpoint, OpenAIOptions, Provider, ProviderOptions } from "./provider.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/;
const PUBLIC_HEADERS = new Set(["accept", "content-type", "user-agent", "anthropic-version"]);

/**
 * Pairs an address with its key, if there is an address. The environment's key belongs to the environment's address, and
 * goes nowhere else.
 */
export function resolveEndpoint(provider: Provider, options: ProviderOptions): Endpoint | undefined {
  const { name, officialURL, urlVariables } = provider;
  const urlVariable = urlVariables.find(fromEnvironment);
  const usual = (urlVariable ? fromEnvironment(urlVariable) : officialURL) ?? "";
  if (options.baseURL === undefined && !usual) return undefined;
  const ofApi = (url: URL): URL => {
    url.pathname = provider.pathOf?.(url.pathname.replace(/\/+$/, "")) ?? url.pathname;
    return url;
  };
  const url = ofApi(parseURL(options.baseURL ?? usual, options.baseURL === undefined ? `${urlVariable}` : "baseURL"));
  const foreign = !URL.canParse(usual) || address(url) !== address(ofApi(new URL(usual)));
  const given = options.apiKey?.trim() || undefined;
  const keyVariable = given || foreign ? undefined : provider.keyVariables.find(fromEnvironment);
  const key = keyVariable ? fromEnvironment(keyVariable) : given;
  const needsKey = options.baseURL === undefined || url.host === (officialURL && new URL(officialURL).host);
  const service = name === "openai" && url.host === "openrouter.ai" ? "openrouter" : name;
  return { url, service, key, keyVariable, foreign, needsKey };
}

/**
 * Names the settings that change answers. The environment and a loopback port are left out: they say how one machine
 * reaches a model, and stored answers must replay on another.
 */
export function runnerId(provider: Provider, options: OpenAIOptions): string {
  const { baseURL = provider.officialURL, maxTokens, temperature, body, structuredOutput = true } = options;
  const url = baseURL === undefined ? undefined : parseURL(baseURL, "baseURL");
  const server = url && address(url, LOOPBACK.test(url.hostname) ? "loopback" : url.origin);
  const api = options.api === "responses" ? options.api : undefined;
  const settings = canonicalJson({ server, api, maxTokens, temperature, body, structuredOutput });
  return `${provider.name}-${sha256(settings).slice(0, 8)}`;
}

/** The headers that may go to an endpoint, out of those that an SDK made. */
export function headersFor(
  { key, foreign, service }: Endpoint,
  made: RequestInit["headers"],
  options: ProviderOptions,
): Headers {
  const headers = new Headers(made);
  // The SDKs add an organisation and custom headers from the environment, whatever the host.
  const isOwn = !foreign && (service === "anthropic" || service === "openai");
  if (!isOwn || !key) {
    for (const name of [...headers.keys()]) if (!PUBLIC_HEADERS.has(name)) headers.delete(name);
  }
  if (!isOwn && key) headers.set("authorization", `Bearer ${key}`);
  if (service === "azure" && key) headers.set("api-key", key);
  for (const [name, value] of Object.entries(options.headers ?? {})) headers.set(name, value);
  return headers;
}

function fromEnvironment(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function address(url: URL, origin = url.origin): string {
  return origin + url.pathname.replace(/\/+$/, "");
}

/** The message leaves the text out, since it may hold a password. */
function parseURL(text: string, source: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw new Error(
    `${source} must be an http(s) address with no credentials or query, such as http://127.0.0.1:8080/v1. ` +
      "Pass credentials as apiKey or headers.",
  );
}
