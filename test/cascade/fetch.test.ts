import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, streamText } from "ai";
import OpenAI from "openai";
import { beforeEach, expect, test, vi } from "vitest";
import { replyOf } from "../../src/apps/reply.js";
import { streamOf } from "../../src/apps/stream.js";
import { cascadeFetch } from "../../src/cascade.js";
import { clearEnvironment, serve } from "../model/providers/loopback.js";

beforeEach(clearEnvironment);

const policyOn = (provider, keep = { rule: "small", atMost: 20 }, first = `${provider}/cheap`) => ({
  format: 1,
  step: "classify",
  recorded: `${provider}/dear`,
  first: { model: first },
  keep,
  timeoutMs: 10_000,
});

/** A simulated provider of all three APIs, whose models say their own name. The cheap one is down for "Crash". */
function provider() {
  return serve((response, body) => {
    const [asked, path] = [JSON.stringify(body), response.req.url];
    if (body.model === "cheap" && asked.includes("Crash")) return response.writeHead(500).end("{}");
    if (body.model === "cheap" && asked.includes("Hang")) return;
    const api = path.endsWith("completions") ? "chat" : path.split("/").at(-1);
    const result = body.tools ? { toolCalls: [{ name: "find", arguments: { by: body.model } }] } : body.model;
    const reply = replyOf(api, { result, options: { model: `p/${body.model}`, tools: body.tools } }, "1");
    const logprob = asked.includes("Hard") ? -2 : -0.01;
    if (body.logprobs) reply.choices[0].logprobs = { content: [{ token: body.model, logprob }] };
    response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" });
    response.end(body.stream ? streamOf(api, reply, body) : JSON.stringify(reply));
  });
}

const apiKey = "key-of-the-client";
const asking = (content) => ({ model: "dear", max_tokens: 50, messages: [{ role: "user", content }] });
const openai = (url, fetch) => new OpenAI({ baseURL: `${url}/v1`, apiKey, fetch });
const anthropic = (url, fetch) => new Anthropic({ baseURL: url, apiKey, fetch });
const vercel = (create, url, fetch) => create({ baseURL: `${url}/v1`, apiKey, fetch })("dear");
const CLIENTS = {
  "openai chat": async (url, fetch, text) =>
    (await openai(url, fetch).chat.completions.create(asking(text))).choices[0].message.content,
  "openai chat, streamed": (url, fetch, text) =>
    openai(url, fetch).chat.completions.stream(asking(text)).finalContent(),
  "openai responses": async (url, fetch, input) =>
    (await openai(url, fetch).responses.create({ model: "dear", input })).output_text,
  "anthropic messages": async (url, fetch, text) =>
    (await anthropic(url, fetch).messages.create(asking(text))).content[0].text,
  "anthropic messages, streamed": (url, fetch, text) => anthropic(url, fetch).messages.stream(asking(text)).finalText(),
  "openai in the AI SDK": async (url, fetch, prompt) =>
    (await generateText({ model: vercel(createOpenAI, url, fetch), prompt })).text,
  "openai in the AI SDK, streamed": (url, fetch, prompt) =>
    streamText({ model: vercel(createOpenAI, url, fetch), prompt }).text,
  "anthropic in the AI SDK, streamed": (url, fetch, prompt) =>
    streamText({ model: vercel(createAnthropic, url, fetch), prompt, maxOutputTokens: 50 }).text,
};

test.for(Object.keys(CLIENTS))("%s gets the cheap answer, or else the recorded model's", async (name) => {
  const { url, requests } = await provider();
  const decisions = [];
  const fetch = cascadeFetch(policyOn(name.split(" ")[0]), { onDecision: ({ reason }) => decisions.push(reason) });
  const answers = [];
  for (const text of ["Short", "Longer than the rule allows", "Crash"])
    answers.push(await CLIENTS[name](url, fetch, text));
  expect(answers).toEqual(["cheap", "dear", "dear"]);
  expect(requests.map(({ body }) => body.model)).toEqual(["cheap", "dear", "cheap", "dear"]);
  expect(requests.filter(({ headers }) => !JSON.stringify(headers).includes(apiKey))).toEqual([]);
  expect(decisions).toEqual(["rule", "rule", "failed"]);
});

test("only the cheap model is asked for log-probabilities, and one that hangs is given up", async () => {
  const { url, requests } = await provider();
  const policy = policyOn("openai", { rule: "confident", atLeast: -0.1 });
  const ask = (text, timeoutMs) => CLIENTS["openai chat"](url, cascadeFetch(policy, { timeoutMs }), text);
  expect([await ask("Easy"), await ask("Hard"), await ask("Hang", 50)]).toEqual(["cheap", "dear", "dear"]);
  expect(requests.filter(({ body }) => body.model === "dear").map(({ body }) => body)).toEqual(
    ["Hard", "Hang"].map(asking),
  );
});

test("a cheap model of another provider calls tools for the client, and never sees its key", async () => {
  const [own, other] = [await provider(), await provider()];
  vi.stubEnv("ANTHROPIC_BASE_URL", other.url);
  vi.stubEnv("ANTHROPIC_API_KEY", "key-of-the-other");
  const client = openai(own.url, cascadeFetch(policyOn("openai", undefined, "anthropic/cheap")));
  const tools = [{ type: "function", function: { name: "find", parameters: { type: "object" } } }];
  const { choices } = await client.chat.completions.create({ ...asking("Find it"), tools });
  expect(choices[0].message.tool_calls).toMatchObject([{ function: { name: "find", arguments: '{"by":"cheap"}' } }]);
  expect([own.requests, JSON.stringify(other.requests).includes(apiKey)]).toEqual([[], false]);
});

test("requests for another model, of another step or for several answers are left alone", async () => {
  const { url, requests } = await provider();
  const { completions } = openai(url, cascadeFetch(policyOn("openai"))).chat;
  await completions.create({ ...asking("Hi"), model: "other" });
  await completions.create(asking("Hi"), { headers: { "x-agentprism-step": "reply" } });
  await completions.create({ ...asking("Hi"), n: 2 });
  expect(requests.map(({ body }) => body.model)).toEqual(["other", "dear", "dear"]);
});

test("a conversation can go on from a kept answer, which the provider never stored", async () => {
  const { url, requests } = await provider();
  const { responses } = openai(url, cascadeFetch(policyOn("openai")));
  const { id } = await responses.create({ model: "dear", input: "Hi" });
  await responses.create({ model: "dear", previous_response_id: id, input: "Now something much longer" });
  const { body } = requests.at(-1);
  expect([body.model, body.previous_response_id, body.input.map(({ role }) => role)]).toEqual([
    "dear",
    undefined,
    ["user", "assistant", "user"],
  ]);
});
