import type { PriceList } from "../model/money/prices.js";
import { NO_USAGE } from "../model/money/usage.js";
import type { TracedCall } from "./traced-call.js";

/** The router's names for providers, by the start of what traces call them. */
const PROVIDERS: [RegExp, string][] = [
  [/^(aws|amazon.bedrock|bedrock)/, "bedrock"],
  [/^(gcp|google|gemini|vertex)/, "google"],
  [/^az/, "azure"],
  [/^mistral/, "mistral"],
  [/^x_ai/, "xai"],
];
/** For a trace that does not name the provider. */
const MAKERS: [RegExp, string][] = [
  [/^(gpt-(?!oss)|chatgpt-|o\d\b)/, "openai"],
  [/^claude-/, "anthropic"],
  [/^gemini-/, "google"],
  [/^(\w+\.)?(anthropic|amazon|meta)\./, "bedrock"],
];
const A_TOKEN = { ...NO_USAGE, input: 1, total: 1 };

/**
 * The spec by which the router knows a call's model: `openai.responses` and `gpt-4.1` give `openai/gpt-4.1`. The name of
 * a deployment says nothing of its model, so the one that answered stands in its place.
 */
export function specOf({ provider = "", model, modelResolved }: TracedCall, prices: PriceList): string | undefined {
  if (!model) return undefined;
  const asked = withProvider(provider, model);
  if (!modelResolved || modelResolved.replace(/-[\d-]{4,}$/, "") === model || modelResolved === model) return asked;
  const answered = withProvider(provider, modelResolved);
  const isPriced = (spec: string): boolean => prices.ofTokens(spec, A_TOKEN) !== null;
  return asked.startsWith("azure/") || (!isPriced(asked) && isPriced(answered)) ? answered : asked;
}

function withProvider(provider: string, given: string): string {
  const model = given.replace(/^(projects\/.*\/)?models\//, "");
  const named = (names: [RegExp, string][], text: string): string | undefined =>
    names.find(([start]) => start.test(text))?.[1];
  // The ADK gives its own name, whatever model it calls.
  const [first = ""] = provider === "gcp.vertex.agent" ? [] : provider.toLowerCase().split(".");
  const name = named(PROVIDERS, first) ?? (first || named(MAKERS, model));
  return !name || model.startsWith(`${name}/`) ? model : `${name}/${model}`;
}
