import { inspect } from "node:util";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { anthropic, BILLED, clearEnvironment, openai, serve } from "./loopback.js";

const KEY = "a-key-for-this-test";
const schema = { type: "object", properties: { n: { type: "integer", maximum: 5 } }, required: ["n"] };
const stall = (response) => response.writeHead(200, { "content-type": "application/json" }).write("{");

beforeEach(clearEnvironment);

describe.each([anthropic, openai])("$name", (api) => {
  async function setUp(replies, options = {}) {
    const { url, requests } = await serve(...replies);
    vi.stubEnv(`${api.env}_BASE_URL`, url);
    const runner = api.runner({ apiKey: KEY, ...options });
    const onUsage = vi.fn();
    const run = (call) => runner.run("Hello", { model: "any/m", onUsage, ...call });
    const failure = (call) =>
      run(call).then(
        () => expect.unreachable("the call succeeded"),
        (error) => error,
      );
    return { requests, onUsage, run, failure };
  }

  describe("answers", () => {
    it("returns text, with usage in disjoint buckets and the model that served it", async () => {
      const { run, onUsage } = await setUp([api.answer("Hi")]);
      const onModelResolved = vi.fn();
      expect(await run({ onModelResolved })).toBe("Hi");
      expect(onUsage.mock.calls).toEqual([[BILLED]]);
      expect(onModelResolved).toHaveBeenCalledWith("served");
    });

    it("sends the id after the first slash, or a bare id", async () => {
      const { run, requests } = await setUp([api.answer("Hi")]);
      await run({ model: "local/maker/model" });
      await run({ model: "bare" });
      expect(requests.map(({ body }) => body.model)).toEqual(["maker/model", "bare"]);
    });

    it("sends no sampling parameter unless one is set", async () => {
      const plain = await setUp([api.answer("Hi")]);
      await plain.run();
      expect(Object.keys(plain.requests[0].body).sort()).toEqual(
        api === openai ? ["messages", "model", "store"] : ["max_tokens", "messages", "model", "stream"],
      );
      const tuned = await setUp([api.answer("Hi")], { temperature: 0, maxTokens: 9, body: { top_p: 0.5 } });
      await tuned.run();
      expect(tuned.requests[0].body).toMatchObject({ temperature: 0, max_tokens: 9, top_p: 0.5 });
    });

    it("sends instructions as the system prompt, and images ahead of the prompt", async () => {
      const { run, requests } = await setUp([api.answer("Hi")]);
      await run({ instructions: "Be brief.", images: [{ data: "QUJD", mimeType: "image/png" }] });
      expect(api.systemOf(requests[0].body)).toBe("Be brief.");
      expect(requests[0].body.messages.at(-1).content).toEqual([
        api === openai
          ? { type: "image_url", image_url: { url: "data:image/png;base64,QUJD" } }
          : { type: "image", source: { type: "base64", media_type: "image/png", data: "QUJD" } },
        { type: "text", text: "Hello" },
      ]);
    });

    it("buys nothing for malformed images, an invalid schema or a missing model", async () => {
      const { failure, requests } = await setUp([api.answer("Hi")]);
      expect((await failure({ images: ["a.png"] })).message).toContain("{ data, mimeType }");
      expect((await failure({ schema: { type: "text" } })).message).toContain("not valid JSON Schema");
      expect((await failure({ model: api.name })).message).toContain("no default model");
      expect(requests).toEqual([]);
    });

    it("returns a root list from its wrapper", async () => {
      const { run, requests } = await setUp([api.answer('{"value":[{"n":1}]}')]);
      expect(await run({ schema: { type: "array", items: schema } })).toEqual([{ n: 1 }]);
      expect(api.schemaOf(requests[0].body).type).toBe("object");
      expect(api.systemOf(requests[0].body)).toBeUndefined();
    });

    it.each([
      ["the provider cannot express it", { type: "object" }, {}],
      ["structured output is off", schema, { structuredOutput: false }],
    ])("puts the schema in the system prompt when %s", async (_, schema, options) => {
      const { run, requests } = await setUp([api.answer('```json\n{"n":1}\n```')], options);
      expect(await run({ schema })).toEqual({ n: 1 });
      expect(api.schemaOf(requests[0].body)).toBeUndefined();
      expect(api.systemOf(requests[0].body)).toContain(JSON.stringify(schema));
    });

    it("streams when the deadline is over five minutes", async () => {
      const replies = [api.stream('{"n":1}'), api.stream('{"n', api.cutShort), api.stream("No JSON")];
      const { run, failure, onUsage } = await setUp(replies, { timeoutMs: 600_000 });
      expect(await run({ schema })).toEqual({ n: 1 });
      expect((await failure({ schema })).code).toBe("AGENT_TRUNCATED");
      expect((await failure({ schema })).code).toBe("SCHEMA_NONCOMPLIANCE");
      expect(onUsage.mock.calls).toEqual([[BILLED], [BILLED], [BILLED]]);
    });
  });

  it.each([
    ["AGENT_REFUSED", "No.", api.refusal],
    ["AGENT_TRUNCATED", '{"n":1}', api.cutShort],
    ["AGENT_EMPTY_OUTPUT", " \n"],
    ["SCHEMA_NONCOMPLIANCE", 'Sure: {"n":1}'],
    ["SCHEMA_NONCOMPLIANCE", '{"n":6}'],
  ])("fails with %s on %j, keeping usage and raw text", async (code, raw, ending) => {
    const { failure, onUsage, requests } = await setUp([api.answer(raw, ending)]);
    expect(await failure({ schema })).toMatchObject({ code, details: { raw } });
    expect(onUsage.mock.calls).toEqual([[BILLED]]);
    expect(requests).toHaveLength(1);
  });

  describe("faults", () => {
    it.each([
      ["a rate limit", { ...api.error(429, "Slow down"), headers: { "retry-after": "0" } }],
      ["a server error", api.error(529, "Overloaded")],
      ["a lost connection", (response) => response.destroy()],
      ["a body that breaks off", (response) => response.writeHead(200).write("{", () => response.destroy())],
    ])("retries after %s", async (_, fault) => {
      const { run, requests } = await setUp([fault, api.answer("Hi")]);
      expect(await run()).toBe("Hi");
      expect(requests).toHaveLength(2);
    });

    it("gives up after maxRetries, and tries again on the next call", async () => {
      const down = api.error(500, "Broken");
      const { run, failure } = await setUp([down, down, api.answer("Hi")], { maxRetries: 1 });
      expect(await failure()).toMatchObject({
        code: "AGENT_EXECUTION_ERROR",
        message: expect.stringContaining("Broken"),
      });
      expect(await run()).toBe("Hi");
    });

    it.each(["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])(
      "does not wait past the deadline for Retry-After: %s",
      async (after) => {
        const { failure, requests } = await setUp([
          { ...api.error(429, "Slow down"), headers: { "retry-after": after } },
        ]);
        expect((await failure()).message).toContain("would pass the limit (timeoutMs: 900000)");
        expect(requests).toHaveLength(1);
      },
    );

    it.each([
      ["AUTH_REQUIRED", 401, "Bad key"],
      ["PROVIDER_USAGE_LIMIT", 429, "No more", api.spent],
      ["PROVIDER_USAGE_LIMIT", 402, "Pay"],
      ["PROVIDER_USAGE_LIMIT", 400, "Your credit balance is too low"],
    ])("stops the provider with one %s after a %i", async (code, status, message, reason) => {
      const { failure, requests } = await setUp([1, 2].map((n) => api.error(status, `${message} ${n}`, reason)));
      const errors = [...(await Promise.all([failure(), failure()])), await failure({ model: "any/other" })];
      const sent = requests.length;
      errors.push(await failure());
      expect(errors[0]).toMatchObject({ code, recoverable: false });
      expect(new Set(errors.map((error) => error.message)).size).toBe(1);
      expect(sent).toBeLessThanOrEqual(2);
      expect(requests).toHaveLength(sent);
    });

    it.each([
      [404, "AGENT_EXECUTION_ERROR"],
      [403, "AUTH_REQUIRED"],
    ])("asks once for a model that gives %i, and still serves the others", async (status, code) => {
      const { run, failure, requests } = await setUp([api.error(status, "Not this one"), api.answer("Hi")]);
      expect([(await failure()).code, (await failure()).code]).toEqual([code, code]);
      expect(await run({ model: "any/other" })).toBe("Hi");
      expect(requests).toHaveLength(2);
    });

    it.each([
      ["a bad request", api.error(400, "Too long")],
      ["an error inside HTTP 200", { body: { error: { code: 502, message: "Upstream died" } } }],
      ["HTTP 200 without a message", { body: {} }],
      ["HTTP 200 with null", { body: null }],
      ["a web page", (response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>Log in")],
      ["broken JSON", (response) => response.writeHead(200, { "content-type": "application/json" }).end("{")],
    ])("takes %s as an error of that call alone", async (_, fault) => {
      const { run, failure } = await setUp([fault, api.answer("Hi")]);
      expect((await failure()).code).toBe("AGENT_EXECUTION_ERROR");
      expect(await run()).toBe("Hi");
    });

    it("times out on a stalled body and names the limit", async () => {
      const { failure } = await setUp([stall], { timeoutMs: 300 });
      expect(await failure()).toMatchObject({ code: "AGENT_TIMEOUT", message: expect.stringContaining("300 ms") });
    });

    it.each([
      ["a body", stall, {}],
      ["a stream", stall, { timeoutMs: 600_000 }],
      ["a retry", { ...api.error(429, "Slow down"), headers: { "retry-after": "120" } }, {}],
    ])("ends with the caller's reason when aborted while waiting for %s", async (_, reply, options) => {
      const { failure, requests } = await setUp([reply], options);
      const controller = new AbortController();
      const pending = failure({ signal: controller.signal });
      await vi.waitFor(() => expect(requests).toHaveLength(1), 4000);
      controller.abort(new Error("Interrupted"));
      expect(await pending).toBe(controller.signal.reason);
      expect(await failure({ signal: controller.signal })).toBe(controller.signal.reason);
      expect(requests).toHaveLength(1);
    });

    it.each([401, 400, 200])("redacts a key and a header echoed with status %i", async (status) => {
      const headers = { "x-gateway": "gateway-password" };
      const { failure } = await setUp([api.error(status, `Got ${KEY} and gateway-password`)], {
        headers,
        maxRetries: 0,
      });
      const printed = inspect(await failure(), { depth: null });
      expect(printed).toContain("Got [redacted:");
      expect(printed).not.toMatch(new RegExp(`${KEY}|gateway-password`));
    });
  });

  it("names a misspelt or impossible option", () => {
    expect(() => api.runner({ baseUrl: "http://127.0.0.1" })).toThrow(/baseUrl/);
    expect(() => api.runner({ timeoutMs: -1 })).toThrow(/timeoutMs/);
  });
});
