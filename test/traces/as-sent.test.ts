import { expect, test } from "vitest";
import { callsOf } from "./import-of.js";
import { chat, genAi, span, text } from "./spans.js";

const one = async (made) => (await callsOf([made]))[0];
const USER = { role: "user", content: "Hello" };
const SCHEMA = { type: "object", properties: { a: { type: "string" } } };
const tools = [{ name: "find", parameters: SCHEMA }];
const json = JSON.stringify;
const adk = (config, rest = {}) =>
  span({
    name: "call_llm",
    attributes: {
      "gen_ai.system": "gcp.vertex.agent",
      "gen_ai.request.model": "gemini-2.5-flash",
      "gcp.vertex.agent.llm_request": json({ config, contents: [{ role: "user", parts: [{ text: "Hello" }] }] }),
      "gcp.vertex.agent.llm_response": json({ content: { role: "model", parts: [{ text: "Done." }] } }),
      ...rest,
    },
  });

test.each([
  ["a body", chat({ body: { thinking: { type: "disabled" } } }), { thinking: "disabled" }],
  [
    "a body with an effort",
    chat({ body: { thinking: { type: "adaptive" }, output_config: { effort: "low" } } }),
    { thinking: "adaptive", reasoningEffort: "low" },
  ],
  ["an extra body", chat({ body: { extra_body: { thinking: { type: "disabled" } } } }), { thinking: "disabled" }],
  [
    "Anthropic's span",
    genAi({ attributes: { "anthropic.thinking.type": "adaptive", "gen_ai.request.reasoning.level": "low" } }),
    { thinking: "adaptive", reasoningEffort: "low" },
  ],
  [
    "Anthropic's span with a budget",
    genAi({ attributes: { "anthropic.thinking.type": "enabled", "anthropic.thinking.budget_tokens": 2000 } }),
    { thinkingBudget: 2000 },
  ],
  ["Gemini's budget of 0", adk({ thinking_config: { thinking_budget: 0 } }), { thinking: "disabled" }],
  ["Gemini's level", adk({ thinking_config: { thinking_level: "LOW" } }), { reasoningEffort: "low" }],
  ["nothing", genAi({ attributes: { "gen_ai.request.reasoning_effort": "[]" } }), undefined],
])("thinking is read from %s", async (_name, made, settings) => {
  expect((await one(made)).options.settings).toEqual(settings);
});

test.each([
  [{ input_token_details: "{'cache_read': 60, 'cache_creation': 0}" }, { input: 40, cacheRead: 60, output: 10 }],
  [{ "experimental.reasoning_tokens": 5, "experimental.reasoning_tokens_limit": 900 }, { output: 15 }],
  [{ "reasoning.output_tokens": 5 }, { output: 10 }],
  [{ reasoning_tokens: 5, total_tokens: 115 }, { output: 15 }],
  [
    { cache_read_input_tokens: 60, total_tokens: 170 },
    { input: 100, cacheRead: 60 },
  ],
  [{ cost: 0.25 }, { cost: 0.25 }],
])("100 tokens in and 10 out with %j are %j", async (counts, usage) => {
  const attributes = Object.fromEntries(Object.entries(counts).map(([name, count]) => [`gen_ai.usage.${name}`, count]));
  expect((await one(genAi({ attributes }))).usage).toMatchObject(usage);
});

test.each([
  ["flex", undefined, "flex"],
  ["auto", "priority", "priority"],
  ["priority", "default", undefined],
])("a request for the tier %s that was served as %s has the tier %s", async (asked, served, tier) => {
  const response = json({ service_tier: served, choices: [{ index: 0, message: { content: "Done." } }] });
  const attributes = { "openai.request.service_tier": asked, "openai.response.service_tier": served };
  expect(
    (await one(chat({ body: { service_tier: asked }, attributes: { "output.value": response } }))).usage.tier,
  ).toBe(tier);
  expect((await one(genAi({ attributes }))).usage.tier).toBe(tier);
});

test("a schema that was given as a class is found in the parameters, or is known to be missing", async () => {
  const given = { body: { output_format: "<class 'Ticket'>" }, message: { content: '{"a":"b"}' } };
  const attributes = { "llm.invocation_parameters": json({ output_config: { format: { schema: SCHEMA } } }) };
  expect(await one(chat({ ...given, attributes }))).toMatchObject({ options: { schema: SCHEMA }, result: { a: "b" } });
  expect((await one(chat(given))).lacks).toEqual(["schema"]);
});

test.each([
  [false, "required"],
  [true, undefined],
])("when Pydantic AI's allow_text_output is %s, the tool choice is %s", async (allow_text_output, choice) => {
  const output_tools = [{ name: "final_result", parameters_json_schema: SCHEMA }];
  const attributes = { model_request_parameters: json({ output_mode: "tool", output_tools, allow_text_output }) };
  const { options } = await one(genAi({ attributes }));
  expect([options.tools, options.toolChoice]).toEqual([[{ name: "final_result", parameters: SCHEMA }], choice]);
});

test("the ADK's request is read from the span around the call, with its schemas as JSON Schema", async () => {
  const parameters = { type: "OBJECT", properties: { a: { type: "STRING" } } };
  const outer = adk({
    system_instruction: "Help.",
    tools: [{ function_declarations: [{ name: "find", parameters }] }],
  });
  const inner = genAi({ id: 2, parent: 1, input: null, output: null });
  expect(await callsOf([outer, inner])).toMatchObject([
    { prompt: "Hello", options: { instructions: "Help.", tools }, result: "Done.", usage: { input: 100 } },
  ]);
});

