import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { checkExpectations } from "../../src/agents/check-expectations.js";
import { expectation } from "../../src/agents/expectation.js";
import { readJsonLines } from "./reference-data.js";

const runs = readJsonLines("public-data/tau-airline-trajectories.jsonl").map((run) => ({
  ...run,
  names: run.calls.map(({ name }) => name),
  toolCalls: run.calls.map(({ name, arguments: args }) => ({ name, args })),
}));
const tools = [...new Set(runs.flatMap(({ names }) => names))];
const holds = async (expected, { toolCalls }) =>
  (await checkExpectations([expected], { toolCalls }))[0].outcome === "pass";

test("calledToolWith finds an expected action exactly where a run made that call", async () => {
  const seen = new Set();
  for (const run of runs) {
    for (const action of run.expected) {
      const made = run.calls.some((call) => isDeepStrictEqual(call, action));
      expect(await holds(expectation.calledToolWith(action.name, action.arguments), run)).toBe(made);
      const asText = { toolCalls: run.toolCalls.map(({ name, args }) => ({ name, args: JSON.stringify(args) })) };
      expect(await holds(expectation.calledToolWith(action.name, action.arguments), asText)).toBe(made);
      seen.add(made);
    }
  }
  expect(seen.size).toBe(2);
});

test("every rewarded run made the authors' writes, and most others did not", async () => {
  const madeWrites = async (run) => {
    const writes = run.expected.filter(({ name }) => /^(book|cancel|update|send)_/.test(name));
    const list = writes.map((action) => expectation.calledToolWith(action.name, action.arguments));
    return (await checkExpectations(list, run)).every(({ outcome }) => outcome === "pass");
  };
  const made = (reward) => Promise.all(runs.filter((run) => run.reward === reward).map(madeWrites));
  expect(await made(1)).toEqual(Array(10).fill(true));
  expect((await made(0)).filter(Boolean).length).toBeLessThan(5);
});

test("presence and counts agree with every run, for every tool", async () => {
  expect(runs).toHaveLength(20);
  for (const run of runs) {
    expect(await holds(expectation.noToolCalls(), run)).toBe(run.calls.length === 0);
    for (const tool of tools) {
      const made = run.names.filter((name) => name === tool).length;
      expect(await holds(expectation.calledTool(tool), run)).toBe(made > 0);
      expect(await holds(expectation.didNotCallTool(tool), run)).toBe(made === 0);
      expect(await holds(expectation.toolCallCount({ tool, min: 1, max: 2 }), run)).toBe(made === 1 || made === 2);
    }
  }
});

test("calledToolsInOrder agrees with a regular expression, for each run's calls against each other's", async () => {
  for (const { names } of runs.filter((run) => run.names.length > 0)) {
    const pattern = new RegExp(names.map((name) => `<${name}>`).join(".*"));
    for (const run of runs) {
      const expected = pattern.test(run.names.map((name) => `<${name}>`).join(""));
      expect(await holds(expectation.calledToolsInOrder(names), run)).toBe(expected);
    }
  }
});
