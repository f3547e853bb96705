import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { expectationSchema } from "../../src/agents/expectation-schema.js";

test.each([
  ["calledTool: search", "calledTool(search)"],
  ["didNotCallTool: rm", "didNotCallTool(rm)"],
  ["noToolCalls", "noToolCalls()"],
  ["noError: true", "noError()"],
  ["calledToolWith: { tool: add, args: { __proto__: 1 } }", 'calledToolWith(add, {"__proto__":1})'],
  ["toolCallCount: { tool: add, max: 2 }", 'toolCallCount({"tool":"add","max":2})'],
  ["calledToolsInOrder: [a, b]", "calledToolsInOrder(a, b)"],
  ["finalTextContains: hi", 'finalTextContains("hi")'],
  ["finalTextContains: { text: hi, ignoreCase: true }", 'finalTextContains("hi", ignoring case)'],
  ["finalTextEquals: OK", 'finalTextEquals("OK")'],
  ["finalTextMatches: ^a+$", "finalTextMatches(/^a+$/)"],
  ["finalTextMatches: { regex: a, flags: i }", "finalTextMatches(/a/i)"],
  ["finalNumberEquals: 0", "finalNumberEquals(0)"],
  ["finalNumberEquals: { value: 3.3, tolerance: 0.1 }", "finalNumberEquals(3.3 ± 0.1)"],
  ["finalJsonMatches: { a: [1] }", 'finalJsonMatches({"a":[1]})'],
  ["tokensUnder: 100", "tokensUnder(100)"],
  ["latencyUnder: 500", "latencyUnder(500)"],
  ["judgedBy: It is polite.", 'judgedBy("It is polite.")'],
])("%s is read", (yaml, name) => {
  expect(expectationSchema.parse(parse(yaml)).name).toBe(name);
});

test.each([
  ["caledTool: search", /unknown expectation "caledTool".*calledTool/],
  ["noErrors", /unknown expectation "noErrors"/],
  ["{ noError: true, __proto__: 1 }", /unknown expectation "__proto__"/],
  ["finalTextContains: { text: hi, ignorecase: true }", /ignorecase/],
  ["finalTextMatches: (", /Invalid regular expression/],
  ["finalTextMatches: { regex: a, flags: q }", /Invalid flags/],
  ["toolCallCount: { tool: add }", /min, max or both/],
  ["calledToolWith: { tool: add }", /args/],
  ["noError: false", /expected true/],
  ["calledTool", /expected string/],
  ["{ calledTool: a, noError: true }", /one expectation to each item/],
  ["{}", /one expectation to each item/],
])("%s is refused", (yaml, message) => {
  expect(z.prettifyError(expectationSchema.safeParse(parse(yaml)).error)).toMatch(message);
});
