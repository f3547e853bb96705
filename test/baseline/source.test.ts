import { expect, test } from "vitest";
import { inStableOrder } from "../../src/baseline/cases.js";
import { sourceMaker } from "../../src/baseline/source.js";

const named = (name, ...prompts) => ({
  name,
  baseline: { workflow: "w", calls: prompts.map((prompt, index) => ({ prompt, index })) },
});

test("two runs on the same arguments share no answer to a prompt that both have", () => {
  const [first, second] = [named("a", "same"), named("b", "same")].map(sourceMaker());
  expect(first.sampleOf("same")).not.toBe(second.sampleOf("same"));
});

test("removing a baseline leaves the others' own prompts with their stored answers", () => {
  const all = [named("a", "same", "of a"), named("b", "same", "of b")];
  expect(all.slice(1).map(sourceMaker())[0].sampleOf("of b")).toBe(all.map(sourceMaker())[1].sampleOf("of b"));
});

test("a sample of cases is spread over the baselines", () => {
  const sources = [named("long", ..."abcdefghijklmnop"), named("short", "a", "b")].map(sourceMaker());
  const cases = sources.flatMap((source) => source.baseline.calls.map((call) => ({ source, call })));
  const sample = inStableOrder(cases).slice(0, 4);
  expect(sample.map(({ source }) => source.name).sort()).toEqual(["long", "long", "short", "short"]);
});
