import { expect, test } from "vitest";
import { callsOf, importOf } from "./import-of.js";
import { chat, exported, exportedLogs, genAi, log, span, text } from "./spans.js";

const PNG = "iVBORw0KGgo=";
const SCHEMA = { type: "object", properties: { id: { type: "string" } } };
const OTEL = "@opentelemetry/instrumentation-openai";
const user = (content) => ({ role: "user", content });
const json = JSON.stringify;
const aiSdk = (attributes, rest = {}) =>
  span({
    name: "ai.generateText.doGenerate",
    ...rest,
    attributes: {
      "ai.model.provider": "anthropic.messages",
      "ai.model.id": "claude-sonnet-4-5",
      "ai.prompt.messages": json([user("Hello")]),
      ...attributes,
    },
  });

const LOOP = [
  { role: "user", content: [{ type: "text", text: "Find A and B" }] },
  {
    role: "assistant",
    content: [
      { type: "text", text: "Looking." },
      ...["A", "B"].map((id) => ({ type: "toolCall", id, name: "find", arguments: { id } })),
    ],
  },
  { role: "tool", content: ["A", "B"].map((id) => ({ type: "toolResult", id, content: '{"ok":true}' })) },
];
const each = (make) => ["A", "B"].map(make);
const ok = { ok: true };

test.each([
  [
    "Chat Completions",
    chat({
      body: {
        tools: [{ type: "function", function: { name: "find", parameters: SCHEMA } }],
        messages: [
          { role: "developer", content: "Help." },
          user("Find A and B"),
          {
            role: "assistant",
            content: "Looking.",
            tool_calls: each((id) => ({ id, function: { name: "find", arguments: json({ id }) } })),
          },
          ...each((id) => ({ role: "tool", tool_call_id: id, content: json(ok) })),
        ],
      },
    }),
  ],
  [
    "the Responses API",
    chat({
      body: {
        tools: [{ type: "function", name: "find", parameters: SCHEMA }],
        instructions: "Help.",
        messages: undefined,
        input: [
          user([{ type: "input_text", text: "Find A and B" }]),
          { type: "reasoning", summary: [] },
          { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: "Looking." }] },
          ...each((id) => ({ type: "function_call", id: "fc", call_id: id, name: "find", arguments: json({ id }) })),
          ...each((id) => ({ type: "function_call_output", call_id: id, output: json(ok) })),
        ],
      },
    }),
  ],
  [
    "Anthropic's API",
    chat({
      body: {
        tools: [{ name: "find", input_schema: SCHEMA }],
        system: [{ type: "text", text: "Help." }],
        messages: [
          user("Find A and B"),
          {
            role: "assistant",
            content: [
              { type: "thinking", thinking: "Hm." },
              { type: "text", text: "Looking." },
              ...each((id) => ({ type: "tool_use", id, name: "find", input: { id } })),
            ],
          },
          user(each((id) => ({ type: "tool_result", tool_use_id: id, content: [{ type: "text", text: json(ok) }] }))),
        ],
      },
    }),
  ],
  [
    "the AI SDK 6",
    aiSdk({
      "ai.response.text": "Done.",
      "ai.prompt.tools": [json({ type: "function", name: "find", inputSchema: SCHEMA })],
      "ai.prompt.messages": json([
        { role: "system", content: "Help." },
        user("Find A and B"),
        {
          role: "assistant",
          content: [
            { type: "text", text: "Looking." },
            ...each((id) => ({ type: "tool-call", toolCallId: id, toolName: "find", input: { id } })),
          ],
        },
        {
          role: "tool",
          content: each((id) => ({ type: "tool-result", toolCallId: id, output: { type: "json", value: ok } })),
        },
      ]),
    }),
  ],
  [
    "the GenAI conventions",
    genAi({
      attributes: {
        "gen_ai.system_instructions": json([text("Help.")]),
        "gen_ai.tool.definitions": json([{ type: "function", name: "find", parameters: SCHEMA }]),
      },
      input: [
        { role: "user", parts: [text("Find A and B")] },
        {
          role: "assistant",
          parts: [text("Looking."), ...each((id) => ({ type: "tool_call", id, name: "find", arguments: { id } }))],
        },
        { role: "user", parts: each((id) => ({ type: "tool_call_response", id, response: ok })) },
      ],
    }),
  ],
  [
    "Traceloop's numbered attributes",
    span({
      attributes: {
        "llm.request.type": "chat",
        "llm.request.functions.0.name": "find",
        "llm.request.functions.0.parameters": json(SCHEMA),
        "gen_ai.completion.0.content": "Done.",
        ...numbered("gen_ai.prompt", [
          { role: "system", content: "Help." },
          user("Find A and B"),
          {
            role: "assistant",
            content: "Looking.",
            ...numbered(
              "tool_calls",
              each((id) => ({ id, name: "find", arguments: json({ id }) })),
            ),
          },
          ...each((id) => ({ role: "tool", tool_call_id: id, content: json(ok) })),
        ]),
      },
    }),
  ],
  [
    "OpenInference's flattened attributes",
    span({
      attributes: {
        "openinference.span.kind": "LLM",
        "llm.tools.0.tool.json_schema": json({ type: "function", function: { name: "find", parameters: SCHEMA } }),
        "output.value": "Done.",
        ...numbered("llm.input_messages", [
          { "message.role": "system", "message.content": "Help." },
          { "message.role": "user", "message.content": "Find A and B" },
          {
            "message.role": "assistant",
            "message.content": "Looking.",
            ...numbered(
              "message.tool_calls",
              each((id) => ({
                "tool_call.id": id,
                "tool_call.function.name": "find",
                "tool_call.function.arguments": json({ id }),
              })),
            ),
          },
          ...each((id) => ({ "message.role": "tool", "message.tool_call_id": id, "message.content": json(ok) })),
        ]),
      },
    }),
  ],
])("a tool loop in the spelling of %s gives the same request", async (_name, one) => {
  const [{ prompt, options, result, untestable, tools }] = await callsOf([one]);
  expect({ prompt, result, untestable, tools }).toEqual({ prompt: "Find A and B", result: "Done." });
  expect({ ...options, model: undefined }).toEqual({
    instructions: "Help.",
    messages: LOOP,
    tools: [{ name: "find", parameters: SCHEMA }],
  });
});

