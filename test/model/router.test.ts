import { expect, it, vi } from "vitest";
import { defaultRunner, modelRouter } from "../../src/model/router.js";
import { anthropic, clearEnvironment, openai, serve } from "./providers/loopback.js";

const echo = (id) => ({ id, tools: false, run: async (_, { model }) => `${id} got ${model}` });
const router = modelRouter({ local: echo("one"), other: echo("two") });

it.each(["local/maker/model", "Local/m", "local"])("passes %s whole to the runner of its prefix", async (model) => {
  expect(await router.run("", { model })).toBe(`one got ${model}`);
  expect(router.profile(model)).toEqual({ id: "one", tools: false });
});

it.each(["locl/m", "constructor/m", undefined])("refuses %s and names the known prefixes", async (model) => {
  const message = expect.stringContaining("local/, other/");
  expect(router.profile(model).problem).toEqual({ kind: "unknown-model", message });
  await expect(router.run("", { model })).rejects.toMatchObject({ recoverable: false, message });
});

it("refuses a route that could never answer", () => {
  expect(() => modelRouter({ "local/": echo("one") })).toThrow(/without "\/"/);
  expect(() => modelRouter({ local: echo })).toThrow(/names a runner/);
});

it.each([anthropic, openai])("sends $name/… to its API by default, even with an engine", async (api) => {
  clearEnvironment();
  vi.stubEnv(`${api.env}_BASE_URL`, (await serve(api.answer("Hi"))).url);
  vi.stubEnv(`${api.env}_API_KEY`, "key");
  expect(await defaultRunner({ runner: echo("engine") }).run("Hello", { model: `${api.name}/m` })).toBe("Hi");
});

it("sends the engine only the specs that it knows", async () => {
  const problem = { kind: "unknown-model", message: "The engine serves codex/." };
  const profile = (model) => ({ id: "engine", tools: true, problem: model.startsWith("codex/") ? undefined : problem });
  const runner = defaultRunner({ runner: { ...echo("engine"), profile } });
  expect(await runner.run("", { model: "codex/m" })).toBe("engine got codex/m");
  expect(runner.profile("codex/m").tools).toBe(true);
  await expect(runner.run("", { model: "codx/m" })).rejects.toThrow("azure/, openrouter/. The engine serves codex/.");
});
