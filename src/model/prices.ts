import { isRecord } from "../data/json.js";
import { listedRates, type Rates } from "./listed-prices.js";
import type { Usage } from "./runner.js";

/** USD per million tokens, by model spec or by the id after its prefix. Cache prices default to `input`. */
export type Prices = Record<string, Rates>;

/** Turns usage into USD. `null` is unknown, which is never the same as free. */
export interface PriceList {
  /** The backend's reported cost, else `ofTokens`. A reported 0 means unpriced. */
  cost(spec: string | undefined, usage: Usage | undefined): number | null;
  /** Tokens × price, whatever the backend reported. Usage with only a `total` is unknown. */
  ofTokens(spec: string | undefined, usage: Usage | undefined): number | null;
}

/** Prices calls from the user's `prices`, then from the list bundled with `@pydantic/genai-prices`. */
export function priceList(prices: Prices = {}): PriceList {
  const own = new Map(Object.entries(prices));
  for (const [spec, rates] of own) checkRates(spec, rates);

  const ofTokens: PriceList["ofTokens"] = (spec, usage) => {
    if (spec === undefined || usage === undefined) return null;
    const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = usage;
    const promptTokens = input + cacheRead + cacheWrite;
    if (!(promptTokens + output > 0)) return null;
    const rates = own.get(spec) ?? own.get(spec.slice(spec.indexOf("/") + 1)) ?? listedRates(spec, promptTokens);
    if (!rates) return null;
    const cached = cacheRead * (rates.cacheRead ?? rates.input) + cacheWrite * (rates.cacheWrite ?? rates.input);
    return (input * rates.input + output * rates.output + cached) / 1e6;
  };
  return { ofTokens, cost: (spec, usage) => (usage && usage.cost > 0 ? usage.cost : ofTokens(spec, usage)) };
}

function checkRates(spec: string, rates: unknown): void {
  const { input, output, cacheRead = 0, cacheWrite = 0, ...others } = isRecord(rates) ? rates : {};
  const [stray] = Object.keys(others);
  const [bad] =
    Object.entries({ input, output, cacheRead, cacheWrite }).find(
      ([, rate]) => typeof rate !== "number" || !Number.isFinite(rate) || rate < 0,
    ) ?? [];
  if (stray === undefined && bad === undefined) return;
  const fault = stray === undefined ? `${bad} must be a number, 0 or more` : `there is no price named ${stray}`;
  throw new Error(
    `prices[${JSON.stringify(spec)}]: ${fault}. Give { input, output, cacheRead?, cacheWrite? } in USD per million tokens.`,
  );
}
