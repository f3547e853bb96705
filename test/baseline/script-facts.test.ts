import { expect, test } from "vitest";
import { mayUseOption, workflowsCalled } from "../../src/baseline/script-facts.js";

test.each([
  ['agent("The frontier " + args.tier, { label: "tier" }) // tier: "big"', { tier: "gold" }, false],
  ['const customer = { tier: 1 }; agent("a")', undefined, false],
  ['agent("a", args)', { topic: "frontier" }, false],
  ['agent("a", { tier: "small" })', undefined, true],
  ['const tier = "small"; agent("a", { tier })', undefined, true],
  ['const more = {}; more.tier = "small"; agent("a", { ...more })', undefined, true],
  ['const ask = agent; ask("a", { tier: "small" })', undefined, true],
  ['agent("a", JSON.parse(args).options)', '{"options":{"tier":"small"}}', true],
  ['workflow(`export const meta = {}; agent("a", { tier: "small" })`)', undefined, true],
])("whether %s can ask for a tier, with the arguments %j, is %s", (script, args, expected) => {
  expect(mayUseOption({ script, args }, "tier")).toBe(expected);
});

test("only a call of workflow() names a nested workflow", () => {
  expect(
    workflowsCalled('// workflow("a")\nlog(\'workflow("b")\'); workflow(`c`); workflow("c"); workflow(args)'),
  ).toEqual(["c"]);
});
