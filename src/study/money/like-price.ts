import type { BaselineCall } from "../../baseline/baseline.js";
import { type PriceList, priceList } from "../../model/money/prices.js";
import { inputOf, NO_USAGE } from "../../model/money/usage.js";
import type { Usage } from "../../model/runner.js";
import { backendName, isCodingAgent } from "../../model/spec.js";
import type { Term } from "../../verdict/trial.js";

/** A model's spec, with what one of its calls used. */
type Use = Pick<BaselineCall, "usage"> & { model: string | undefined };

/** The fewest tokens that a model caches. The first match holds. */
const SHORTEST_CACHED: [RegExp, number][] = [
  [/haiku-4|claude\/haiku|opus-4[-.][56]|gemini-3/, 4096],
  [/haiku|opus-4[-.]7|gemini/, 2048],
  [/(opus|fable)-5|claude\/(opus|fable)/, 512],
  [/claude|gpt-|\bo\d/, 1024],
];

/** The usual proportions, for a model whose backend reports a cost and whose rates are not known. */
const USUAL_RATES = priceList({ usual: { input: 1, output: 4, cacheRead: 0.1, cacheWrite: 1.25 } });

/**
 * What a live call would use in production: the tier and the share of cached tokens of the `recorded` call, as far as
 * its model offers them. An eval's burst of calls hits the cache at other times than real runs do.
 */
export function inProduction(prices: PriceList, live: Use, recorded: Use): { usage?: Usage; terms: Term[] } {
  const { model, usage: billed } = live;
  if (!billed || inputOf(billed) === 0) return { usage: billed, terms: [] };
  const { cache, ...cached } = cacheOf(prices, { model, usage: billed }, recorded);
  const { tier, state } = tierOf(prices, model, recorded);
  const usage = { ...billed, ...cached, tier };
  const terms: Term[] = [];
  if (cache) terms.push({ kind: "cache", state: cache });
  if (state) terms.push({ kind: "tier", state, name: recorded.usage?.tier });
  if (billed.cost === 0) return { usage, terms };

  const [after, before] = [usage, billed].map((one) => prices.ofTokens(model, one));
  if (after && before) return { usage: { ...usage, cost: billed.cost * (after / before) }, terms };
  // A guess may take a saving away, and never makes one.
  const guess = (USUAL_RATES.ofTokens("usual", usage) ?? 0) / (USUAL_RATES.ofTokens("usual", billed) ?? 1);
  const others = terms.filter(({ kind }) => kind !== "cache");
  return {
    usage: { ...usage, cost: billed.cost * Math.max(1, guess) },
    terms: Math.abs(guess - 1) > 0.01 ? [...others, { kind: "cache", state: "unpriced" }] : others,
  };
}

function cacheOf(
  prices: PriceList,
  { model, usage }: Required<Use> & { usage: Usage },
  recorded: Use,
): Partial<Usage> & { cache?: Term["state"] } {
  const isSameHarness = backendName(model) === backendName(recorded.model);
  // A coding agent caches its own turns, whatever the recorded call did.
  if (isCodingAgent(model) && (!isSameHarness || !inputOf(recorded.usage ?? NO_USAGE))) return {};
  const was = recorded.usage ?? NO_USAGE;
  const prompt = inputOf(usage);
  const scale = prompt / (inputOf(was) || 1);
  // What a coding agent read from the cache is mostly its own instructions, which an API is not sent.
  const { cacheRead, cacheWrite } =
    isCodingAgent(recorded.model) && !isSameHarness
      ? { cacheRead: Math.min(was.cacheRead, Math.max(0, prompt - was.input - was.cacheWrite)), cacheWrite: 0 }
      : { cacheRead: was.cacheRead * scale, cacheWrite: was.cacheWrite * scale };
  const none = { input: prompt, cacheRead: 0, cacheWrite: 0, cacheWriteHour: 0 };
  if (cacheRead + cacheWrite === 0) return none;

  const hasNoPrice = (spec: string | undefined): boolean => {
    const [input, cached] = ["input", "cacheRead"].map((kind) => prices.ofTokens(spec, { ...NO_USAGE, [kind]: 1 }));
    return input !== null && input === cached;
  };
  const [, shortest = 0] = SHORTEST_CACHED.find(([name]) => name.test(model?.toLowerCase() ?? "")) ?? [];
  if (model !== recorded.model && (hasNoPrice(model) || cacheRead + cacheWrite < shortest))
    return { ...none, cache: hasNoPrice(recorded.model) ? undefined : "lacking" };
  const cacheWriteHour = isSameHarness ? (was.cacheWriteHour ?? 0) * scale : 0;
  const input = Math.max(0, prompt - cacheRead - cacheWrite);
  const needsSetting = model !== recorded.model && !isCodingAgent(model);
  return { input, cacheRead, cacheWrite, cacheWriteHour, cache: needsSetting ? "kept" : undefined };
}

function tierOf(prices: PriceList, model: string | undefined, recorded: Use): { tier?: string; state?: Term["state"] } {
  const { tier, cost } = recorded.usage ?? NO_USAGE;
  if (!tier || model === recorded.model) return { tier };
  const [asRecorded, standard] = [tier, undefined].map((one) =>
    prices.ofTokens(recorded.model, { ...NO_USAGE, input: 1, tier: one }),
  );
  if (cost === 0 && asRecorded === standard) return { state: "unpriced" };
  return prices.listsTier(model, tier) ? { tier, state: "kept" } : { state: "lacking" };
}
