import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import type * as GenaiPrices from "@pydantic/genai-prices";

/** USD per million tokens. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** For a cache entry that is kept for an hour. */
  cacheWriteHour?: number;
}

/** What a call's rates depend on, besides its model. */
interface Terms {
  promptTokens: number;
  tier: string | undefined;
  at: Date;
  /** Take no rate that is only assumed. */
  asListed?: boolean;
}

/** A model's published prices, and the share of them that is billed. */
interface Listing {
  prices: GenaiPrices.ModelPrice;
  share: number;
}

const require = createRequire(import.meta.url);

const CODING_AGENT = /^(claude|codex|opencode|pi)\//i;
/** The names that clients and frameworks give to each provider in the list, with `-` for `_`. */
const PROVIDER_NAMES: [id: string, names: RegExp][] = [
  ["anthropic", /^claude$/],
  ["openai", /^(codex|openai-(chat|responses))$/],
  ["x-ai", /^x-?ai$/],
  ["aws", /^((amazon|aws)-)?bedrock(-converse)?$/],
  ["azure", /^(az|azure-?(openai|ai|responses))$/],
  ["google", /^(gcp|gemini|(google-)?vertex(-?ai)?(-beta)?|google-(gla|genai|cloud))$/],
  ["mistral", /^mistral-?ai$/],
  ["together", /^together-?ai$/],
  ["fireworks", /^fireworks-ai$/],
  ["moonshotai", /^moonshot$/],
];
const BARE_IDS: [provider: string, start: RegExp][] = [
  ["anthropic", /^claude-/],
  ["openai", /^(gpt-|o\d)/],
  ["google", /^gemini-/],
];
/** Each passes a request on to the provider that is named next, at that provider's price. */
const GO_BETWEENS = /^((opencode|pi|gateway|litellm|litellm_proxy|vercel|vercel_ai_gateway)\/)+/;
const BEDROCK_ID =
  /^(?:[a-z-]+\.)?((?:anthropic|amazon|meta|mistral|cohere|deepseek|openai|qwen)\..+?)(?:(?:-v\d+)?:\d+|-v1)?$/;
/** They sell other makers' models, and the list gives the maker's price where it has none of theirs. */
const RESELLERS = ["azure", "google"];

/** The newest of each family before Claude Code 2.1.280 (AgentPrism 0.50 has an earlier one). It reports only the alias. */
const CLAUDE_ALIASES = new Map([
  ["haiku", "claude-haiku-4-5"],
  ["sonnet", "claude-sonnet-5"],
  ["opus", "claude-opus-5"],
  ["fable", "claude-fable-5"],
]);

/** The spec of the model that an alias such as `claude/haiku` stands for. Any other spec comes back as it is. */
export function resolveAlias(spec: string): string {
  const id = CLAUDE_ALIASES.get(/^claude\/(\w+)(\[1m\])?$/.exec(spec.toLowerCase())?.[1] ?? "");
  return id ? `claude/${id}` : spec;
}

/** The user names a deployment at Azure, so only its reply says which model it `served`. Any other spec comes back as it is. */
export function behindDeployment(spec: string, served: string): string {
  return splitRoute(spec.toLowerCase())[0] === "azure" ? `azure/${served}` : spec;
}

/** Finds the published rates of a call, if the bundled list has that very model, provider and tier. */
export function listedRates(): (spec: string, terms: Terms) => Rates | undefined {
  const listings = new Map<string, Listing | undefined>();
  return (spec, { promptTokens, tier, at, asListed }) => {
    // Prices change only on whole minutes.
    const key = JSON.stringify([spec, tier, Math.floor(Number(at) / 60_000)]);
    if (!listings.has(key)) listings.set(key, lookUp(spec, tier, at));
    const listing = listings.get(key);
    if (asListed && listing?.share !== 1) return undefined;
    // A coding agent reports the sum of many requests, which says nothing of whether one reached a long-context rate.
    return listing && ratesOf(listing, CODING_AGENT.test(spec) ? 0 : promptTokens);
  };
}

function ratesOf({ prices, share }: Listing, size: number): Rates | undefined {
  const [input, output, cacheRead, cacheWrite, cacheWriteHour] = [
    "input",
    "output",
    "cache_read",
    "cache_write",
    "cache_write_1h",
  ].map((name) => {
    const price = prices[`${name}_mtok`];
    const rate =
      typeof price === "object" ? (price.tiers.findLast(({ start }) => size > start)?.price ?? price.base) : price;
    return rate && rate * share;
  });
  return input && output ? { input, output, cacheRead, cacheWrite, cacheWriteHour } : undefined;
}

function lookUp(spec: string, tier: string | undefined, timestamp: Date): Listing | undefined {
  const [providerId, id] = splitRoute(spec.toLowerCase());
  // OpenAI's open weights keep `openai/` in their name on whichever server they run.
  if (!providerId || (["openai", "azure"].includes(providerId) && id.startsWith("gpt-oss"))) return undefined;
  const { calcPrice }: typeof GenaiPrices = require("@pydantic/genai-prices");
  const found = calcPrice({}, id, { providerId, timestamp });
  // The library matches by prefix and substring, and falls back on other providers' lists.
  if (found?.provider.id !== providerId) return undefined;
  if (!found.provider.models.includes(found.model) && !RESELLERS.includes(providerId)) return undefined;
  const names = [found.model.id, ...namesIn(found.model.match)];
  if (!names.some((name) => undated(name) === undated(id))) return undefined;
  if (!tier) return { prices: found.model_price, share: 1 };

  const priceContext: GenaiPrices.PriceContext = tier === "batch" ? { processing: tier } : { service_tier: tier };
  const prices = calcPrice({}, id, { providerId, timestamp, priceContext })?.model_price;
  // For a tier that it does not list, the library gives the standard prices.
  if (prices && !isDeepStrictEqual(prices, found.model_price)) return { prices, share: 1 };
  return providerId === "openai" && tier === "flex" ? { prices: found.model_price, share: 0.5 } : undefined;
}

function splitRoute(spec: string): [provider: string | undefined, id: string] {
  const [head = "", ...rest] = spec
    .replace(GO_BETWEENS, "")
    .replace(/\[1m\]$/, "")
    .split("/");
  const last = rest.at(-1) ?? head;
  const provider = rest.length > 0 ? providerOf(head) : BARE_IDS.find(([, start]) => start.test(head))?.[0];
  // Anthropic's client for Bedrock is traced as Anthropic, and a profile's ARN ends in its id.
  if (BEDROCK_ID.test(last) && [undefined, "anthropic", "aws"].includes(provider)) return ["aws", last];
  if (rest.length === 0 || provider === "google") return [provider, last];
  // A client may keep the provider in the model's name too.
  return [provider, rest.slice(rest.length > 1 && providerOf(rest[0] ?? "") === provider ? 1 : 0).join("/")];
}

function providerOf(prefix: string): string {
  const name = prefix.replaceAll("_", "-");
  return PROVIDER_NAMES.find(([, names]) => names.test(name))?.[0] ?? prefix;
}

function namesIn(match: GenaiPrices.MatchLogic): string[] {
  if ("or" in match) return match.or.flatMap(namesIn);
  return Object.values(match).filter((name) => typeof name === "string");
}

/** An id without the region, the date and the revision, none of which makes it another model. */
function undated(id: string): string {
  return id
    .toLowerCase()
    .replace(BEDROCK_ID, "$1")
    .replaceAll(".", "-")
    .replace(/(-v\d(?=@))?[-@](latest|00\d|\d{4}-?\d{2}-?\d{2})$/, "");
}
