import { isRecord } from "../../data/json.js";
import { NO_USAGE } from "../money/usage.js";
import type { Usage } from "../runner.js";
import { usageOf } from "./token-counts.js";

/** What providers call the service tier that has the list prices. */
export const STANDARD_TIERS = ["default", "standard", "standard_only", "auto", "on_demand"];
const XAI_TICKS_PER_USD = 1e10;

/** What a reply's `usage` says was billed. `cache` is whether the API counts cached tokens within the prompt's. */
export function readUsage(billed: unknown, cache: "within" | "apart", billedTier: unknown): Usage | undefined {
  if (!isRecord(billed)) return undefined;
  const usage = usageOf(billed, cache === "apart");
  const stated = amount(billed, "total_tokens");
  const cost = costOf(billed);
  if (!usage) return stated || cost ? { ...NO_USAGE, total: stated, cost } : undefined;
  // Some compatible servers count reasoning in the total only.
  const hidden = Math.max(0, stated - usage.total);
  const tier = typeof billedTier === "string" && !STANDARD_TIERS.includes(billedTier) && billedTier;
  return { ...usage, output: usage.output + hidden, total: usage.total + hidden, cost, ...(tier && { tier }) };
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
