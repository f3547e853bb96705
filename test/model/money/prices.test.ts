import { expect, it, onTestFinished, vi } from "vitest";
import { priceList } from "../../../src/model/money/prices.js";
import { addUsage, NO_USAGE } from "../../../src/model/money/usage.js";

const usage = (fields) => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0, cost: 0, ...fields });
const mixed = usage({ input: 1000, output: 100, cacheRead: 10_000, cacheWrite: 2000, total: 13_100 });
const listed = (spec, used = mixed) => priceList().cost(spec, used);

it("prices each bucket at its own rate, and cache at the input rate by default", () => {
  const prices = priceList({ a: { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 2 }, b: { input: 1, output: 10 } });
  expect(prices.cost("a", mixed)).toBeCloseTo(0.007, 9);
  expect(prices.cost("b", mixed)).toBeCloseTo(0.014, 9);
});

it("prefers a reported cost, except in ofTokens", () => {
  const prices = priceList({ a: { input: 1, output: 10 } });
  expect(prices.cost("a", { ...mixed, cost: 3 })).toBe(3);
  expect(prices.ofTokens("a", { ...mixed, cost: 3 })).toBeCloseTo(0.014, 9);
});

it("takes the user's price first, by spec and then by id, even when it is 0", () => {
  const prices = priceList({ "openai/gpt-5.4": { input: 0, output: 0 }, "gpt-5.4": { input: 1, output: 10 } });
  expect(prices.cost("openai/gpt-5.4", mixed)).toBe(0);
  expect(prices.cost("codex/gpt-5.4", mixed)).toBeCloseTo(0.014, 9);
});

it("does not price usage without token buckets", () => {
  expect(listed("openai/gpt-5.4", usage({ total: 500 }))).toBeNull();
  expect(priceList().cost("openai/gpt-5.4", undefined)).toBeNull();
});

it.each([
  "anthropic/claude-haiku-4-5",
  "anthropic/claude-haiku-4-5-20251001",
  "claude-haiku-4-5",
  "claude/haiku",
  "claude/claude-haiku-4-5[1m]",
  "opencode/anthropic/claude-haiku-4-5",
])("finds the published price of %s", (spec) => {
  expect(listed(spec)).toBeCloseTo((1000 * 1 + 100 * 5 + 10_000 * 0.1 + 2000 * 1.25) / 1e6, 9);
});

it.each(["codex/gpt-5.5", "openai/gpt-5.2-codex", "opencode/zai/glm-5.2", "pi/openrouter/moonshotai/kimi-k2"])(
  "has a price for %s",
  (spec) => expect(listed(spec)).toBeGreaterThan(0),
);

