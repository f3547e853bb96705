import type { Baseline, BaselineCall } from "../../baseline/baseline.js";
import type { Source } from "../../baseline/source.js";
import type { Estimate } from "../../model/money/budget.js";
import { inputOf, NO_USAGE } from "../../model/money/usage.js";
import { wholeUsage } from "../../model/money/whole-usage.js";
import { requestProfile } from "../../model/runner.js";
import { backendName, isCodingAgent } from "../../model/spec.js";
import { reachable } from "../../replay/candidate.js";
import { combine, distinctTerms, mean, total } from "../../verdict/cost.js";
import type { PerRun } from "../../verdict/study.js";
import type { Price, Trial } from "../../verdict/trial.js";
import type { SuiteContext } from "../context.js";
import { inProduction } from "./like-price.js";

type Pricing = Pick<SuiteContext, "prices" | "models">;

const CHARACTERS_PER_TOKEN = 4;
const [FEWEST_BYTES_PER_TOKEN, MOST_BYTES_PER_TOKEN] = [2, 6];
/** What a provider may add to a request for its tools or its schema. */
const FRAMING_TOKENS = 500;
const SHORT_ANSWER_TOKENS = 200;
/** Apps set a cap above this to mean "no cap", and their answers come nowhere near it. */
const LONG_ANSWER_TOKENS = 32_000;
/** What a model can write in one answer that has no cap. */
const LONGEST_ANSWER_TOKENS = 128_000;

/** The spec of the model that answered a call, as far as the run shows it. */
export function modelOf({ options, backend, modelResolved }: BaselineCall): string | undefined {
  return options.model ?? (backend && modelResolved ? `${backend}/${modelResolved}` : backend);
}

/** The spec by which a call is priced. */
export function billedModelOf(prices: Pricing["prices"], call: BaselineCall): string | undefined {
  return prices.billedAs(modelOf(call), call.modelResolved);
}

/** What some calls took together. A call that failed and reported nothing took nothing. */
export function priceOf({ prices, models }: Pricing, calls: BaselineCall[]): Price {
  const billed = calls.filter(({ kind, outcome, usage }) => kind === "agent" && (outcome === "result" || usage));
  const each = billed.map((call) => {
    const history = call.tools?.map(() => ({ kind: "toolCall" }));
    const usage = call.usage && wholeUsage(call.usage, { backend: backendName(modelOf(call)), history });
    return {
      cost:
        prices.cost(billedModelOf(prices, call), usage) ?? prices.cost(reachable(call.options.model, models), usage),
      tokens: usage?.total || null,
      latencyMs: call.durationMs ?? null,
    };
  });
  return combine(each, total);
}

/** What the calls of a trial would take in production. Each live one is billed like the recorded call that it is `like`. */
export function likePriceOf(
  pricing: Pricing,
  calls: BaselineCall[],
  like: Map<BaselineCall, BaselineCall | undefined>,
): Pick<Trial, "price" | "terms"> {
  const useOf = (call?: BaselineCall) => ({ model: call && billedModelOf(pricing.prices, call), usage: call?.usage });
  const repriced = calls.map((call) => {
    if (!like.has(call)) return { call, terms: [] };
    const { usage, terms } = inProduction(pricing.prices, useOf(call), useOf(like.get(call)));
    return { call: { ...call, usage }, terms };
  });
  const terms = distinctTerms(repriced.flatMap((one) => one.terms));
  const price = priceOf(
    pricing,
    repriced.map(({ call }) => call),
  );
  return { price, terms: terms.length > 0 ? terms : undefined };
}

/** What some calls, by default all, take in an average run of some baselines. */
export function perRunOf(pricing: Pricing, baselines: Baseline[], counts?: (call: BaselineCall) => boolean): PerRun {
  const own = baselines.map(({ calls }) => calls.filter((call) => call.kind === "agent" && (counts?.(call) ?? true)));
  const prices = own.map((calls) => priceOf(pricing, calls));
  return { ...combine(prices, mean), calls: counts ? own.flat().length / baselines.length : 1 };
}

