import { beforeEach, expect, it, vi } from "vitest";
import { openaiRunner } from "../../../src/model/providers/openai.js";
import { clearEnvironment, openai, responses, serve } from "./loopback.js";

const TOKENS = { prompt_tokens: 100, completion_tokens: 7, total_tokens: 107 };
const BYOK = { cost: 0.0003, cost_details: { upstream_inference_cost: 0.006 } };

beforeEach(clearEnvironment);

async function ask(fields, call) {
  const { url } = await serve({ body: { ...openai.answer("Hi").body, ...fields } });
  return openaiRunner({ baseURL: url }).run("Hello", { model: "local/m", ...call });
}

it.each([
  ["missing usage as unknown", undefined, undefined],
  ["a lone total as a total", { total_tokens: 9 }, { input: 0, output: 0, total: 9 }],
  [
    "an answer of no tokens as a lone total",
    { prompt_tokens: 9, completion_tokens: 0 },
    { input: 0, output: 0, total: 9 },
  ],
  [
    "a prompt of no tokens as a lone total",
    { prompt_tokens: 0, completion_tokens: 9 },
    { input: 0, output: 0, total: 9 },
  ],
  [
    "null details as no cache",
    { prompt_tokens: 5, completion_tokens: 2, prompt_tokens_details: null },
    { input: 5, total: 7 },
  ],
  [
    "reasoning found only in the total as output",
    { prompt_tokens: 5, completion_tokens: 2, total_tokens: 20 },
    { output: 15 },
  ],
  ["a router's cost", { prompt_tokens: 5, completion_tokens: 2, cost: 0.25 }, { cost: 0.25 }],
  [
    "a router's fee plus the provider's bill",
    { ...TOKENS, ...BYOK, is_byok: true },
    { cost: expect.closeTo(0.0063, 9) },
  ],
  ["a router's cost alone when the key is the router's", { ...TOKENS, ...BYOK, is_byok: false }, { cost: 0.0003 }],
  ["a fee without the provider's bill as no cost", { ...TOKENS, cost: 0.0003, is_byok: true }, { cost: 0 }],
  ["xAI's ticks", { ...TOKENS, cost_in_usd_ticks: 25e8 }, { cost: 0.25 }],
  ["Perplexity's cost", { ...TOKENS, cost: { total_cost: 0.25 } }, { cost: 0.25 }],
  ...["prompt_cache_hit_tokens", "cached_tokens", "num_cached_tokens", "cache_read_input_tokens"].map((name) => [
    `${name} as cache hits`,
    { ...TOKENS, [name]: 80, prompt_tokens_details: { cached_tokens: 0 } },
    { input: 20, cacheRead: 80, total: 107 },
  ]),
  [
    "cache hits that the prompt's count leaves out",
    { ...TOKENS, cache_read_input_tokens: 900 },
    { input: 100, cacheRead: 900, output: 7 },
  ],
])("reads %s", async (_, usage, expected) => {
  const onUsage = vi.fn();
  await ask({ usage }, { onUsage });
  expect(onUsage.mock.calls).toEqual(expected ? [[expect.objectContaining(expected)]] : []);
});

it("takes a refusal message as a refusal", async () => {
  const choices = [{ message: { content: null, refusal: "I can't." }, finish_reason: "stop" }];
  await expect(ask({ choices })).rejects.toMatchObject({ code: "AGENT_REFUSED", details: { raw: "I can't." } });
});

it("does not blame the model for an answer that ended in an error, and keeps its usage", async () => {
  const onUsage = vi.fn();
  const choices = [{ message: { content: "Half" }, finish_reason: "error" }];
  await expect(ask({ choices }, { onUsage })).rejects.toMatchObject({ code: "AGENT_EXECUTION_ERROR" });
  expect(onUsage).toHaveBeenCalledOnce();
});

it("reads content given as parts", async () => {
  const content = [{ type: "thinking" }, { type: "text", text: "Hi" }];
  expect(await ask({ choices: [{ message: { content }, finish_reason: "stop" }] })).toBe("Hi");
});

it("reports a local model without the folder of its file", async () => {
  const onModelResolved = vi.fn();
  await ask({ model: "/srv/models/small.gguf" }, { onModelResolved });
  expect(onModelResolved).toHaveBeenCalledWith("small.gguf");
});

it("caps OpenAI's own models with max_completion_tokens", async () => {
  const { url, requests } = await serve(openai.answer("Hi"));
  await openaiRunner({ baseURL: `${url}/v1`, maxTokens: 9 }).run("Hello", { model: "openai/gpt-5.4" });
  expect(requests[0].path).toBe("/v1/chat/completions");
  expect(requests[0].body).toEqual({
    model: "gpt-5.4",
    max_completion_tokens: 9,
    messages: [{ role: "user", content: "Hello" }],
  });
});

it.each([
  ["flex", "flex"],
  ["default", undefined],
])("reports the tier that was billed, %s", async (service_tier, tier) => {
  const onUsage = vi.fn();
  await ask({ service_tier }, { onUsage });
  expect(onUsage.mock.calls[0][0].tier).toBe(tier);
});

it.each([
  ["gpt-5.3-codex", undefined, "/responses"],
  ["gpt-5.5-pro", undefined, "/responses"],
  ["o3-pro", undefined, "/responses"],
  ["gpt-5.4", undefined, "/chat/completions"],
  ["gemini-3-pro", undefined, "/chat/completions"],
  ["gpt-5.4", "responses", "/responses"],
  ["gpt-5.3-codex", "chat", "/chat/completions"],
])("sends %s, with the api option %s, to %s", async (model, api, path) => {
  const { url, requests } = await serve((path === "/responses" ? responses : openai).answer("Hi"));
  expect(await openaiRunner({ baseURL: url, api }).run("Hello", { model })).toBe("Hi");
  expect(requests.map((request) => request.path)).toEqual([path]);
});

it("turns to the Responses API when the server says so, and keeps the effort", async () => {
  const refusal = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses.";
  const { url, requests } = await serve(openai.error(400, refusal), responses.answer("Hi"));
  const runner = openaiRunner({ baseURL: url });
  const call = { model: "gpt-5.6-luna", tools: [{ name: "f", parameters: {} }], settings: { reasoningEffort: "low" } };
  await runner.run("Hello", call);
  await runner.run("Again", call);
  expect(requests.map(({ path }) => path)).toEqual(["/chat/completions", "/responses", "/responses"]);
  expect(requests[2].body.reasoning).toEqual({ effort: "low" });
});

it.each([
  ["1,000 enum values", [500, 500], "v", true],
  ["1,001 enum values", [500, 501], "v", false],
  ["a long enum of long values", [251], "v".repeat(60), false],
])("with %s, structured output is used only within OpenAI's limits", async (_, sizes, stem, strict) => {
  const enums = sizes.map((length, n) => [`f${n}`, { enum: Array.from({ length }, (_, i) => stem + i) }]);
  const schema = { type: "object", properties: Object.fromEntries(enums) };
  const { url, requests } = await serve(openai.answer(`{"f0":"${stem}7"}`));
  expect(await openaiRunner({ baseURL: url }).run("Hello", { model: "m", schema })).toEqual({ f0: `${stem}7` });
  expect("response_format" in requests[0].body).toBe(strict);
});
