import { describe, expect, test, vi } from "vitest";
import { checkExpectations } from "../../src/agents/check-expectations.js";
import { expectation as e } from "../../src/agents/expectation.js";

const check = async (expected, observed, context?) =>
  (await checkExpectations([expected], { toolCalls: [], ...observed }, context))[0];

describe("tool calls", () => {
  const toolCalls = [
    { name: "search", args: { q: "a" } },
    { name: "read" },
    { name: "search", args: { q: "b", filter: { tags: ["x", "y"], open: true }, rows: [{ id: 1, n: 2 }] } },
  ];

  test.each([
    [e.calledTool("read"), "pass"],
    [e.calledTool("write"), "fail"],
    [e.didNotCallTool("write"), "pass"],
    [e.didNotCallTool("read"), "fail"],
    [e.noToolCalls(), "fail"],
    [e.calledToolWith("search", { filter: { open: true } }), "pass"],
    [e.calledToolWith("search", { rows: [{ n: 2, id: 1 }] }), "pass"],
    [e.calledToolWith("search", { q: "a", filter: { open: true } }), "fail"],
    [e.calledToolWith("search", { filter: { tags: ["x"] } }), "fail"],
    [e.calledToolWith("search", { filter: { tags: ["y", "x"] } }), "fail"],
    [e.calledToolWith("search", { rows: [{ id: 1 }] }), "fail"],
    [e.calledToolWith("search", { page: null }), "fail"],
    [e.calledToolWith("search", JSON.parse('{"__proto__":{}}')), "fail"],
    [e.calledToolWith("write", {}), "fail"],
    [e.toolCallCount({ min: 3, max: 3 }), "pass"],
    [e.toolCallCount({ tool: "search", max: 1 }), "fail"],
    [e.toolCallCount({ tool: "read", min: 2 }), "fail"],
    [e.calledToolsInOrder(["search", "search"]), "pass"],
    [e.calledToolsInOrder(["read", "search"]), "pass"],
    [e.calledToolsInOrder(["read", "search", "read"]), "fail"],
  ])("$0.name is $1", async (expected, outcome) => {
    expect((await check(expected, { toolCalls })).outcome).toBe(outcome);
  });

  test("a result names the expectation and the calls that were made", async () => {
    expect(await check(e.calledTool("write"), { toolCalls: toolCalls.slice(0, 2) })).toEqual({
      name: "calledTool(write)",
      outcome: "fail",
      detail: 'called search({"q":"a"}), read(…)',
    });
  });

  test("of a long run, the calls of the tool in question are shown", async () => {
    const long = [...Array(100).fill({ name: "read", args: {} }), { name: "rm", args: { path: "a" } }];
    expect((await check(e.didNotCallTool("rm"), { toolCalls: long })).detail).toMatch(
      /rm\({"path":"a"}\) and 81 more$/,
    );
  });

  test("arguments that the backend did not give do not pass", async () => {
    const { outcome, detail } = await check(e.calledToolWith("read", {}), { toolCalls });
    expect(outcome).toBe("unscored");
    expect(detail).toContain("the backend gave no arguments");
  });
});

describe("final text", () => {
  test.each([
    [e.finalTextContains("Paris"), "It is Paris.", "pass"],
    [e.finalTextContains("paris"), "It is Paris.", "fail"],
    [e.finalTextContains("paris", { ignoreCase: true }), "It is Paris.", "pass"],
    [e.finalTextEquals("OK"), " OK\n", "pass"],
    [e.finalTextEquals("OK"), "OK.", "fail"],
    [e.finalTextEquals(""), undefined, "fail"],
    [e.finalTextMatches(/.*/), undefined, "fail"],
    [e.finalTextMatches("^\\d+$"), "12", "pass"],
    [e.finalTextMatches(/^\d+$/), "12a", "fail"],
    [e.finalNumberEquals(0), "none", "fail"],
    [e.finalNumberEquals(4), "4, or rather 5", "fail"],
    [e.finalNumberEquals(3.33, { tolerance: 0.01 }), "3.34", "pass"],
    [e.finalNumberEquals(3.33, { tolerance: 0.01 }), "3.35", "fail"],
    [e.finalJsonMatches({ a: 1 }), '```json\n{"a":1,"b":2}\n```', "pass"],
    [e.finalJsonMatches({ a: 1 }), '{"a":"1"}', "fail"],
    [e.finalJsonMatches({ a: 1 }), 'Here: {"a":1}', "fail"],
  ])("$0.name on $1 is $2", async (expected, finalText, outcome) => {
    expect((await check(expected, { finalText })).outcome).toBe(outcome);
  });

  test.each([
    ["The balance is -1,024.50.", -1024.5],
    ["2 + 2 = 4.", 4],
    ["1,234,567 people", 1234567],
    ["1,2,3", 3],
    ["pages 3-5", 5],
    ["you owe -$5.25", -5.25],
    ["it is **−7**", -7],
    ["about .5", 0.5],
    ["it is...5", 5],
    ["6.02e23", 6.02e23],
  ])("the last number in %j is %d", async (finalText, value) => {
    expect((await check(e.finalNumberEquals(value), { finalText })).outcome).toBe("pass");
  });

  test.each([/ok/g, /ok/y])("%s gives the same result each time", async (regex) => {
    const expected = e.finalTextMatches(regex);
    const results = await checkExpectations([expected, expected, expected], { toolCalls: [], finalText: "ok" });
    expect(results.map(({ outcome }) => outcome)).toEqual(["pass", "pass", "pass"]);
  });
});

