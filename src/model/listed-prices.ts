import { createRequire } from "node:module";
import type * as GenaiPrices from "@pydantic/genai-prices";

/** USD per million tokens. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

const require = createRequire(import.meta.url);
const listings = new Map<string, GenaiPrices.ModelPrice | undefined>();

const CODING_AGENT = /^(claude|codex|opencode|pi)\//i;
const PROVIDER_ALIASES = new Map([
  ["claude", "anthropic"],
  ["codex", "openai"],
  ["xai", "x-ai"],
  ["bedrock", "aws"],
  ["amazon-bedrock", "aws"],
]);

/** The published rates for one call to `spec`, if the bundled list has that very model at that very provider. */
export function listedRates(spec: string, promptTokens: number): Rates | undefined {
  if (!listings.has(spec)) listings.set(spec, lookUp(spec));
  const listing = listings.get(spec);
  // A coding agent reports the sum of many requests, which says nothing of whether one reached a long-context tier.
  const size = CODING_AGENT.test(spec) ? 0 : promptTokens;
  const rate = (key: string): number | undefined => {
    const price = listing?.[key];
    return typeof price === "object" ? (price.tiers.findLast(({ start }) => size > start)?.price ?? price.base) : price;
  };
  const input = rate("input_mtok");
  const output = rate("output_mtok");
  if (!input || !output) return undefined;
  return { input, output, cacheRead: rate("cache_read_mtok"), cacheWrite: rate("cache_write_mtok") };
}

function lookUp(spec: string): GenaiPrices.ModelPrice | undefined {
  const [providerId, id] = splitRoute(spec.toLowerCase());
  // OpenAI's open weights keep `openai/` in their name on whichever server they run.
  if (!providerId || (providerId === "openai" && id.startsWith("gpt-oss"))) return undefined;
  const { calcPrice }: typeof GenaiPrices = require("@pydantic/genai-prices");
  const found = calcPrice({}, id, { providerId });
  // The library matches by prefix and substring, and falls back on other providers' lists.
  if (found?.provider.id !== providerId || !found.provider.models.includes(found.model)) return undefined;
  const names = [found.model.id, ...exactNames(found.model.match)];
  return names.some((name) => undated(name) === undated(id)) ? found.model_price : undefined;
}

function splitRoute(spec: string): [provider: string | undefined, id: string] {
  const [head = "", ...rest] = spec.replace(/^(opencode|pi)\/|\[1m\]$/g, "").split("/");
  if (rest.length > 0) return [PROVIDER_ALIASES.get(head) ?? head, rest.join("/")];
  if (head.startsWith("claude-")) return ["anthropic", head];
  return [/^(gpt-|o\d)/.test(head) ? "openai" : undefined, head];
}

function exactNames(match: GenaiPrices.MatchLogic): string[] {
  if ("or" in match) return match.or.flatMap(exactNames);
  return "equals" in match ? [match.equals] : [];
}

function undated(id: string): string {
  return id
    .toLowerCase()
    .replaceAll(".", "-")
    .replace(/[-@](latest|\d{4}-?\d{2}-?\d{2})$/, "");
}
