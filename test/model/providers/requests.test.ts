import { beforeEach, describe, expect, it } from "vitest";
import { requestProfile } from "../../../src/model/runner.js";
import { anthropic, attempt, clearEnvironment, openai, responses } from "./loopback.js";

const ALL = [anthropic, openai, responses];
const text = (text) => ({ type: "text", text });
const call = (id, name = "find") => ({ type: "toolCall", id, name, arguments: { q: 1 } });
const result = (id, content) => ({ type: "toolResult", id, content });
const said = (role, ...content) => ({ role, content });
const parameters = { type: "object", properties: { q: { type: "number" } } };
const sent = (api, request, options) => attempt(api, [api.answer("{}")], request, options);
const capOf = (body) => body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens;
const effortOf = (body) => body.reasoning_effort ?? body.reasoning?.effort ?? body.output_config?.effort;

beforeEach(clearEnvironment);

describe("a whole request", () => {
  const request = {
    instructions: "Be brief.",
    messages: [
      said("user", text("Find it"), { type: "image", url: "https://example.com/a.png" }),
      said("assistant", text("Looking.")),
      said("assistant", call("a")),
      said("assistant", text(" "), call("b")),
      said("user", text("Hurry"), { ...result("b", "B"), isError: true }),
      said("tool", result("a", "A")),
    ],
    tools: [{ name: "find", description: "Finds.", parameters }],
    toolChoice: { name: "find" },
    settings: { temperature: 0, topP: 0.5, stop: ["END"], seed: 7, parallelToolCalls: false },
  };

  it("reaches the Messages API", async () => {
    const { body, leftOut } = await sent(anthropic, request);
    const use = (id) => ({ type: "tool_use", id, name: "find", input: { q: 1 } });
    expect(body).toEqual({
      ...{ model: "m", max_tokens: 32_000, stream: true, temperature: 0, top_p: 0.5, stop_sequences: ["END"] },
      system: "Be brief.",
      tools: [{ name: "find", description: "Finds.", input_schema: parameters }],
      tool_choice: { type: "tool", name: "find", disable_parallel_tool_use: true },
      messages: [
        said("user", text("Find it"), { type: "image", source: { type: "url", url: "https://example.com/a.png" } }),
        said("assistant", text("Looking."), use("a"), use("b")),
        said(
          "user",
          { type: "tool_result", tool_use_id: "a", content: "A" },
          { type: "tool_result", tool_use_id: "b", content: "B", is_error: true },
          text("Hurry"),
        ),
      ],
    });
    expect(leftOut).toEqual(["seed"]);
  });

  it("reaches Chat Completions", async () => {
    const { body, leftOut } = await sent(openai, request);
    const use = (id) => ({ type: "function", id, function: { name: "find", arguments: '{"q":1}' } });
    expect(body).toEqual({
      ...{ model: "m", store: false, temperature: 0, top_p: 0.5, stop: ["END"], seed: 7, parallel_tool_calls: false },
      tools: [{ type: "function", function: request.tools[0] }],
      tool_choice: { type: "function", function: { name: "find" } },
      messages: [
        { role: "system", content: "Be brief." },
        said("user", text("Find it"), { type: "image_url", image_url: { url: "https://example.com/a.png" } }),
        { role: "assistant", content: "Looking.", tool_calls: [use("a"), use("b")] },
        { role: "tool", tool_call_id: "a", content: "A" },
        { role: "tool", tool_call_id: "b", content: "B" },
        { role: "user", content: "Hurry" },
      ],
    });
    expect(leftOut).toEqual(["isError"]);
  });

  it("reaches the Responses API", async () => {
    const { body, leftOut } = await sent(responses, request);
    const use = (call_id) => ({ type: "function_call", call_id, name: "find", arguments: '{"q":1}' });
    expect(body).toEqual({
      ...{ model: "m", store: false, temperature: 0, top_p: 0.5, parallel_tool_calls: false },
      instructions: "Be brief.",
      tools: [{ type: "function", ...request.tools[0], strict: false }],
      tool_choice: { type: "function", name: "find" },
      input: [
        said(
          "user",
          { type: "input_text", text: "Find it" },
          { type: "input_image", image_url: "https://example.com/a.png", detail: "auto" },
        ),
        { role: "assistant", content: "Looking." },
        use("a"),
        use("b"),
        { type: "function_call_output", call_id: "a", output: "A" },
        { type: "function_call_output", call_id: "b", output: "B" },
        { role: "user", content: "Hurry" },
      ],
    });
    expect(leftOut).toEqual(["stop", "seed", "isError"]);
  });
});