function numbered(prefix, items) {
  return Object.fromEntries(
    items.flatMap((item, at) => Object.entries(item).map(([key, value]) => [`${prefix}.${at}.${key}`, value])),
  );
}

const hello = { type: "text", text: "Hello" };
test.each([
  chat({
    body: { messages: [user([{ type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } }, hello])] },
  }),
  chat({
    body: {
      messages: [user([{ type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }, hello])],
    },
  }),
  aiSdk({ "ai.prompt.messages": json([user([{ type: "file", mediaType: "image/png", data: PNG }, hello])]) }),
  genAi({
    input: [
      {
        role: "user",
        parts: [{ type: "blob", modality: "image", mime_type: null, content: PNG }, text("Hello")],
      },
    ],
  }),
])("one user message with an image is a prompt and images (%#)", async (one) => {
  const [{ prompt, options }] = await callsOf([one]);
  expect([prompt, options.images, options.messages]).toEqual([
    "Hello",
    [{ data: PNG, mimeType: "image/png" }],
    undefined,
  ]);
});

test("an image that has only a URL stays in the messages", async () => {
  const url = "https://shop.example/a.png";
  const [call] = await callsOf([chat({ body: { messages: [user([{ type: "image_url", image_url: { url } }])] } })]);
  expect(call.options.messages).toEqual([user([{ type: "image", url }])]);
});

