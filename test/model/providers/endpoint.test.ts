import { beforeEach, describe, expect, it, vi } from "vitest";
import { anthropic, clearEnvironment, openai, serve } from "./loopback.js";

const call = { model: "local/m" };

beforeEach(clearEnvironment);

describe.each([anthropic, openai])("$name", (api) => {
  const setEnvironment = (values) => {
    for (const [name, value] of Object.entries(values)) vi.stubEnv(`${api.env}_${name}`, value);
  };
  const secrets = {
    API_KEY: "secret-key",
    AUTH_TOKEN: "secret-token",
    ADMIN_KEY: "secret-admin",
    ORG_ID: "secret-org",
    PROJECT_ID: "secret-project",
    CUSTOM_HEADERS: "X-Gateway: secret-header\nAuthorization: Bearer secret-override",
  };

  it("sends the environment's key and headers to the environment's address", async () => {
    const { url, requests } = await serve(api.answer("Hi"));
    setEnvironment({ BASE_URL: url, API_KEY: "the-key\n", CUSTOM_HEADERS: "X-Gateway: pass" });
    await api.runner().run("Hello", call);
    expect(requests[0].headers).toMatchObject({ authorization: "Bearer the-key", "x-gateway": "pass" });
  });

  it("sends nothing from the environment to another baseURL, which needs no key", async () => {
    const { url, requests } = await serve(api.answer("Hi"));
    setEnvironment(secrets);
    expect(await api.runner({ baseURL: url }).run("Hello", call)).toBe("Hi");
    expect(JSON.stringify(requests)).not.toContain("secret");
    expect(requests[0].headers.authorization).toBeUndefined();
  });

  it("sends another baseURL its own key and headers", async () => {
    const { url, requests } = await serve(api.answer("Hi"));
    setEnvironment(secrets);
    await api.runner({ baseURL: url, apiKey: "own", headers: { "X-Title": "evals" } }).run("Hello", call);
    expect(requests[0].headers).toMatchObject({ authorization: "Bearer own", "x-title": "evals" });
    expect(JSON.stringify(requests)).not.toContain("secret");
  });

  it("shows the schema to the model of a compatible server", async () => {
    const { url, requests } = await serve(api.answer('{"value":true}'));
    await api
      .runner({ baseURL: url })
      .run("Hello", { ...call, schema: { type: "boolean", description: "Is it spam?" } });
    expect(api.systemOf(requests[0].body)).toContain(JSON.stringify(api.schemaOf(requests[0].body)));
    expect(api.systemOf(requests[0].body)).toContain("Is it spam?");
  });

  it("follows no redirect", async () => {
    const elsewhere = await serve(api.answer("Hi"));
    const { url } = await serve({ status: 307, headers: { location: elsewhere.url }, body: {} });
    await expect(api.runner({ baseURL: url, apiKey: "own" }).run("Hello", call)).rejects.toThrow(/redirect \(307\)/);
    expect(elsewhere.requests).toEqual([]);
  });

  it("names the missing key without sending a request", async () => {
    const { url, requests } = await serve(api.answer("Hi"));
    setEnvironment({ BASE_URL: url, API_KEY: "" });
    const message = expect.stringContaining(`${api.env}_API_KEY`);
    expect(api.runner().profile("any/m")).toMatchObject({ tools: false, problem: { kind: "no-key", message } });
    await expect(api.runner().run("Hello", call)).rejects.toMatchObject({ code: "AUTH_REQUIRED", message });
    expect(requests).toEqual([]);
  });

  it("does not use a proxy's key for the provider's own address", () => {
    setEnvironment({ BASE_URL: "http://127.0.0.1:1", API_KEY: "proxy-key" });
    const baseURL = api === openai ? "https://api.openai.com/v1" : "https://api.anthropic.com";
    expect(api.runner({ baseURL }).profile("any/m").problem.kind).toBe("no-key");
  });

  it("keeps its id across keys, the environment, deadlines and loopback ports", () => {
    const id = (options) => api.runner(options).profile("any/m").id;
    const plain = id();
    setEnvironment({ BASE_URL: "http://127.0.0.1:1", API_KEY: "key" });
    expect(id({ apiKey: "other", headers: { a: "b" }, timeoutMs: 1, maxRetries: 0 })).toBe(plain);
    expect(id({ baseURL: "http://localhost:1/v1/" })).toBe(id({ baseURL: "http://127.0.0.1:2/v1" }));
  });

  it("changes its id with each setting that changes answers", () => {
    const settings = [
      {},
      { baseURL: "http://127.0.0.1/v1" },
      { baseURL: "https://a.example/v1" },
      { baseURL: "https://b.example/v1" },
      { temperature: 0 },
      { maxTokens: 10 },
      { body: { seed: 1 } },
      { structuredOutput: false },
    ];
    expect(new Set(settings.map((options) => api.runner(options).profile("any/m").id)).size).toBe(settings.length);
  });

  it.each(["", "localhost:8080", "http://user:hunter2@127.0.0.1", "http://127.0.0.1/?key=hunter2"])(
    "refuses the baseURL %j without quoting it",
    (baseURL) => expect(() => api.runner({ baseURL })).toThrow(/^baseURL must be an http(?!.*hunter2)/),
  );
});