describe("what another provider would refuse", () => {
  it("gives calls valid, distinct ids, each with its own result", async () => {
    const ids = ["functions.find:0", "same", "same", "x".repeat(50), ""];
    const turns = ids.flatMap((id, n) => [said("assistant", call(id)), said("tool", result(id, `r${n}`))]);
    const { body } = await sent(openai, { messages: [said("user", text("Go")), ...turns] });
    const asked = body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(new Set(asked.filter((id) => /^[\w-]{1,40}$/.test(id))).size).toBe(5);
    expect(body.messages.filter(({ role }) => role === "tool")).toEqual(
      asked.map((id, n) => ({ role: "tool", tool_call_id: id, content: `r${n}` })),
    );
  });

  it("renames a tool everywhere, and answers under the recorded name, without the nulls of strict mode", async () => {
    const name = "orders.find";
    const messages = [said("user", text("Go")), said("assistant", call("a", name)), said("tool", result("a", "A"))];
    const tools = [
      { name, parameters, strict: true },
      { name: "orders/find", parameters },
    ];
    const reply = (response, { tools }) => {
      const tool_calls = [{ function: { name: tools[0].function.name, arguments: '{"q":null}' } }];
      response.end(JSON.stringify({ choices: [{ message: { tool_calls }, finish_reason: "tool_calls" }] }));
    };
    const { body, answer } = await attempt(openai, [reply], { messages, tools, toolChoice: { name } });
    const [first, second] = body.tools.map((tool) => tool.function);
    expect(first).toMatchObject({
      name: expect.stringMatching(/^orders_find\w+$/),
      strict: true,
      parameters: { required: ["q"] },
    });
    expect(second.name).not.toBe(first.name);
    expect([body.tool_choice.function.name, body.messages[1].tool_calls[0].function.name]).toEqual([
      first.name,
      first.name,
    ]);
    expect(answer).toEqual({ toolCalls: [{ name, arguments: {} }] });
  });

  it("gives every tool an object for parameters", async () => {
    const union = { anyOf: [parameters, { properties: { all: { type: "array" } } }] };
    const { body } = await sent(anthropic, {
      tools: [
        { name: "a", parameters: {} },
        { name: "b", parameters: union },
      ],
    });
    expect(body.tools.map(({ input_schema }) => input_schema)).toEqual([
      { type: "object", properties: {} },
      {
        type: "object",
        properties: { q: { type: "number" }, all: { type: "array", items: {} } },
        description: JSON.stringify(union),
      },
    ]);
  });

  it("lets the user speak first at Anthropic, and unpacks a data URL", async () => {
    const messages = [
      said("assistant", text("Welcome")),
      said("user", { type: "image", url: "data:image/gif;base64,QUJD" }),
    ];
    const { body } = await sent(anthropic, { messages });
    expect(body.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    expect(body.messages[2].content[0].source).toEqual({ type: "base64", media_type: "image/gif", data: "QUJD" });
  });

  it.each([
    ["no result for the call", said("assistant", call("a"))],
    ["but not that call", said("tool", result("a", "A"))],
    ["an image has neither", said("user", { type: "image" })],
  ])("buys nothing for a history with a gap: %s", async (cause, message) => {
    const { error, requests } = await sent(openai, { messages: [said("user", text("Go")), message] });
    expect(error.message).toContain(cause);
    expect(requests).toEqual([]);
  });
});

describe.each(ALL)("settings at $name", (api) => {
  it("leaves out what the server refuses, reports it, and does not offer it again", async () => {
    const replies = [
      api.error(400, "`temperature` is deprecated for this model."),
      api.error(400, "tool_choice: type any is not supported"),
      api.answer("Hi"),
    ];
    const request = {
      model: "any/m",
      settings: { temperature: 0.3, topP: 0.9 },
      tools: [{ name: "f", parameters }],
      toolChoice: "required",
    };
    const { answer, leftOut, runner, requests } = await attempt(api, replies, request, { maxRetries: 0 });
    expect([answer, leftOut]).toEqual(["Hi", ["temperature", "toolChoice"]]);
    await runner.run("Again", request);
    expect(requests.map(({ body }) => [body.temperature, Boolean(body.tool_choice), body.top_p])).toEqual([
      [0.3, true, 0.9],
      [undefined, true, 0.9],
      [undefined, false, 0.9],
      [undefined, false, 0.9],
    ]);
  });

  it("puts a schema in the prompt for a model without structured output", async () => {
    const replies = [api.error(400, "json_schema is not supported with this model"), api.answer('{"q":1}')];
    const { answer, leftOut, body } = await attempt(api, replies, { schema: parameters });
    expect([answer, leftOut, api.schemaOf(body)]).toEqual([{ q: 1 }, ["structuredOutput"], undefined]);
    expect(api.systemOf(body)).toContain(JSON.stringify(parameters));
  });

  it("asks for JSON in JSON mode, and fails an answer that is none", async () => {
    const ask = (reply) => attempt(api, [api.answer(reply)], { settings: { json: true } });
    const { answer, body } = await ask('```json\n{"a":1}\n```');
    expect(answer).toBe('{"a":1}');
    expect(JSON.stringify(body)).toContain("Answer with JSON only.");
    expect((await ask("Sure")).error.code).toBe("SCHEMA_NONCOMPLIANCE");
  });

  it("sends the candidate's effort over the runner's and the recorded one", async () => {
    const settings = { reasoningEffort: "high" };
    const body = api === anthropic ? { output_config: { effort: "medium" } } : { reasoning_effort: "medium" };
    expect(effortOf((await sent(api, { settings })).body)).toBe("high");
    expect(effortOf((await sent(api, { settings }, { body })).body)).toBe("medium");
    const chosen = await sent(api, { settings, configOptions: { reasoning_effort: "low" } }, { body });
    expect([effortOf(chosen.body), chosen.leftOut]).toEqual(["low", []]);
  });

  it("never leaves out an effort or a temperature that the user chose", async () => {
    const refusal = api.error(400, "This model supports neither effort nor temperature");
    const { error, requests } = await attempt(
      api,
      [refusal],
      { configOptions: { reasoning_effort: "low" } },
      { temperature: 0 },
    );
    expect(error).toMatchObject({ code: "AGENT_EXECUTION_ERROR", message: expect.stringContaining("neither effort") });
    expect(requests).toHaveLength(1);
  });

  it.each([
    ["gpt-4.1-mini", {}, 400],
    ["claude-haiku-4-5", {}, 400],
    ["gpt-5.4-mini", {}, 32_000],
    ["qwen3", {}, 32_000],
    ["gpt-5.4-mini", { maxTokens: 900 }, 900],
  ])("gives %s, on a runner with %j, a cap of %i for a recorded 400", async (model, options, cap) => {
    const request = { model, settings: { maxTokens: 400 } };
    const { body, leftOut, runner } = await sent(api, request, options);
    expect([capOf(body), requestProfile(runner, request).maxOutputTokens]).toEqual([cap, cap]);
    expect(leftOut).toEqual(cap === 400 ? [] : ["maxTokens"]);
  });

  it("does not blame the model when only the cap overflows its context window", async () => {
    const replies = [api.error(400, "This model's maximum context length is 8192 tokens"), api.answer("Hi")];
    expect((await attempt(api, replies, { settings: { maxTokens: 400 } })).answer).toBe("Hi");
  });

  it("says before any call which of a candidate's options it cannot honour, and reports recorded ones", async () => {
    const why = (request) => requestProfile(api.runner(), { model: "any/m", ...request }).unhonoured;
    expect(why({ configOptions: { reasoning_effort: "low" } })).toBeUndefined();
    expect(why({ configOptions: { reasoning_effort: "lowest" } })).toContain('the reasoning_effort "lowest"');
    expect(why({ configOptions: { reasoning_effort: 1 } })).toContain("configOptions.reasoning_effort");
    const request = { mode: "plan", configOptions: { fast: true } };
    expect(why(request)).toContain("mode or configOptions.fast");
    expect((await sent(api, request)).leftOut).toEqual(["mode", "configOptions.fast"]);
  });
});

it("sends a thinking budget to Anthropic, with room to answer", async () => {
  const request = { model: "claude-haiku-4-5", settings: { thinkingBudget: 2000, maxTokens: 2100 } };
  expect((await sent(anthropic, request)).body).toMatchObject({
    thinking: { type: "enabled", budget_tokens: 2000 },
    max_tokens: 32_000,
  });
  expect((await sent(openai, request)).leftOut).toContain("thinkingBudget (sent as the effort medium)");
  const { body } = await sent(anthropic, { ...request, configOptions: { reasoning_effort: "none" } });
  expect([body.thinking, body.output_config]).toEqual([{ type: "disabled" }, undefined]);
});

it.each([
  [anthropic, "anthropic-5ae1d8ed"],
  [openai, "openai-4a21f60b"],
])("keys answers as release 0.1.0 did, unless the request has an effort", (api, id) => {
  const idOf = (configOptions) => requestProfile(api.runner(), { model: "any/m", configOptions }).id;
  expect([idOf(), idOf({ fast: true })]).toEqual([id, id]);
  expect(idOf({ reasoning_effort: "low" })).not.toBe(id);
});

it("does not take a model's name for the setting that it refuses", async () => {
  const replies = [openai.error(400, "`k2-thinking` does not take tool_choice"), openai.answer("Hi")];
  const request = { settings: { reasoningEffort: "low" }, tools: [{ name: "f", parameters }], toolChoice: "required" };
  expect((await attempt(openai, replies, { ...request, model: "k2-thinking" })).leftOut).toEqual(["toolChoice"]);
});
