import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { anthropic, attempt, BILLED, clearEnvironment, listen, openai, responses, serve, sse } from "./loopback.js";

const schema = { type: "object", properties: { queue: { type: "string" } }, required: ["queue"] };
const STREAM = { timeoutMs: 600_000 };
const tools = [{ name: "f", parameters: {} }];
const two = {
  toolCalls: [
    { name: "f", arguments: { a: 1 } },
    { name: "g", arguments: {} },
  ],
};
const breaksOff = (response) => response.writeHead(200).write("data: {}\n\n", () => response.destroy());

beforeEach(clearEnvironment);

describe.each([anthropic, openai, responses])("$name, streamed and whole", (api) => {
  it.each([
    ['<think>{"queue":"no"}</think>{"queue":"billing"}', undefined, { answer: { queue: "billing" } }],
    ['{"queue":"a</think>b"}', undefined, { answer: { queue: "a</think>b" } }],
    ["<think>Hm</think>", undefined, { error: { code: "AGENT_EMPTY_OUTPUT" } }],
    ['{"que', api.cutShort, { error: { code: "AGENT_TRUNCATED" } }],
    ["No", api.refusal, { error: { code: "AGENT_REFUSED" } }],
    ['{"que', "insufficient_system_resource", { error: { code: "AGENT_EXECUTION_ERROR" } }],
    ['{"queue":"billing"}', "pause_turn", { error: { code: "AGENT_EXECUTION_ERROR" } }],
  ])("reads %j, ending with %s, alike", async (text, ending, expected) => {
    for (const [reply, options] of [[api.answer(text, ending)], [api.stream(text, ending), STREAM]]) {
      const outcome = await attempt(api, [reply], { schema }, options);
      expect(outcome).toMatchObject({ ...expected, usage: BILLED });
      expect(outcome.requests).toHaveLength(1);
    }
  });

  it("takes a stream that just stops for an error that may be billed", async () => {
    const { error, usage } = await attempt(api, [sse([{ choices: [{ delta: { content: "Half" } }] }])], {}, STREAM);
    expect(error).toMatchObject({ code: "AGENT_EXECUTION_ERROR", details: { mayBeBilled: true } });
    expect(usage).toBeUndefined();
  });
});

it("keeps a tag that the prompt asks for", async () => {
  const text = "<reasoning>Because</reasoning> Yes";
  const { answer } = await attempt(openai, [openai.answer(text)], { instructions: "Explain in <reasoning> tags." });
  expect(answer).toBe(text);
});

it.each([
  ["eos", { answer: "Hi" }],
  ["STOP", { answer: "Hi" }],
  ["model_length", { error: { code: "AGENT_TRUNCATED" } }],
  ["sensitive", { error: { code: "AGENT_REFUSED" } }],
  [null, { error: { code: "AGENT_EXECUTION_ERROR" } }],
])("knows the finish reason %s", async (reason, expected) => {
  expect(await attempt(openai, [openai.answer("Hi", reason)])).toMatchObject(expected);
});