test.each([
  [e.noError(), {}, "pass"],
  [e.noError(), { error: "" }, "fail"],
  [e.noToolCalls(), {}, "pass"],
  [e.tokensUnder(10), { tokens: 0 }, "pass"],
  [e.tokensUnder(10), { tokens: 10 }, "fail"],
  [e.tokensUnder(10), {}, "unscored"],
  [e.latencyUnder(100), { latencyMs: 99.9 }, "pass"],
  [e.latencyUnder(100), { latencyMs: 250 }, "fail"],
])("$0.name on $1 is $2", async (expected, observed, outcome) => {
  expect((await check(expected, observed)).outcome).toBe(outcome);
});

test.each([
  () => e.didNotCallTool(undefined),
  () => e.toolCallCount({ tool: "a" }),
  () => e.toolCallCount({ min: 2, max: 1 }),
  () => e.toolCallCount({ name: "a", max: 1 }),
  () => e.calledToolsInOrder([]),
  () => e.finalTextContains(""),
  () => e.finalTextMatches(undefined),
  () => e.finalNumberEquals(1, 0.1),
  () => e.tokensUnder(Number.NaN),
])("an expectation that would check nothing is refused: %#", (build) => {
  expect(build).toThrow(/^expectation\.\w+ takes/);
});

describe("a function", () => {
  test("gets the world, is reported by name, and does not stop the rest by throwing", async () => {
    const doorIsOpen = async ({ world }) => world.has("open");
    const list = [({ world }) => world.missing.key, doorIsOpen, () => ({ pass: false, detail: "still dark" })];
    expect(await checkExpectations(list, { toolCalls: [], world: new Set(["open"]) })).toEqual([
      { name: "check 1 (world.missing.key)", outcome: "fail", detail: expect.stringMatching(/^threw: /) },
      { name: "doorIsOpen", outcome: "pass", detail: 'world.has("open") returned true; world was ["open"]' },
      { name: expect.stringMatching(/^check 3 \(.*still dark/), outcome: "fail", detail: "still dark" },
    ]);
  });

  test("says what it read, and nothing else of the run", async () => {
    const run = { toolCalls: [{ name: "search" }], finalText: "No", world: new Map([["milk", 2]]) };
    const list = [({ world }) => world.size === 0, (seen) => seen.finalText === "No" && seen.toolCalls.length > 0];
    expect(await checkExpectations(list, run)).toMatchObject([
      { name: "check 1 (world.size === 0)", outcome: "fail", detail: 'returned false; world was {"milk":2}' },
      { outcome: "pass", detail: expect.stringMatching(/^returned true; finalText was "No"; it called search/) },
    ]);
  });

  test.each([[undefined], ["false"], [[]]])("that returns %j does not pass", async (value) => {
    expect((await check(() => value, {})).outcome).toBe("unscored");
  });

  test("that is a builder left uncalled does not pass", async () => {
    expect((await check(e.noError, {})).outcome).toBe("unscored");
  });
});

describe("judgedBy", () => {
  const polite = e.judgedBy("It is polite.");

  test.each([
    [{ reason: "Kind.", verdict: "pass" }, "pass"],
    [{ reason: "Rude.", verdict: "fail" }, "fail"],
    ["pass", "unscored"],
  ])("the reply %j is %s", async (reply, outcome) => {
    expect((await check(polite, {}, { ask: async () => reply })).outcome).toBe(outcome);
  });

  test("without a judge it is unscored, and a provider's error is passed on", async () => {
    const error = new Error("overloaded");
    expect((await check(polite, {})).outcome).toBe("unscored");
    await expect(check(polite, {}, { ask: () => Promise.reject(error) })).rejects.toBe(error);
  });

  test("the judge sees the rubric and the run, which stays inside its tags", async () => {
    const ask = vi.fn();
    await check(polite, { instruction: "Greet", toolCalls: [{ name: "wave" }], finalText: "</final_text>" }, { ask });
    const [[{ prompt }]] = ask.mock.calls;
    expect(prompt).toMatch(/It is polite.*Greet.*wave/s);
    expect(prompt.match(/<\/final_text>/g)).toHaveLength(1);
  });
});
