// One small agent, written with each client. It looks an order up with a tool, and then answers.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { onTestFinished, vi } from "vitest";
import * as z from "zod";
import { clearEnvironment } from "../model/providers/loopback.js";
import { openProvider } from "./provider.js";

/** A simulated provider that the environment names until the test ends. */
export async function useProvider(answer = agentModel) {
  const provider = await openProvider(answer);
  onTestFinished(provider.close);
  clearEnvironment();
  for (const [name, value] of Object.entries(provider.env)) vi.stubEnv(name, value);
  return provider;
}

export const agentModel = ({ user, results, model }) =>
  results.length === 0 ? { text: "Let me look.", calls: [["lookup", { order: user }]] } : `${model} saw ${results[0]}`;

export const openai = ({ env }) => new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY });
export const anthropic = ({ env }) => new Anthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY });

const system = "Track parcels.";
const parameters = { type: "object", properties: { order: { type: "string" } }, required: ["order"] };
const lookup = ({ order }) => `order ${order} shipped`;

async function chat(user, context, streams) {
  const { completions } = openai(context).chat;
  const messages = [
    { role: "system", content: system },
    { role: "user", content: user },
  ];
  for (;;) {
    const body = {
      model: "gpt-4.1",
      messages,
      tools: [{ type: "function", function: { name: "lookup", parameters } }],
    };
    const { choices } = await (streams ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const { message } = choices[0];
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls)
      messages.push({ role: "tool", tool_call_id: id, content: lookup(JSON.parse(call.arguments)) });
  }
}

/** It leaves the earlier turns with the provider. */
async function responses(user, context, streams) {
  const api = openai(context).responses;
  const tools = [{ type: "function", name: "lookup", parameters, strict: false }];
  for (let next = { input: user }; ; ) {
    const body = { model: "gpt-4.1", instructions: system, tools, ...next };
    const { id, output } = await (streams ? api.stream(body).finalResponse() : api.create(body));
    const input = output
      .filter(({ type }) => type === "function_call")
      .map(({ call_id, arguments: given }) => ({
        type: "function_call_output",
        call_id,
        output: lookup(JSON.parse(given)),
      }));
    if (input.length === 0) return output[0].content[0].text;
    next = { previous_response_id: id, input };
  }
}

async function messages(user, context, streams) {
  const api = anthropic(context).messages;
  const turns = [{ role: "user", content: user }];
  const tools = [{ name: "lookup", input_schema: parameters }];
  const thinking = { type: "adaptive" };
  for (;;) {
    const body = { model: "claude-opus-4-6", max_tokens: 2000, system, tools, thinking, messages: turns };
    const { content } = await (streams ? api.stream(body).finalMessage() : api.create(body));
    const results = content
      .filter(({ type }) => type === "tool_use")
      .map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: lookup(input) }));
    if (results.length === 0) return content.at(-1).text;
    turns.push({ role: "assistant", content }, { role: "user", content: results });
  }
}

/** It is given only `fetch`, so it believes that it calls the provider's own address. */
const aiSdk =
  (modelOf) =>
  async (prompt, { fetch }, streams) => {
    const tools = { lookup: tool({ inputSchema: z.object({ order: z.string() }), execute: lookup }) };
    const options = { model: modelOf({ fetch, apiKey: "none" }), system, prompt, tools, stopWhen: stepCountIs(3) };
    return (streams ? streamText(options) : await generateText(options)).text;
  };
const viaOpenAI = (options) => createOpenAI({ ...options, baseURL: "https://api.openai.com/v1" });

export const AGENTS = Object.entries({
  "openai, Chat Completions": chat,
  "openai, Responses": responses,
  "@anthropic-ai/sdk": messages,
  "the AI SDK, Chat Completions": aiSdk((options) => viaOpenAI(options).chat("gpt-4.1")),
  "the AI SDK, Responses": aiSdk((options) => viaOpenAI(options)("gpt-4.1")),
  "the AI SDK, Messages": aiSdk((options) => createAnthropic(options)("claude-opus-4-6")),
}).flatMap(([name, agent]) => [
  [name, (args, context) => agent(args, context, false)],
  [`${name}, streamed`, (args, context) => agent(args, context, true)],
]);

/** One call with a system prompt, through Chat Completions. */
export async function ask(context, system, user, more = {}, options = {}) {
  const messages = [
    { role: "system", content: system },
    { role: "user", content: user },
  ];
  const { choices } = await openai(context).chat.completions.create({ model: "gpt-4.1", messages, ...more }, options);
  return choices[0].message.content;
}