describe("tool calls", () => {
  const chat = (tool_calls) => ({
    body: { choices: [{ message: { content: "On it", tool_calls }, finish_reason: "stop" }] },
  });
  const chunks = (...pieces) =>
    sse([
      ...pieces.map((piece) => ({ choices: [{ delta: { tool_calls: [piece] } }] })),
      { choices: [{ finish_reason: "tool_calls" }] },
    ]);
  const f = (args) => ({ function: { name: "f", arguments: args } });
  const g = { function: { name: "g", arguments: "" } };
  const use = (name, input = {}) => ({ type: "tool_use", name, input });
  const json = (partial_json) => ({
    type: "content_block_delta",
    index: 0,
    delta: { type: "input_json_delta", partial_json },
  });
  const output = [f('{"a":1}'), g].map((call) => ({ type: "function_call", ...call.function }));

  it.each([
    ["a chat completion", openai, chat([f('{"a":1}'), g])],
    ["arguments as an object", openai, chat([f({ a: 1 }), g])],
    [
      "interleaved chunks",
      openai,
      chunks({ index: 0, ...f('{"a"') }, { index: 1, ...g }, { index: 0, function: { arguments: ":1}" } }),
    ],
    ["chunks without an index", openai, chunks(f('{"a":1}'), g)],
    ["chunks with one index", openai, chunks({ index: 0, id: "1", ...f('{"a":1}') }, { index: 0, id: "2", ...g })],
    ["a response", responses, { body: { status: "completed", output } }],
    ["a message", anthropic, { body: { content: [use("f", { a: 1 }), use("g")], stop_reason: "tool_use" } }],
    [
      "a streamed message",
      anthropic,
      sse([
        { type: "content_block_start", index: 0, content_block: use("f") },
        json('{"a"'),
        json(":1}"),
        { type: "content_block_start", index: 1, content_block: use("g") },
        { type: "message_delta", delta: { stop_reason: "tool_use" } },
      ]),
    ],
  ])("are read from %s, even beside a schema", async (_, api, reply) => {
    expect((await attempt(api, [reply], { tools, schema }, STREAM)).answer).toEqual(two);
  });

  it("are no answer to a request without tools", async () => {
    expect((await attempt(openai, [chat([g])], { schema })).error.code).toBe("SCHEMA_NONCOMPLIANCE");
  });

  it("fail the model if their arguments are not JSON", async () => {
    const { error } = await attempt(openai, [chat([f("{a")])], { tools });
    expect(error).toMatchObject({ code: "SCHEMA_NONCOMPLIANCE", details: { raw: "{a" } });
  });
});

describe("errors", () => {
  it.each([
    [
      "SCHEMA_NONCOMPLIANCE",
      400,
      { code: "json_validate_failed", message: "Does not match the schema", failed_generation: "{" },
    ],
    ["SCHEMA_NONCOMPLIANCE", 400, { code: "tool_use_failed", message: "Tool choice is required" }],
    ["AGENT_TRUNCATED", 400, { code: "context_length_exceeded", message: "Too much" }],
    ["AGENT_TRUNCATED", 400, { message: "prompt is too long: 213462 tokens > 200000 maximum" }],
    ["AGENT_TRUNCATED", 400, { message: "the request exceeds the available context size" }],
    ["AGENT_REFUSED", 400, { code: "content_filter", message: "Filtered" }],
    ["AGENT_REFUSED", 403, { message: "m requires moderation. Your input was flagged" }],
    ["AGENT_REFUSED", 400, { message: "gemma does not support tools" }],
    ["AGENT_REFUSED", 404, { message: "No endpoints found that support image input" }],
    ["AGENT_TRUNCATED", 400, { message: "Provider returned error", metadata: { raw: "input is too long" } }],
    ["AUTH_REQUIRED", 403, { message: "Your account is flagged" }],
    ["AGENT_EXECUTION_ERROR", 413, { message: "Request too large for tokens per minute" }],
    ["AGENT_EXECUTION_ERROR", 400, { message: "[{'msg': 'Bad role', 'input': 'Apply our content policy'}]" }],
  ])("gives %s for a %i with %j", async (code, status, error) => {
    const outcome = await attempt(openai, [{ status, body: { error } }], { schema });
    expect(outcome.error.code).toBe(code);
    expect(outcome.requests).toHaveLength(1);
  });

  it("reads an error in a stream as it does outside one", async () => {
    const reply = sse([{ error: { code: "json_validate_failed", failed_generation: "{" } }]);
    const { error } = await attempt(openai, [reply], { schema }, STREAM);
    expect(error).toMatchObject({ code: "SCHEMA_NONCOMPLIANCE", details: { raw: "{" } });
  });

  it.each([
    [[{ error: { message: "Slow down" } }]],
    [{ message: "Slow down" }],
    [{ detail: "Slow down" }],
    [{ error: "Slow down" }],
  ])("quotes the message in %j", async (body) => {
    const { error } = await attempt(openai, [{ status: 429, body }], {}, { maxRetries: 0 });
    expect(error.message).toContain("(429 Slow down)");
  });
});

