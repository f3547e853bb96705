import type { BaselineCall } from "../baseline/baseline.js";
import { priceList } from "../model/money/prices.js";
import { defaultRunner } from "../model/router.js";
import { profileOf } from "../model/runner.js";
import { backendName } from "../model/spec.js";
import { modelFamily } from "../scoring/judge/model-family.js";
import { billedModelOf, modelOf } from "../study/money/pricing.js";
import { tokensOf } from "./verdict-cost.js";

/** A provider's lower-priced models, in the order in which they are worth trying, and its mid-priced judges. */
interface Offer {
  candidates: string[];
  judges: string[];
}

const APIS: Offer[] = [
  {
    candidates: ["anthropic/claude-haiku-5-5", "anthropic/claude-sonnet-5-5", "anthropic/claude-haiku-4-5"],
    judges: ["anthropic/claude-sonnet-5-5"],
  },
  {
    candidates: ["openai/gpt-5.6-luna", "openai/gpt-5.6-terra", "openai/gpt-5.4-mini", "openai/gpt-4.1-nano"],
    judges: ["openai/gpt-5.6-terra"],
  },
  { candidates: ["google/gemini-3.5-flash-lite", "google/gemini-3.5-flash"], judges: ["google/gemini-3.5-flash"] },
  {
    candidates: [
      "openrouter/openai/gpt-5.4-mini",
      "openrouter/anthropic/claude-haiku-4.5",
      "openrouter/openai/gpt-5.4-nano",
    ],
    judges: ["openrouter/anthropic/claude-sonnet-5.5", "openrouter/openai/gpt-5.6-terra"],
  },
];
const AGENTS: Offer[] = [
  { candidates: ["claude/haiku", "claude/sonnet"], judges: ["claude/sonnet"] },
  { candidates: ["codex/gpt-5.6-luna", "codex/gpt-5.6-terra"], judges: ["codex/gpt-5.6-terra"] },
];
const MOST_CANDIDATES = 3;

/**
 * Up to three models that cost less than one of the recorded ones, taken in turn from the providers that have keys, and a
 * judge from another maker for each that can have one. Where no key is set, the workflow's own provider is assumed.
 */
export function suggestedModels(calls: BaselineCall[], agents: boolean): Offer & { cheaper: boolean } {
  const recorded = calls.map(modelOf).find(Boolean) ?? "";
  const nearness = ({ candidates: [first = ""] }: Offer): number =>
    2 * Number(backendName(first) === backendName(recorded)) + Number(modelFamily(first) === modelFamily(recorded));
  const known = agents ? AGENTS : APIS;
  const offers = known.toSorted((a, b) => nearness(b) - nearness(a));
  const keyed = agents ? [] : offers.filter(({ candidates: [first] }) => !missingKey(first));
  const inTurn = (keyed.length > 0 ? keyed : offers.slice(0, 1))
    .flatMap(({ candidates }) => candidates.map((model, rank) => ({ model, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ model }) => model);
  const cheaper = inTurn.filter(costsLessThan(calls));
  const candidates = cheaper.length > 0 ? cheaper.slice(0, MOST_CANDIDATES) : inTurn.slice(0, 1);
  const available = (keyed.length > 0 ? keyed : [...offers.slice(0, 1), ...known]).flatMap(({ judges }) => judges);
  const judges = candidates.flatMap((model) => available.find((one) => modelFamily(one) !== modelFamily(model)) ?? []);
  return { candidates, judges: [...new Set(judges)], cheaper: cheaper.length > 0 };
}

/** What to set before a provider's model can be called, if anything. */
export function missingKey(model: string | undefined): string | undefined {
  const { problem } = profileOf(defaultRunner(), model);
  return problem?.kind === "no-key" ? problem.message : undefined;
}

/** A recorded model with no price is taken to be the dearer. */
function costsLessThan(calls: BaselineCall[]): (model: string) => boolean {
  const prices = priceList();
  const recorded = calls.map((call) => {
    const tokens = tokensOf(call);
    return { tokens, cost: prices.ofTokens(billedModelOf(prices, call), tokens) ?? Number.POSITIVE_INFINITY };
  });
  return (model) => recorded.some(({ tokens, cost }) => (prices.ofTokens(model, tokens) ?? 0) < cost);
}
