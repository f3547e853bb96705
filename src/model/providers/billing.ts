import { isRecord } from "../../data/json.js";
import { NO_USAGE } from "../money/usage.js";
import type { Usage } from "../runner.js";

/** What providers call the service tier that has the list prices. */
export const STANDARD_TIERS = ["default", "standard", "standard_only", "auto", "on_demand"];
const XAI_TICKS_PER_USD = 1e10;

/** Where servers put each count, as paths within `usage`. */
const CACHE_READS = [
  "prompt_tokens_details.cached_tokens",
  "input_tokens_details.cached_tokens",
  "cache_read_input_tokens",
  "prompt_cache_hit_tokens",
  "cached_tokens",
  "num_cached_tokens",
];
const CACHE_WRITES = [
  "prompt_tokens_details.cache_write_tokens",
  "input_tokens_details.cache_write_tokens",
  "cache_creation_input_tokens",
  "prompt_tokens_details.cache_creation_input_tokens",
  "prompt_tokens_details.cache_creation_tokens",
];
const HOUR_WRITES = [
  "cache_creation.ephemeral_1h_input_tokens",
  "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
];

/** What a reply's `usage` says was billed. `cache` is whether the API counts cached tokens within the prompt's. */
export function readUsage(billed: unknown, cache: "within" | "apart", billedTier: unknown): Usage | undefined {
  if (!isRecord(billed)) return undefined;
  const prompt = billed.prompt_tokens ?? billed.input_tokens;
  const completion = billed.completion_tokens ?? billed.output_tokens;
  const stated = amount(billed, "total_tokens");
  const cost = costOf(billed);
  if (typeof prompt !== "number" || typeof completion !== "number") {
    return stated || cost ? { ...NO_USAGE, total: stated, cost } : undefined;
  }
  const cacheRead = amount(billed, ...CACHE_READS);
  const cacheWrite = amount(billed, ...CACHE_WRITES);
  const cacheWriteHour = amount(billed, ...HOUR_WRITES);
  const cached = cacheRead + cacheWrite;
  // A gateway to Anthropic may pass on its way of counting.
  const input = cache === "apart" || cached > prompt ? prompt : prompt - cached;
  // Some compatible servers count reasoning in the total only.
  const output = Math.max(completion, stated - input - cached);
  const tier = typeof billedTier === "string" && !STANDARD_TIERS.includes(billedTier) && billedTier;
  const usage = { input, output, cacheRead, cacheWrite, total: input + output + cached, cost };
  return { ...usage, ...(cacheWriteHour > 0 && { cacheWriteHour }), ...(tier && { tier }) };
}

/** `usage`, or only its total and cost if it leaves out the prompt or an answer that was `given`, and so has no price. */
export function believable(usage: Usage, given: boolean): Usage {
  const isShort = usage.input + usage.cacheRead + usage.cacheWrite === 0 || (given && usage.output === 0);
  return isShort ? { ...NO_USAGE, total: usage.total, cost: usage.cost } : usage;
}

function costOf(billed: Record<string, unknown>): number {
  const charged =
    amount(billed, "cost", "cost.total_cost", "estimated_cost") ||
    amount(billed, "cost_in_usd_ticks") / XAI_TICKS_PER_USD;
  if (billed.is_byok !== true) return charged;
  // With the user's own key, OpenRouter's `cost` is only its fee. Without the provider's part the cost is unknown.
  const upstream = amount(billed, "cost_details.upstream_inference_cost");
  return upstream && charged + upstream;
}

/** The first positive number at one of `paths`, or 0. */
function amount(billed: unknown, ...paths: string[]): number {
  const values = paths.map((path) => path.split(".").reduce((holder, key) => Object(holder)[key], billed));
  return values.find((value): value is number => typeof value === "number" && value > 0) ?? 0;
}