test("an image that the ADK left out shows in Google's counts", async () => {
  const usage_metadata = { prompt_tokens_details: [{ modality: "IMAGE", token_count: 258 }] };
  const response = json({ content: { role: "model", parts: [{ text: "A cat." }] }, usage_metadata });
  expect((await one(adk({}, { "gcp.vertex.agent.llm_response": response }))).untestable).toMatch(/an image/);
});

const calling = (...calls) => ({
  role: "assistant",
  tool_calls: calls.map(([id, name = "find", given = "{}"]) => ({ id, function: { name, arguments: given } })),
});
const result = (id, content = "Sent", rest = {}) => ({ role: "tool", tool_call_id: id, content, ...rest });
const history = (...messages) => one(chat({ body: { tools, messages: [USER, ...messages] } }));

test.each([
  ["empty", [calling([""], [""]), result("", "A"), result("", "B")], ["A", "B"]],
  ["different", [calling(["fc_1"], ["fc_2"]), result("call_1", "A"), result("call_2", "B")], ["A", "B"]],
  [
    "empty, and the results name their tools",
    [calling(["", "a"], ["", "b"]), result("", "B", { name: "b" }), result("", "A", { name: "a" })],
    ["A", "B"],
  ],
])("calls get their results when the ids are %s", async (_name, messages, contents) => {
  const { untestable, options } = await history(...messages);
  const [, { content: calls }, { content: results }] = options.messages;
  expect(untestable).toBeUndefined();
  expect(calls.map((call) => results.find(({ id }) => id === call.id).content)).toEqual(contents);
});

test.each([
  ["a call with no result", { messages: [USER, calling(["1"], ["2"]), result("1")] }, /result of a tool/],
  [
    "a schema that is none",
    { response_format: { json_schema: { schema: { type: "text" } } } },
    /schema cannot be used/,
  ],
])("%s is untestable at import", async (_name, body, reason) => {
  expect((await one(chat({ body, message: { content: "{}" } }))).untestable).toMatch(reason);
});

test("arguments encoded twice, messages as JSON texts and smolagents' roles are read", async () => {
  const messages = [
    USER,
    calling(["1", "find", json('{"a":"b"}')]),
    result("1"),
    { role: "tool-call", content: "Calling" },
  ];
  const { untestable, options } = await one(
    chat({
      body: {
        tools,
        messages: [...messages, { role: "tool-response", content: "Seen" }].map((message) => json(message)),
      },
    }),
  );
  expect(untestable).toBeUndefined();
  expect(options.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  expect(options.messages[1].content[0].arguments).toEqual({ a: "b" });
});

test("an image in a tool's result is kept", async () => {
  const image = { type: "image", source: { media_type: "image/png", data: "iVBORw0K" } };
  const { options } = await history(calling(["1"]), result("1", [{ type: "text", text: "Here" }, image]));
  expect(options.messages[2].content).toEqual([
    { type: "toolResult", id: "1", content: "Here", images: [{ mimeType: "image/png", data: "iVBORw0K" }] },
  ]);
});

const BLOCK = { type: "thinking", thinking: "Hm.", signature: "s" };
const [CALL] = calling(["1"]).tool_calls;
test.each([
  [{ reasoning_content: "Hm." }, { kind: "text", text: "Hm." }],
  [{ content: [BLOCK] }, { kind: "anthropic", block: BLOCK }],
  [
    { tool_calls: [{ ...CALL, extra_content: { google: { thought_signature: "s" } } }] },
    { kind: "gemini", signature: "s" },
  ],
])("an earlier turn keeps its thoughts: %j", async (fields, thought) => {
  const { options } = await history({ ...calling(["1"]), ...fields }, result("1"));
  expect(options.messages[1].thoughts).toEqual([thought]);
});

test("cache marks keep their places", async () => {
  const marked = (words, ttl?) => ({ type: "text", text: words, cache_control: { type: "ephemeral", ttl } });
  const system = [marked("Rules.", "1h"), { type: "text", text: "Today." }];
  const messages = [USER, { role: "assistant", content: "Yes?" }, { role: "user", content: [marked("Well")] }];
  expect((await one(chat({ body: { system, messages } }))).options.cacheMarks).toEqual([
    { after: "instructions", characters: 6, ttl: "1h" },
    { after: "message", message: 2, part: 0 },
  ]);
});

test("tool calls that a handler left out of an answer are taken from the next turn", async () => {
  const first = chat({ body: { tools }, message: { content: "One moment." }, finish: "tool_calls" });
  const second = chat({ id: 2, body: { tools, messages: [USER, calling(["1"]), result("1")] } });
  expect((await callsOf([first, second]))[0].result).toEqual({ toolCalls: [{ name: "find", arguments: {} }] });
  expect((await one(first)).untestable).toMatch(/lack of the answer/);
});

test.each([
  ["azure.ai.openai", undefined, "azure/prod-chat"],
  ["openai", "acme.openai.azure.com", "azure/prod-chat"],
  ["openai", undefined, "openai/gpt-4.1-2025-04-14"],
])("a deployment at %s (%s) is %s, and keeps the model that answered", async (provider, address, model) => {
  const attributes = {
    "gen_ai.provider.name": provider,
    "server.address": address,
    "gen_ai.request.model": "prod-chat",
    "gen_ai.response.model": "gpt-4.1-2025-04-14",
  };
  expect(await one(genAi({ attributes, output: [text("Hi")] }))).toMatchObject({
    options: { model },
    modelResolved: "gpt-4.1-2025-04-14",
  });
});
