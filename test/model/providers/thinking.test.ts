import { beforeEach, expect, it } from "vitest";
import { anthropic, attempt, clearEnvironment, openai, responses } from "./loopback.js";

beforeEach(clearEnvironment);

const sent = (api, model, settings, more) => attempt(api, [api.answer("Hi")], { model, settings, ...more });
const [off, adaptive] = [{ thinking: "disabled" }, { thinking: "adaptive" }];
const type = (type) => ({ type });
const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });

it.each([
  ["claude-haiku-5-5", off, type("disabled"), undefined, []],
  ["claude-haiku-4-5-20251001", off, type("disabled"), undefined, []],
  ["claude-sonnet-5", off, type("disabled"), undefined, []],
  ["claude-sonnet-5-5", off, type("between_tools"), undefined, []],
  ["claude-haiku-5-5", { thinking: "between_tools" }, type("disabled"), undefined, []],
  ["claude-opus-5", { ...off, reasoningEffort: "max" }, type("disabled"), "high", ["reasoningEffort (sent as high)"]],
  ["claude-opus-5-5", off, undefined, "low", ["thinking (sent as the effort low)"]],
  ["claude-sonnet-5-6", off, undefined, "low", ["thinking (sent as the effort low)"]],
  ["claude-fable-5-1", { reasoningEffort: "none" }, undefined, "low", ["reasoningEffort (sent as low)"]],
  ["claude-haiku-5-5", { reasoningEffort: "none" }, type("disabled"), undefined, []],
  ["claude-sonnet-4-6", { ...adaptive, reasoningEffort: "low" }, type("adaptive"), "low", []],
  ["claude-opus-4-5", { reasoningEffort: "max" }, undefined, "high", ["reasoningEffort (sent as high)"]],
  ["claude-haiku-4-5", { reasoningEffort: "high" }, undefined, undefined, ["reasoningEffort"]],
  ["claude-haiku-4-5", adaptive, budget(16_384), undefined, ["thinking (sent as a budget of 16384)"]],
  ["claude-opus-4-6", { thinkingBudget: 3000 }, budget(3000), undefined, []],
  ["claude-haiku-5-5", { thinkingBudget: 3000 }, type("adaptive"), undefined, ["thinkingBudget (sent as adaptive)"]],
  ["claude-haiku-9", off, type("disabled"), undefined, []],
  ["claude-haiku-5-5", {}, undefined, undefined, []],
])("gives %s, for %j, the thinking %j and the effort %s", async (model, settings, thinking, effort, leftOut) => {
  const { body, ...seen } = await sent(anthropic, model, settings);
  expect([body.thinking, body.output_config?.effort, seen.leftOut]).toEqual([thinking, effort, leftOut]);
});

it.each([
  ["gpt-5.4-mini", off, "none", []],
  ["gpt-4.1-mini", off, undefined, []],
  ["gpt-5-mini", off, "minimal", ["thinking (sent as the effort minimal)"]],
  ["o4-mini", off, "low", ["thinking (sent as the effort low)"]],
  ["qwen3", off, "none", ["thinking (sent as the effort none)"]],
  ["gpt-5.4-mini", { ...adaptive, reasoningEffort: "high" }, "high", []],
  ["gpt-5.4-mini", adaptive, "medium", ["thinking (sent as the effort medium)"]],
  ["gpt-4.1-mini", { ...adaptive, reasoningEffort: "high" }, undefined, ["thinking", "reasoningEffort"]],
  ["gpt-5.6-luna", { reasoningEffort: "minimal" }, "low", ["reasoningEffort (sent as low)"]],
  ["gpt-5.4", { reasoningEffort: "max" }, "xhigh", ["reasoningEffort (sent as xhigh)"]],
])("gives %s, for %j, the effort %s", async (model, settings, effort, leftOut) => {
  for (const api of [openai, responses]) {
    const { body, ...seen } = await sent(api, model, settings);
    expect([body.reasoning_effort ?? body.reasoning?.effort, body.thinking, seen.leftOut]).toEqual([
      effort,
      undefined,
      leftOut,
    ]);
  }
});

it("turns DeepSeek's thinking off in its own field", async () => {
  const { body, leftOut } = await sent(openai, "deepseek-v4-flash", off);
  expect([body.thinking, body.reasoning_effort, leftOut]).toEqual([type("disabled"), undefined, []]);
});

it("keeps the recorded cap only while thinking stays off", async () => {
  const settings = { ...off, maxTokens: 300 };
  expect((await sent(anthropic, "claude-haiku-5-5", settings)).body.max_tokens).toBe(300);
  const refusal = anthropic.error(
    400,
    '"thinking.type.disabled" is not supported for this model. Use output_config.effort',
  );
  const { body, leftOut } = await attempt(anthropic, [refusal, anthropic.answer("Hi")], {
    model: "claude-next",
    settings,
  });
  expect([body.thinking, body.max_tokens, leftOut]).toEqual([undefined, 32_000, ["thinking", "maxTokens"]]);
});

it.each([
  ["claude-sonnet-5-5", "none", adaptive, type("between_tools"), undefined, ["thinking (sent as between_tools)"]],
  ["claude-opus-5-5", "none", {}, type("disabled"), undefined, []],
  ["claude-haiku-4-5", "max", {}, undefined, "max", []],
  ["claude-haiku-5-5", "max", off, undefined, "max", ["thinking (sent as the effort max)"]],
])("never trades the effort that a candidate chose: %s at %s", async (model, effort, settings, ...expected) => {
  const { body, leftOut } = await sent(anthropic, model, settings, { configOptions: { reasoning_effort: effort } });
  expect([body.thinking, body.output_config?.effort, leftOut]).toEqual(expected);
});
