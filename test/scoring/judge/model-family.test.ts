import { expect, test } from "vitest";
import { chooseJudge, modelFamily } from "../../../src/scoring/judge/model-family.js";

test.each([
  ["anthropic/claude-haiku-4-5", "anthropic"],
  ["claude/opus[1m]", "anthropic"],
  ["claude", "anthropic"],
  ["claude/default", "anthropic"],
  ["opencode/anthropic/next-model", "anthropic"],
  ["pi/amazon-bedrock/us.anthropic.claude-opus-4-8-v1:0", "anthropic"],
  ["openai/anthropic/claude-sonnet-4-5", "anthropic"],
  ["codex/gpt-5.6-luna", "openai"],
  ["codex/default", "openai"],
  ["openai/o4-mini", "openai"],
  ["claude/glm-4.6", "zhipu"],
  ["openai/Qwen2.5-1.5B-Instruct", "alibaba"],
  ["openai/granite-3.3-2b-instruct", "ibm"],
  ["openai/HuggingFaceTB/SmolLM2-360M-Instruct", "huggingface"],
  ["opencode/ollama/gemma3:4b", "google"],
  ["bedrock/meta.llama3-1-8b-instruct-v1:0", "meta"],
  ["openai/DeepSeek-R1-Distill-Qwen-7B", "deepseek"],
  ["openai/my-tune", undefined],
  ["openai/dolphin-octopus", undefined],
  ["llama.cpp/my-tune", undefined],
  ["constructor", undefined],
])("%s is of the family %s", (spec, family) => {
  expect(modelFamily(spec)).toBe(family);
});

test("a declared family wins, by spec or by id, and joins the known one of that name", () => {
  expect(modelFamily("openai/gpt-tune", { "openai/gpt-tune": "Acme" })).toBe("acme");
  expect(modelFamily("openai/my-tune", { "my-tune": "qwen" })).toBe("alibaba");
  expect(modelFamily("openai/my-tune", { "my-tune": "Hugging Face" })).toBe("huggingface");
});

const judges = ["openai/gpt-5.6-sol", "anthropic/claude-opus-4-8", "openai/gemini-3-pro"];

test("the judge is the first outside every candidate's family", () => {
  expect(chooseJudge(judges, ["claude/haiku"])).toBe(judges[0]);
  expect(chooseJudge(judges, ["codex/gpt-5.6-luna"])).toBe(judges[1]);
  expect(chooseJudge(judges, ["codex/gpt-5.6-luna", "claude/haiku"])).toBe(judges[2]);
});

test("having no such judge is an error", () => {
  expect(() => chooseJudge(["claude/opus[1m]"], ["anthropic/claude-haiku-4-5"])).toThrow("No judge is outside");
});

test("an unknown family must be declared, of a candidate or a judge", () => {
  expect(() => chooseJudge(judges, ["local/x"])).toThrow('families: { "local/x"');
  expect(() => chooseJudge(["local/x"], ["claude/haiku"])).toThrow('families: { "local/x"');
  expect(chooseJudge(judges, ["local/x"], { "local/x": "openai" })).toBe(judges[1]);
});