test("settings, a forced tool and a schema carry over, and other settings are named", async () => {
  const body = {
    max_completion_tokens: 9,
    stop: "END",
    reasoning_effort: "low",
    thinking: { type: "enabled", budget_tokens: 1024 },
    tools: [{ name: "find", input_schema: SCHEMA }],
    tool_choice: { type: "tool", name: "find", disable_parallel_tool_use: true },
    response_format: { type: "json_schema", json_schema: { schema: SCHEMA } },
    verbosity: "low",
    stream: true,
  };
  const { baselines, otherSettings } = await importOf(exported([chat({ body, message: { content: '{"id":"A"}' } })]));
  expect(otherSettings).toEqual(["verbosity"]);
  expect(baselines[0].calls[0]).toMatchObject({
    result: { id: "A" },
    options: {
      schema: SCHEMA,
      toolChoice: { name: "find" },
      settings: { maxTokens: 9, stop: ["END"], reasoningEffort: "low", thinkingBudget: 1024, parallelToolCalls: false },
    },
  });
});

test("generateObject has its schema on the parent span, and fails with it", async () => {
  const attributes = {
    "ai.response.object": '{"id":"A"}',
    "ai.settings.seed": 7,
    "ai.usage.promptTokens": 100,
    "ai.usage.completionTokens": 5,
    "ai.response.providerMetadata": json({ anthropic: { usage: { cache_read_input_tokens: 70 } } }),
  };
  const calls = await callsOf(
    [0, 2].flatMap((code) => [
      aiSdk(attributes, { trace: code + 1, name: "ai.generateObject.doGenerate", parent: 9 }),
      span({ trace: code + 1, id: 9, status: { code }, attributes: { "ai.schema": json(SCHEMA) } }),
    ]),
  );
  expect(calls).toMatchObject([{ result: { id: "A" }, usage: { input: 30, cacheRead: 70 } }]);
  expect(calls[0].options).toEqual({ model: "anthropic/claude-sonnet-4-5", schema: SCHEMA });
});

test.each([
  ["@traceloop/instrumentation-anthropic", 100],
  ["gen_ai", 50],
])("under the scope %s, 100 input tokens with 50 cached are %i uncached", async (scope, input) => {
  const attributes = { "gen_ai.usage.cache_read.input_tokens": 30, "gen_ai.usage.cache_creation.input_tokens": 20 };
  expect((await callsOf([genAi({ attributes })], scope))[0].usage).toMatchObject({
    input,
    cacheRead: 30,
    cacheWrite: 20,
  });
});

test("log records give the messages, each once though they were exported twice", async () => {
  const logs = exportedLogs([
    log("gen_ai.user.message", { content: "yes" }),
    log("gen_ai.assistant.message", { content: "Sure?" }),
    log("gen_ai.user.message", { content: "yes" }),
    log("gen_ai.choice", { index: 0, message: { content: "Done." } }, { at: 1 }),
  ]);
  const { baselines } = await importOf([logs, exported([genAi({ input: null, output: null })], { scope: OTEL }), logs]);
  const [{ options, result }] = baselines[0].calls;
  expect([options.messages.map(({ content }) => content[0].text), result]).toEqual([["yes", "Sure?", "yes"], "Done."]);
});

test("a stored conversation is rebuilt from the response that it continues, without that one's instructions", async () => {
  const turn = (id, body, output) =>
    chat({
      id,
      body: { messages: undefined, ...body },
      attributes: { "output.value": json({ id: `resp_${id}`, object: "response", output }) },
    });
  const calls = each((id) => ({ type: "function_call", call_id: id, name: "find", arguments: json({ id }) }));
  const results = each((id) => ({ type: "function_call_output", call_id: id, output: json(ok) }));
  const [, second] = await callsOf([
    turn(1, { instructions: "Old.", input: "Find A and B" }, [{ role: "assistant", content: "Looking." }, ...calls]),
    turn(2, { instructions: "New.", input: results, previous_response_id: "resp_1" }, [
      { role: "assistant", content: "Done." },
    ]),
  ]);
  expect([second.untestable, second.options.instructions, second.options.messages]).toEqual([undefined, "New.", LOOP]);
});

