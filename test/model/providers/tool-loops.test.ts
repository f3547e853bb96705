import { beforeEach, expect, it, vi } from "vitest";
import { callModel } from "../../../src/model/calls/call-facts.js";
import { requestKey } from "../../../src/model/request.js";
import { defaultRunner } from "../../../src/model/router.js";
import { anthropic, attempt, clearEnvironment, openai, responses, serve, sse } from "./loopback.js";

beforeEach(clearEnvironment);

const tools = [{ name: "find", parameters: { type: "object", properties: {} } }];
const loop = (thoughts, result) => [
  { role: "user", content: [{ type: "text", text: "Find it" }] },
  { role: "assistant", content: [{ type: "toolCall", id: "c1", name: "find", arguments: {} }], thoughts },
  { role: "tool", content: [{ type: "toolResult", id: "c1", content: "Here", ...result }] },
];
const toolCall = { index: 0, id: "own", function: { name: "find", arguments: "{}" } };
const chat = (message) => ({
  body: { choices: [{ message: { tool_calls: [toolCall], ...message }, finish_reason: "tool_calls" }] },
});
const signed = (thought_signature) => ({ google: { thought_signature } });
const detail = (data, id) => ({ type: "reasoning.encrypted", format: "google-gemini-v1", index: 0, data, id });
const block = { type: "thinking", thinking: "Look it up.", signature: "sig" };
const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" };
const CLAUDE = [{ kind: "anthropic", block }];
const UNSIGNED = "skip_thought_signature_validator";

async function routed(...replies) {
  const { url, requests } = await serve(...replies);
  for (const name of ["ANTHROPIC", "OPENAI", "GEMINI", "OPENROUTER"]) {
    vi.stubEnv(`${name}_BASE_URL`, url);
    vi.stubEnv(`${name}_API_KEY`, "key");
  }
  return { requests, ask: (model, messages) => callModel(defaultRunner(), "Find it", { model, tools, messages }) };
}

const streamedThinking = sse([
  { type: "message_start", message: { content: [] } },
  { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "", signature: "" } },
  ...["Look ", "it up."].map((thinking) => ({
    type: "content_block_delta",
    index: 0,
    delta: { type: "thinking_delta", thinking },
  })),
  { type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: "sig" } },
  { type: "content_block_start", index: 1, content_block: { type: "tool_use", id: "own", name: "find", input: {} } },
  { type: "message_delta", delta: { stop_reason: "tool_use" } },
]);

it.each([
  ["anthropic/claude-haiku-5-5", streamedThinking, ({ messages }) => messages[1].content[0], block],
  [
    "google/gemini-3.5-flash",
    chat({ tool_calls: [{ ...toolCall, extra_content: signed("sig") }] }),
    ({ messages }) => messages[1].tool_calls[0].extra_content,
    signed("sig"),
  ],
  [
    "openai/deepseek-v4-flash",
    chat({ reasoning_content: "Look." }),
    ({ messages }) => messages[1].reasoning_content,
    "Look.",
  ],
  [
    "openrouter/google/gemini-3.5-flash",
    chat({ reasoning_details: [detail("sig", "own")] }),
    ({ messages }) => messages[1].reasoning_details,
    [detail("sig", "c1")],
  ],
  [
    "openrouter/deepseek/deepseek-v4-flash",
    chat({ reasoning_details: [{ type: "reasoning.text", text: "Look." }] }),
    ({ messages }) => messages[1].reasoning_content,
    "Look.",
  ],
  [
    "openai/gpt-5.3-codex",
    { body: { status: "completed", output: [reasoning, { type: "function_call", name: "find", arguments: "{}" }] } },
    ({ input }) => input[1],
    reasoning,
  ],
])("gives %s its own thoughts back in the next turn", async (model, reply, read, expected) => {
  const { ask, requests } = await routed(reply);
  const { answer, thoughts } = await ask(model);
  expect(answer).toEqual({ toolCalls: [{ name: "find", arguments: {} }] });
  await ask(model, loop(thoughts));
  expect(read(requests[1].body)).toEqual(expected);
});

it("joins the thoughts of a streamed reply", async () => {
  const deltas = [
    { reasoning_content: "Lo", reasoning_details: [{ type: "reasoning.text", index: 0, text: "Lo" }] },
    { reasoning_content: "ok", reasoning_details: [{ type: "reasoning.text", index: 0, text: "ok", signature: "s" }] },
    { tool_calls: [{ ...toolCall, extra_content: signed("sig") }] },
  ];
  const onThoughts = vi.fn();
  const stream = sse([
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ finish_reason: "tool_calls" }] },
  ]);
  await attempt(openai, [stream], { tools, onThoughts }, { timeoutMs: 600_000 });
  expect(onThoughts).toHaveBeenCalledWith([
    { kind: "text", text: "Look" },
    { kind: "gemini", signature: "sig" },
    { kind: "openrouter", block: { type: "reasoning.text", index: 0, text: "Look", signature: "s" } },
  ]);
});

