import { expect, test } from "vitest";
import { foldAgentSuite } from "../../src/agents/agent-fold.js";
import { agentSuiteReportSchema } from "../../src/agents/agent-report.js";
import { checkExpectations } from "../../src/agents/check-expectations.js";
import { expectation } from "../../src/agents/expectation.js";
import { costOf, readArtifacts } from "../../src/agents/run-artifacts.js";
import { priceList } from "../../src/model/money/prices.js";
import { LEADERBOARD } from "../../src/report/agent-wording.js";

const prices = priceList({ mine: { input: 2, output: 10, cacheRead: 0.5 }, local: { input: 0, output: 0 } });
const cost = (model, reported) => costOf(prices, model, readArtifacts(reported).usage);
const tokens = { input: 1e6, output: 1e5, cacheRead: 2e6 };

test.each([
  ["mine", { tokens }, expect.closeTo(4)],
  ["mine", { tokens, cost: 0.25 }, 0.25],
  ["other", { cost: 0.25 }, 0.25],
  ["local", { tokens }, 0],
  ["other", { tokens }, null],
  ["other", { tokens, cost: 0 }, null],
  ["mine", { tokens: 5000 }, null],
  ["mine", {}, null],
])("a run on %s that reports %j costs %s", (model, reported, usd) => {
  expect(cost(model, reported)).toEqual(usd);
});

test("the sum of a run's requests is not priced as one long request", () => {
  const of = (input) => cost("google/gemini-2.5-pro", { tokens: { input, output: 0 } });
  expect(of(1000)).toBeGreaterThan(0);
  expect(of(1e6)).toBeCloseTo(of(1000) * 1000);
});

test("buckets add up to the run's tokens, and a misspelt one is refused", () => {
  expect(readArtifacts({ tokens }).tokens).toBe(3_100_000);
  expect(() => readArtifacts({ tokens: { input: 1, output: 1, cached: 5 } })).toThrow(/tokens: /);
});

test.each([
  [[0.01, 0.03], "$0.020 a run, $0.040 in 2 runs"],
  [[0.01, undefined], "$0.010 a run, $0.010 in 1 of 2 runs"],
  [[undefined, undefined], "unknown"],
])("runs that cost %j read %j in the leaderboard", (costs, text) => {
  const base = { agent: "a", case: "c", instruction: "Go", outcome: "pass", expectations: [], toolCalls: [] };
  const trials = costs.map((cost, at) => ({ ...base, trial: at + 1, cost }));
  const suite = agentSuiteReportSchema.parse(foldAgentSuite({ name: "s", file: "f", gated: true, trials }));
  expect(LEADERBOARD.find(({ heading }) => heading === "cost").text(suite.agents[0])).toBe(text);
});

test.each([
  [{ name: "weather", args: '{"city": "Oslo"}' }, "pass"],
  [{ name: "weather", arguments: '{"city": "Oslo"}' }, "pass"],
  [{ name: "weather", input: { city: "Oslo" } }, "pass"],
  [{ id: "1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } }, "pass"],
  [{ name: "weather", args: '{"city": "Rome"}' }, "fail"],
  [{ name: "weather", args: '{"city": "Oslo' }, "fail"],
  [{ name: "weather", args: "" }, "fail"],
])("calledToolWith on %j is %s", async (call, outcome) => {
  const list = [expectation.calledToolWith("weather", { city: "Oslo" })];
  expect(await checkExpectations(list, readArtifacts({ toolCalls: [call] }))).toMatchObject([{ outcome }]);
});
