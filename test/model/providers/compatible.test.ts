import { beforeEach, expect, it, vi } from "vitest";
import { defaultRunner } from "../../../src/model/router.js";
import { clearEnvironment, openai, serve } from "./loopback.js";

beforeEach(clearEnvironment);

it.each([
  ["google/gemini-3.5-flash", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "", "/v1beta/openai"],
  ["gemini/gemini-3.5-flash", "GOOGLE_API_KEY", "GEMINI_BASE_URL", "/v1beta/openai/", "/v1beta/openai"],
  ["azure/my-deployment", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "/", "/openai/v1"],
  ["azure/my-deployment", "AZURE_API_KEY", "AZURE_API_BASE", "/team/openai/v1/", "/team/openai/v1"],
  ["openrouter/moonshotai/kimi-k2", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "/api/v1", "/api/v1"],
])("serves %s from %s and %s, and sends nothing of OpenAI's", async (model, key, address, given, path) => {
  const { url, requests } = await serve(openai.answer("Hi"));
  const environment = {
    [key]: "own-key",
    [address]: url + given,
    OPENAI_API_KEY: "not-this",
    OPENAI_ORG_ID: "not-this",
    OPENAI_CUSTOM_HEADERS: "x-team: not-this",
  };
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  expect(await defaultRunner().run("Hello", { model })).toBe("Hi");
  expect(requests).toMatchObject([{ path: `${path}/chat/completions`, headers: { authorization: "Bearer own-key" } }]);
  expect(requests[0].body).toEqual({
    model: model.replace(/^\w+\//, ""),
    messages: [{ role: "user", content: "Hello" }],
  });
  expect(JSON.stringify(requests)).not.toContain("not-this");
});

it.each([
  ["google/m", "Set GEMINI_API_KEY"],
  ["azure/m", "Set AZURE_OPENAI_ENDPOINT and AZURE_OPENAI_API_KEY"],
  ["openrouter/a/m", "Set OPENROUTER_API_KEY"],
])("says what %s lacks, and keys its answers alike with and without it", (model, remedy) => {
  vi.stubEnv("OPENAI_API_KEY", "not-this");
  const { id, problem } = defaultRunner().profile(model);
  expect(problem).toEqual({ kind: "no-key", message: expect.stringContaining(remedy) });
  vi.stubEnv("AZURE_OPENAI_ENDPOINT", "http://127.0.0.1:1");
  expect(defaultRunner().profile(model).id).toBe(id);
});

it("leaves a prefix to an engine that has a backend of that name", () => {
  const unknown = { kind: "unknown-model", message: "" };
  const profile = (model) => ({
    id: "engine",
    tools: true,
    problem: model.startsWith("gemini/") ? undefined : unknown,
  });
  const runner = defaultRunner({ runner: { profile, run: async () => "" } });
  expect(["gemini/m", "google/m"].map((model) => runner.profile(model).id)).toEqual([
    "engine",
    expect.stringMatching(/^google-/),
  ]);
});