it.each([
  ["bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3],
  ["bedrock/eu.anthropic.claude-sonnet-4-6", 3.3],
  ["bedrock/global.anthropic.claude-sonnet-4-5-20250929-v1:0", 3],
  ["bedrock/converse/apac.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1],
  ["amazon_bedrock/arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-5-20251101-v1:0", 5.5],
  ["anthropic/us.anthropic.claude-opus-4-6-v1", 5.5],
  ["anthropic.claude-3-5-sonnet-20241022-v2:0", 3],
  ["bedrock/us.amazon.nova-pro-v1:0", 0.8],
  ["bedrock/us.meta.llama3-3-70b-instruct-v1:0", 0.72],
  ["gemini/gemini-2.5-flash", 0.3],
  ["gemini/gemini/gemini-2.5-flash", 0.3],
  ["google/models/gemini-2.5-flash", 0.3],
  ["google-gla/gemini-2.5-flash", 0.3],
  ["gemini-2.5-flash", 0.3],
  ["vertex_ai/gemini-2.0-flash-001", 0.1],
  ["vertex_ai/claude-haiku-4-5@20251001", 1],
  ["mistralai/mistral-large-2411", 2],
  ["gateway/openai/gpt-4.1-mini", 0.4],
  ["gateway/anthropic/claude-haiku-4.5", 1],
  ["litellm/openai/gpt-4.1-mini", 0.4],
  ["azure/gpt-4o-2024-08-06", 2.5],
  ["azure_openai/gpt-4.1-mini", 0.4],
])("prices a million input tokens of %s at $%d", (spec, usd) => {
  expect(10 * listed(spec, usage({ input: 1e5 }))).toBeCloseTo(usd, 9);
});

it.each([
  "azure/my-deployment",
  "azure/gpt-4o-prod",
  "bedrock/us.anthropic.claude-sonnet-4-55",
  "gateway/local/gpt-5.4",
  "gemini/gemini-2.5-flash-ultra",
  "anthropic/claude-opus-4-6-fast",
  "anthropic/claude-haiku-4-55",
  "claude/opusplan",
  "local/haiku",
  "codex",
  "local/gpt-5.4",
  "my-openai/gpt-5.4",
  "ollama/mistral-7b",
  "openai/gpt-oss-120b",
  "mistral-7b",
  "constructor",
  undefined,
])("guesses no price for %s", (spec) => {
  expect(listed(spec)).toBeNull();
});

it("prices an Azure deployment as the model that its reply names, unless the user gave it a price", () => {
  const costOn = (prices, spec, served) => prices.cost(prices.billedAs(spec, served), usage({ input: 1e6 }));
  expect(costOn(priceList(), "azure/prod", "gpt-4o-2024-08-06")).toBe(2.5);
  expect(costOn(priceList(), "azure/gpt-4o", "gpt-4o-mini-2024-07-18")).toBe(0.15);
  expect(costOn(priceList({ prod: { input: 7, output: 7 } }), "azure/prod", "gpt-4o")).toBe(7);
  expect(costOn(priceList(), "openai/local-model", "gpt-3.5-turbo")).toBeNull();
});

it("applies a long-context rate to one request, but not to a coding agent's sum of requests", () => {
  const long = usage({ input: 1e6 });
  expect(listed("anthropic/claude-sonnet-4-5", long)).toBe(6);
  expect(listed("claude/claude-sonnet-4-5", long)).toBe(3);
});

it.each([
  [{ input: 1 }, "output must be a number"],
  [{ input: -1, output: 1 }, "input must be a number"],
  [{ input: 1, output: "2" }, "output must be a number"],
  [{ input: 1, output: 1, cached: 1 }, "there is no price named cached"],
])("refuses the price %j", (price, message) => {
  expect(() => priceList({ "a/b": price })).toThrow(`prices["a/b"]: ${message}`);
});

it.each([
  ...["claude/sonnet", "claude/opus[1m]", "claude/opus", "codex/gpt-5.6-terra", "codex/gpt-5.6-luna"],
  ...["openai/gpt-5.6-terra", "openai/gpt-5.4-mini", "anthropic/claude-sonnet-5-5", "google/gemini-3.5-flash-lite"],
  ...["openrouter/openai/gpt-5.4-mini", "openrouter/anthropic/claude-sonnet-5.5"],
])("can estimate %s, an alias or a suggestion of init", (spec) => expect(listed(spec)).toBeGreaterThan(0));

it("prices an alias by the user's price for it, or for its model", () => {
  const rates = { input: 1, output: 10 };
  expect(priceList({ "claude/haiku": rates }).cost("claude/haiku", mixed)).toBeCloseTo(0.014, 9);
  expect(priceList({ "claude-haiku-4-5": rates }).cost("claude/haiku", mixed)).toBeCloseTo(0.014, 9);
});

it.each([
  ["openai/gpt-5.5", undefined, 0.5],
  ["openai/gpt-5.5", "flex", 0.25],
  ["openai/gpt-5.5", "priority", 1.25],
  ["anthropic/claude-haiku-4-5", "batch", 0.05],
  ["openai/gpt-5.4-nano", "priority", null],
  ["anthropic/claude-opus-4-8", "fast", null],
])("prices %s in the tier %s at %s, never at the standard price instead", (spec, tier, cost) => {
  expect(listed(spec, usage({ input: 1e5, tier }))).toBe(cost);
});

it("prices flex at half where the list has no rate for it", () => {
  expect(priceList().cost("openai/gpt-5.5", usage({ input: 1e5, tier: "flex" }), new Date("2026-06-01"))).toBe(0.25);
});

it("prices one-hour cache writes at their own rate", () => {
  const written = usage({ cacheWrite: 1e5, cacheWriteHour: 4e4 });
  expect(listed("anthropic/claude-haiku-4-5", written)).toBeCloseTo(0.06 * 1.25 + 0.04 * 2, 9);
  expect(priceList({ a: { input: 1, output: 1, cacheWrite: 1.5, cacheWriteHour: 3 } }).cost("a", written)).toBeCloseTo(
    0.21,
    9,
  );
});

it("keeps the tier and one-hour writes in a sum, and leaves a sum of two tiers unpriced", () => {
  const flex = { ...mixed, tier: "flex", cacheWriteHour: 5 };
  expect(addUsage(addUsage(NO_USAGE, flex), flex)).toMatchObject({ tier: "flex", cacheWriteHour: 10 });
  expect(listed("openai/gpt-5.5", addUsage(flex, mixed))).toBeNull();
});

it("prices at the time given, else at the list's date, and never by the clock", () => {
  const [night, day] = [new Date("2026-12-01T20:00Z"), new Date("2026-12-01T08:00Z")];
  const cost = (prices, at) => prices.cost("deepseek/deepseek-chat", usage({ input: 1e6 }), at);
  vi.setSystemTime(night);
  onTestFinished(() => vi.useRealTimers());
  expect([cost(priceList()), cost(priceList(), night)]).toEqual([0.27, 0.135]);
  expect([cost(priceList({}, night)), cost(priceList({}, night), day)]).toEqual([0.135, 0.27]);
});