it.each([undefined, CLAUDE])("stands in for thoughts that a model demands, given %j", async (thoughts) => {
  const { ask, requests } = await routed(openai.answer("Done"));
  const models = [
    "google/gemini-3.5-flash",
    "openrouter/google/gemini-3.5-flash",
    "openai/deepseek-v4-flash",
    "openai/gpt-5.4",
  ];
  for (const model of models) await ask(model, loop(thoughts));
  const [gemini, viaRouter, deepseek, gpt] = requests.map(({ body }) => body.messages[1]);
  expect(gemini.tool_calls[0].extra_content).toEqual(signed(UNSIGNED));
  expect(viaRouter.reasoning_details).toEqual([detail(UNSIGNED, "c1")]);
  expect(deepseek.reasoning_content).toBe(" ");
  expect(Object.keys(gpt)).toEqual(["role", "content", "tool_calls"]);
});

it("asks again without a signature that is refused, keeps thinking on, and tries the next signature", async () => {
  const refusal = anthropic.error(400, "messages.1.content.0: Invalid `signature` in `thinking` block");
  const request = { model: "claude-haiku-5-5", tools, messages: loop(CLAUDE), settings: { thinking: "adaptive" } };
  const { body, leftOut, runner, requests } = await attempt(anthropic, [refusal, anthropic.answer("Done")], request);
  expect([body.messages[1].content[0].type, body.thinking, leftOut]).toEqual([
    "tool_use",
    { type: "adaptive" },
    ["thoughts"],
  ]);
  await runner.run("", request);
  expect(requests[2].body.messages[1].content[0]).toEqual(block);
});

it("drops a stand-in for a server that has no such field", async () => {
  const replies = [openai.error(400, "property 'reasoning_content' is unsupported"), openai.answer("Done")];
  const { answer, body, leftOut } = await attempt(openai, replies, {
    model: "deepseek-r1-distill",
    tools,
    messages: loop(),
  });
  expect([answer, body.messages[1].reasoning_content, leftOut]).toEqual(["Done", undefined, []]);
});

it("shows each API the image in a tool's result", async () => {
  const request = { tools, messages: loop(undefined, { images: [{ mimeType: "image/png", data: "iVBO" }] }) };
  const bodyFor = async (api) => (await attempt(api, [api.answer("Done")], request)).body;
  const url = "data:image/png;base64,iVBO";
  expect((await bodyFor(anthropic)).messages[2].content[0].content).toEqual([
    { type: "text", text: "Here" },
    { type: "image", source: { type: "base64", media_type: "image/png", data: "iVBO" } },
  ]);
  expect((await bodyFor(responses)).input[2].output[1]).toMatchObject({ type: "input_image", image_url: url });
  expect((await bodyFor(openai)).messages.slice(2)).toMatchObject([
    { role: "tool", content: "Here" },
    { role: "user", content: [{ type: "text" }, { image_url: { url } }] },
  ]);
});

it("keys a request without its thoughts and cache marks", () => {
  const keyOf = (options) => requestKey({ prompt: "Find it", options: JSON.parse(JSON.stringify(options)) });
  expect(keyOf({ messages: loop(CLAUDE), cacheMarks: [{ after: "tools" }] })).toBe(keyOf({ messages: loop() }));
});

it.each([
  "The compiled grammar is too large, which would cause performance issues. Simplify your tool schemas or reduce the number of strict tools.",
  "Schema is too complex for compilation.",
])("puts the schema in the prompt after: %s", async (message) => {
  const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const { answer, body, leftOut } = await attempt(
    anthropic,
    [anthropic.error(400, message), anthropic.answer('{"n":1}')],
    { schema },
  );
  expect([answer, body.output_config, leftOut]).toEqual([{ n: 1 }, undefined, ["structuredOutput"]]);
  expect(body.system).toContain(JSON.stringify(schema));
  const strict = { tools: [{ name: "find", parameters: schema, strict: true }] };
  expect((await attempt(anthropic, [anthropic.error(400, message), anthropic.answer("Hi")], strict)).leftOut).toEqual([
    "strict",
  ]);
});
