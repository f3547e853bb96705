import { expect, it } from "vitest";
import { WorkflowError } from "../../src/data/errors.js";
import { stopOnRefusal } from "../../src/model/stop-on-refusal.js";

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
