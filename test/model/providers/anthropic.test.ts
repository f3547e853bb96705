import { beforeEach, expect, it, vi } from "vitest";
import { anthropicRunner } from "../../../src/model/providers/anthropic.js";
import { anthropic, clearEnvironment, serve } from "./loopback.js";

const call = { model: "anthropic/m", schema: { type: "object", properties: { a: { type: "number" } } } };

beforeEach(clearEnvironment);

it.each([
  ["schema_enforcement_failed", "SCHEMA_NONCOMPLIANCE"],
  ["model_context_window_exceeded", "AGENT_TRUNCATED"],
])("discards an answer that stopped with %s", async (reason, code) => {
  const { url } = await serve(anthropic.answer("{}", reason));
  await expect(anthropicRunner({ baseURL: url }).run("Hello", call)).rejects.toMatchObject({ code });
});

it("keeps the user's effort beside the schema", async () => {
  const { url, requests } = await serve(anthropic.answer("{}"));
  await anthropicRunner({ baseURL: url, body: { output_config: { effort: "low" } } }).run("Hello", call);
  expect(requests[0].body.output_config).toMatchObject({ effort: "low", format: { type: "json_schema" } });
});

it("takes a token in place of a key", async () => {
  const { url, requests } = await serve(anthropic.answer("{}"));
  vi.stubEnv("ANTHROPIC_BASE_URL", url);
  vi.stubEnv("ANTHROPIC_AUTH_TOKEN", "the-token");
  await anthropicRunner().run("Hello", call);
  expect(requests[0]).toMatchObject({ path: "/v1/messages", headers: { authorization: "Bearer the-token" } });
});

it("reports one-hour cache writes and the fast mode", async () => {
  const { body } = anthropic.answer("{}");
  const usage = { ...body.usage, cache_creation: { ephemeral_1h_input_tokens: 4 }, speed: "fast" };
  const { url } = await serve({ body: { ...body, usage } });
  const onUsage = vi.fn();
  await anthropicRunner({ baseURL: url }).run("Hello", { ...call, onUsage });
  expect(onUsage.mock.calls[0][0]).toMatchObject({ cacheWrite: 10, cacheWriteHour: 4, tier: "fast", total: 107 });
});