test("the arguments that Traceloop loses from Anthropic's streams come from the next turn, or the call is untestable", async () => {
  const find = (id, values) => ({ type: "tool_call", id, name: "find", arguments: values });
  const input = [
    { role: "assistant", parts: [find("1", { id: "A" })] },
    { role: "user", parts: [{ type: "tool_call_response", id: "1", response: "ok" }] },
  ];
  const spans = [genAi({ id: 1, output: [find("1", {})] }), genAi({ id: 2, input, output: [find("2", {})] })];
  const [first, second] = await callsOf(spans, "@traceloop/instrumentation-anthropic");
  expect([first.result, second.untestable]).toEqual([
    { toolCalls: [{ name: "find", arguments: { id: "A" } }] },
    expect.stringContaining("arguments"),
  ]);
});

test("a streamed list is the object that its schema describes", async () => {
  const parent = span({ id: 9, attributes: { "ai.schema": json(SCHEMA), "ai.settings.output": "array" } });
  const [call] = await callsOf([
    aiSdk({ "ai.response.object": "[1]" }, { name: "ai.streamObject.doStream", parent: 9 }),
    parent,
  ]);
  expect(call.result).toEqual({ elements: [1] });
});

const asked = (...content) => chat({ body: { messages: [user(content)] } });
test.each([
  ["no content was captured", genAi({ input: null, output: null }), /the messages, and of the answer/],
  ["the texts were left out", genAi({ input: [{ role: "user", parts: [{ type: "text" }] }] }), /text of a message/],
  [
    "the answer was dropped",
    chat({ droppedAttributesCount: 9, attributes: { "output.value": undefined } }),
    /the answer/,
  ],
  ["the request was cut off", chat({ attributes: { "input.value": '{"model":"gpt' } }), /cut off/],
  [
    "the system prompt was cut off",
    genAi({ attributes: { "gen_ai.system_instructions": '[{"type":"te' } }),
    /system prompt/,
  ],
  ["the provider kept the history", chat({ body: { previous_response_id: "resp_1" } }), /earlier turns/],
  ["a tool's result has no call", asked({ type: "tool_result", tool_use_id: "A", content: "ok" }), /earlier turns/],
  ["an image was hidden", asked(hello, { type: "image_url", image_url: { url: "__REDACTED__" } }), /an image/],
  ["it holds a PDF", asked(hello, { type: "file", mediaType: "application/pdf", data: PNG }), /not an image/],
  ["it holds audio", asked(hello, { type: "input_audio" }), /input_audio/],
  ["the provider ran a tool", chat({ body: { tools: [{ type: "web_search" }] } }), /web_search/],
  [
    "a system message comes late",
    chat({ body: { messages: [user("Hi"), { role: "system", content: "Now" }] } }),
    /system message/,
  ],
  ["the answer hit its cap", chat({ finish: "length" }), /cut short/],
  [
    "the app broke off its stream",
    chat({ body: { stream: true }, attributes: { "output.mime_type": "text/plain", "output.value": "I ha" } }),
    /cut short/,
  ],
  ["the model refused", chat({ message: { refusal: "No." } }), /refused/],
  ["its answer is not JSON", chat({ body: { response_format: { json_schema: { schema: SCHEMA } } } }), /not the JSON/],
  [
    "Traceloop recorded the Responses API",
    genAi({ attributes: { "gen_ai.response.id": "resp_1" } }),
    /instructions/,
    "@traceloop/instrumentation-openai",
  ],
  [
    "its tokens show a dropped image",
    genAi({ attributes: { "gen_ai.usage.input_tokens": 800 } }),
    /far more tokens/,
    OTEL,
  ],
])("a call is untestable, and nothing can be supplied, when %s", async (...[_name, one, reason, scope]) => {
  const [{ untestable, lacks }] = await callsOf([one], scope);
  expect([untestable, lacks]).toEqual([expect.stringMatching(reason), undefined]);
});
