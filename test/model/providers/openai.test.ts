import { beforeEach, expect, it, vi } from "vitest";
import { openaiRunner } from "../../../src/model/providers/openai.js";
import { clearEnvironment, openai, serve } from "./loopback.js";

beforeEach(clearEnvironment);

async function ask(fields, call) {
  const { url } = await serve({ body: { ...openai.answer("Hi").body, ...fields } });
  return openaiRunner({ baseURL: url }).run("Hello", { model: "local/m", ...call });
}

it.each([
  ["missing usage as unknown", undefined, undefined],
  ["a lone total as a total", { total_tokens: 9 }, { input: 0, output: 0, total: 9 }],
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
  expect(await ask({ choices: [{ message: { content } }] })).toBe("Hi");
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
