import { expect, it } from "vitest";
import { WorkflowError } from "../../../src/data/errors.js";
import { stopOnRefusal } from "../../../src/model/calls/stop-on-refusal.js";

/** Asks for each of `models` in turn. `fail(model, n)` gives the error of the nth call that gets through, if any. */
async function reached(models, fail, traits = {}) {
  const sent = [];
  const runner = stopOnRefusal({
    ...traits,
    async run(_, { model }) {
      const error = fail(model, sent.push(model));
      if (error) throw error;
      return "Hi";
    },
  });
  const ends = [];
  for (const model of models) ends.push(await runner.run("", { model }).catch((error) => error));
  return { sent, ends };
}

it.each([
  ["an agent's whole backend", { tools: true }, undefined, ["a/1", "b/1"]],
  ["one model of an API", { tools: false }, undefined, ["a/1", "a/2", "b/1"]],
  ["the provider that the error names", { tools: false }, { reach: "provider" }, ["a/1", "b/1"]],
  ["only the model that the error names", { tools: true }, { reach: "model" }, ["a/1", "a/2", "b/1"]],
])("stops %s after a refused login", async (_, traits, details, expected) => {
  const refusal = new WorkflowError("Log in", "AUTH_REQUIRED", { details });
  const { sent, ends } = await reached(["a/1", "a/1", "a/2", "b/1"], (_, n) => n === 1 && refusal, traits);
  expect(sent).toEqual(expected);
  expect(ends[1]).toBe(refusal);
});

const times = (count, model) => Array(count).fill(model);

it("gives up on a model after five failures in a row, and still serves its provider's others", async () => {
  const { sent, ends } = await reached([...times(40, "a/1"), "a/2"], (model) => model === "a/1" && new Error("Down"));
  expect(sent).toEqual([...times(5, "a/1"), "a/2"]);
  expect(ends[39].message).toBe("Down (Gave up on the model a/1 after 5 calls in a row failed.)");
  expect(ends[40]).toBe("Hi");
});

it("gives up on a provider whose models all fail, and on no other", async () => {
  const models = Array.from({ length: 40 }, (_, n) => `a/${n}`);
  const { sent } = await reached([...models, "b/1"], () => new Error("Down"));
  expect(sent).toEqual([...models.slice(0, 10), "b/1"]);
});

it.each([
  ["failures with answers between them", (_, n) => n % 5 > 0 && new Error("Down")],
  ["bad answers", () => new WorkflowError("Not JSON", "SCHEMA_NONCOMPLIANCE")],
  ["requests that are at fault themselves", () => new WorkflowError("400", "X", { details: { reach: "call" } })],
  ["a spent budget", () => new WorkflowError("No money", "BUDGET_EXCEEDED")],
])("does not take %s for an outage", async (_, fail) => {
  expect((await reached(times(20, "a/1"), fail)).sent).toHaveLength(20);
});
