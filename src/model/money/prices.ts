import { isRecord } from "../../data/json.js";
import { sum } from "../../data/sum.js";
import type { CallPart, Usage } from "../runner.js";
import { API_BACKENDS, backendName, isApiModel, isCodingAgent } from "../spec.js";
import { behindDeployment, listedRates, type Rates, resolveAlias } from "./listed-prices.js";
import { NO_USAGE } from "./usage.js";

/** USD per million tokens, by model spec or by the id after its prefix. Cache prices default to `input`, and `cacheWriteHour` to twice that. */
export type Prices = Record<string, Rates>;

/**
 * The time to price at when none is given. The hour is within the peak hours of the providers that have them, so that
 * no saving rests on a discount for working at night.
 */
export const PRICE_DATE = "2027-01-01T08:00:00Z";

/** Turns usage into USD at the prices of the time `at`. `null` is unknown, which is never the same as free. */
export interface PriceList {
  /** The backend's reported cost, else `ofTokens`. A reported 0 means unpriced. */
  cost(spec: string | undefined, usage: Usage | undefined, at?: Date): number | null;
  /** Tokens × price, whatever the backend reported. Usage with only a `total` is unknown. */
  ofTokens(spec: string | undefined, usage: Usage | undefined, at?: Date): number | null;
  /** The spec by which to price a call that `served` answered. It is another only for a deployment or a name of the user's, with no price. */
  billedAs(spec: string | undefined, served: string | undefined): string | undefined;
  /** The priced model that `served` is, if `spec` is the user's name for a way of answering, such as a cascade. */
  behindOwnName(spec: string, served: string): string | undefined;
  /** The spec by which to price one part of a call to `spec`. It has no price if nothing tells its model. */
  specOfPart(spec: string | undefined, part: CallPart): string;
  /** `cost` of all the parts of a call. */
  ofCall(spec: string | undefined, call: Omit<CallPart, "model"> & { parts?: CallPart[] }, at?: Date): number | null;
  /** Whether the model is known to be sold in a service tier, at a price of that tier's. */
  listsTier(spec: string | undefined, tier: string): boolean;
}

/** Prices calls from the user's `prices`, then from the list bundled with `@pydantic/genai-prices`, by default as of `date`. */
export function priceList(prices: Prices = {}, date: Date = new Date(PRICE_DATE)): PriceList {
  const own = new Map(Object.entries(prices));
  for (const [spec, rates] of own) checkRates(spec, rates);
  const ownRates = (spec: string): Rates | undefined => own.get(spec) ?? own.get(spec.slice(spec.indexOf("/") + 1));
  const listed = listedRates();

  const ofTokens: PriceList["ofTokens"] = (spec, usage, at = date) => {
    if (spec === undefined || usage === undefined) return null;
    const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cacheWriteHour = 0, tier } = usage;
    const promptTokens = input + cacheRead + cacheWrite;
    if (!(promptTokens + output > 0)) return null;
    const model = resolveAlias(spec);
    const rates = ownRates(spec) ?? ownRates(model) ?? listed(model, { promptTokens, tier, at });
    if (!rates) return null;
    const forHour = Math.min(cacheWriteHour, cacheWrite);
    const cached =
      cacheRead * (rates.cacheRead ?? rates.input) +
      (cacheWrite - forHour) * (rates.cacheWrite ?? rates.input) +
      forHour * (rates.cacheWriteHour ?? 2 * rates.input);
    return (input * rates.input + output * rates.output + cached) / 1e6;
  };
  const isPriced = (spec: string): boolean => ofTokens(spec, { ...NO_USAGE, input: 1 }) !== null;
  const list: PriceList = {
    ofTokens,
    specOfPart(spec, { model, modelResolved: id }) {
      if (model || !id) return list.billedAs(model, id) ?? "an unnamed model";
      const known = [...own.keys()].filter((name) => name.endsWith(`/${id}`));
      const names = [id, ...known, ...[backendName(spec), ...API_BACKENDS].map((backend) => `${backend}/${id}`)];
      return names.find(isPriced) ?? id;
    },
    ofCall(spec, { usage, modelResolved, parts }, at) {
      if (!parts) return list.cost(list.billedAs(spec, modelResolved), usage, at);
      const costs = parts.map((part) => list.cost(list.specOfPart(spec, part), part.usage, at));
      return costs.includes(null) ? null : sum(costs as number[]);
    },
    cost: (spec, usage, at) => (usage && usage.cost > 0 ? usage.cost : ofTokens(spec, usage, at)),
    billedAs: (spec, served) =>
      spec && served && !ownRates(spec) ? (list.behindOwnName(spec, served) ?? behindDeployment(spec, served)) : spec,
    behindOwnName(spec, served) {
      const isModel = isApiModel(spec) || isCodingAgent(spec) || served.includes(spec.replace(/.*\//s, ""));
      if (isModel || listed(resolveAlias(spec), { promptTokens: 0, tier: undefined, at: date })) return undefined;
      return [list.specOfPart(spec, { modelResolved: served })].find(isPriced);
    },
    listsTier: (spec = "", tier) =>
      !ownRates(spec) && listed(spec, { promptTokens: 0, tier, at: date, asListed: true }) !== undefined,
  };
  return list;
}

function checkRates(spec: string, rates: unknown): void {
  const { input, output, cacheRead = 0, cacheWrite = 0, cacheWriteHour = 0, ...others } = isRecord(rates) ? rates : {};
  const [stray] = Object.keys(others);
  const [bad] =
    Object.entries({ input, output, cacheRead, cacheWrite, cacheWriteHour }).find(
      ([, rate]) => typeof rate !== "number" || !Number.isFinite(rate) || rate < 0,
    ) ?? [];
  if (stray === undefined && bad === undefined) return;
  const fault = stray === undefined ? `${bad} must be a number, 0 or more` : `there is no price named ${stray}`;
  throw new Error(
    `prices[${JSON.stringify(spec)}]: ${fault}. Give { input, output, cacheRead?, cacheWrite?, cacheWriteHour? } in USD per million tokens.`,
  );
}