describe("a request that may have been billed", () => {
  const overloaded = sse([{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]);

  it.concurrent.for([
    ["a stream that breaks off", breaksOff, 1],
    ["a connection lost before the first byte", (response) => response.destroy(), 1],
    ["an overload within a stream", overloaded, 1],
    ["a gateway's time-out", anthropic.error(504, "Timed out"), 1],
    ["a rate limit", anthropic.error(429, "Slow down"), 0],
  ])("after %s, asks for money as often as is due", async ([, fault, times], { onTestFinished }) => {
    const { url, requests, close } = await listen(fault, anthropic.answer("Hi"));
    onTestFinished(close);
    const sentBefore = [];
    const beforeResend = async () => void sentBefore.push(requests.length);
    expect(await anthropic.runner({ baseURL: url }).run("Hello", { model: "m", beforeResend })).toBe("Hi");
    expect(sentBefore).toEqual(Array(times).fill(1));
  });

  it("is not one whose connection, kept from an earlier reply, was being closed", async ({ onTestFinished }) => {
    const { url, requests, close } = await listen(
      anthropic.answer("A"),
      (response) => response.destroy(),
      anthropic.answer("B"),
    );
    onTestFinished(close);
    // How soon the connection ends must not depend on this machine.
    vi.spyOn(performance, "now").mockReturnValue(0);
    const [runner, beforeResend] = [anthropic.runner({ baseURL: url }), vi.fn()];
    await runner.run("Hello", { model: "m" });
    await new Promise(setImmediate);
    expect(await runner.run("Hello", { model: "m", beforeResend })).toBe("B");
    expect([requests.length, beforeResend.mock.calls]).toEqual([3, []]);
  });

  it("is not sent again without money", async () => {
    const broke = new Error("No money");
    const { error, requests } = await attempt(openai, [breaksOff], { beforeResend: () => Promise.reject(broke) });
    expect([error, requests.length]).toEqual([broke, 1]);
  });

  it("is marked in the error, unless it never reached a server", async () => {
    const { error } = await attempt(openai, [breaksOff], {}, { maxRetries: 0 });
    expect(error.details).toEqual({ mayBeBilled: true });
    const { url, close } = await listen();
    await close();
    const refused = await openai
      .runner({ baseURL: url, maxRetries: 0 })
      .run("Hello", { model: "m" })
      .catch((error) => error);
    expect(refused).toMatchObject({ message: expect.stringContaining("ECONNREFUSED"), details: undefined });
  });
});

it("outwaits the limits that Node's fetch sets on a silent server", async () => {
  const slow = (response) => setTimeout(() => openai.stream("Hi")(response), 1500);
  const { url, requests } = await serve(openai.answer("Hi"), slow);
  const post = () => fetch(url, { method: "POST", body: "{}" });
  await post();
  const shared = Symbol.for(`undici.globalDispatcher.${Number.parseInt(process.versions.undici, 10) >= 8 ? 2 : 1}`);
  const usual = globalThis[shared];
  globalThis[shared] = new usual.constructor({ headersTimeout: 1, bodyTimeout: 1 });
  onTestFinished(() => {
    globalThis[shared] = usual;
  });
  const answer = openai.runner({ baseURL: url, ...STREAM }).run("Hello", { model: "m" });
  await expect(post()).rejects.toMatchObject({ cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
  expect(await answer).toBe("Hi");
  expect(requests).toHaveLength(3);
});

it("stops asking a server that is down", async () => {
  const { runner, requests } = await attempt(openai, [openai.error(503, "Down")], {}, { maxRetries: 0 });
  for (let n = 0; n < 39; n++) await expect(runner.run("Hello", { model: "any/m" })).rejects.toThrow("503 Down");
  expect(requests).toHaveLength(5);
});