/** `perRunOf` over today's runs. It is unknown if none of them has such a call. */
export function perRunToday(pricing: Pricing, sources: Source[], counts?: (call: BaselineCall) => boolean): PerRun {
  const today = sources.flatMap(({ older, baseline }) => (older ? [] : baseline));
  const perRun = perRunOf(pricing, today, counts);
  return perRun.calls > 0 ? perRun : { cost: null, tokens: null, latencyMs: null, calls: 0 };
}

/** What a request is expected to cost on `model`. Without a price for that, it is what the recorded call `like` it did. */
export function estimateOf(
  context: Pricing & Pick<SuiteContext, "runner">,
  model: string | undefined,
  prompt: string,
  like?: BaselineCall,
): Estimate {
  const usd = expectedCost(context, model, prompt, like);
  const cap = requestProfile(context.runner, { ...like?.options, model }).maxOutputTokens;
  const input = Math.max(inputOf(like?.usage ?? NO_USAGE), Buffer.byteLength(prompt) / FEWEST_BYTES_PER_TOKEN);
  const costAt = (output: number): number | undefined =>
    context.prices.ofTokens(model, { ...NO_USAGE, input, output }) ?? undefined;
  // A coding agent makes any number of requests in one call.
  const isSession = cap === undefined && (isCodingAgent(model) || Boolean(like?.tools?.length));
  return {
    usd: usd ?? (like ? priceOf(context, [like]).cost : null),
    priced: usd !== null,
    ceiling: cap && costAt(Math.min(cap, LONG_ANSWER_TOKENS)),
    worst: isSession ? undefined : costAt(cap ?? LONGEST_ANSWER_TOKENS),
  };
}

/**
 * Whether a server read only part of a prompt: it counts far fewer tokens than the recorded call did, and fewer than
 * any tokenizer would make of that text.
 */
export function cutPromptOf(live: BaselineCall, recorded: BaselineCall | undefined): Trial["cutPrompt"] {
  const [read = 0, whole = 0] = [live, recorded].map((call) => inputOf(call?.usage ?? NO_USAGE));
  if (!(read > 0 && read < whole * 0.75 && whole - read > FRAMING_TOKENS)) return undefined;
  const { instructions = "", messages } = live.options;
  const texts = messages?.flatMap(({ content }) =>
    content.map((part) => (part.type === "text" ? part.text : part.type === "toolResult" ? part.content : "")),
  );
  const text = [instructions, ...(texts ?? [live.prompt])].join(" ").replace(/(\W)\1+/g, "$1");
  return Buffer.byteLength(text) / read > MOST_BYTES_PER_TOKEN ? { read, recorded: whole } : undefined;
}

/** By the tokens of a recorded call `like` it, or else by its length. */
function expectedCost(
  { prices }: Pricing,
  model: string | undefined,
  prompt: string,
  like?: BaselineCall,
): number | null {
  const { usage = NO_USAGE, result } = like ?? {};
  if (like && model === like.options.model && usage.cost > 0) return usage.cost;
  const billed = like && model === like.options.model ? billedModelOf(prices, like) : model;
  if (inputOf(usage) + usage.output > 0) return prices.ofTokens(billed, { ...usage, tier: undefined });
  const input = Math.max(usage.total, prompt.length / CHARACTERS_PER_TOKEN);
  const output = Math.max(SHORT_ANSWER_TOKENS, JSON.stringify(result ?? "").length / CHARACTERS_PER_TOKEN);
  return prices.ofTokens(model, { ...NO_USAGE, input, output });
}

/** Whether `model` runs in another harness than a recorded call did, so that their costs are not like for like. */
export function crossesHarness(recorded: BaselineCall, model: string | undefined): boolean {
  const own = modelOf(recorded);
  return (
    backendName(own) !== backendName(model ?? own) &&
    (recorded.backend !== undefined || [own, model].some(isCodingAgent))
  );
}
