import { expect, test } from "vitest";
import { parseScript } from "../../src/baseline/script.js";
import { script } from "../agentprism/scripts.js";

test("meta is read and cut out, and comments may precede it", () => {
  const parsed = parseScript("// note\nexport const meta = { name: `a`, 'description': 'b', n: [-1] };\nreturn 1;");
  expect(parsed).toEqual({ meta: { name: "a", description: "b", n: [-1] }, body: "// note\n\nreturn 1;" });
});

test("__proto__ in meta is data", () => {
  const { meta } = parseScript(`export const meta = { name: "a", description: "b", __proto__: { model: "x" } };`);
  expect(meta.model).toBeUndefined();
});

test.each([
  ["return 1;", /first statement/],
  [`let a; export const meta = { name: "a", description: "b" };`, /first statement/],
  [`export const meta = { name: "a" + "b", description: "b" };`, /line 1: meta may hold only literals/],
  [`export const meta = { name: " ", description: "b" };`, /meta\.name/],
  [script("", { phases: ["Plan"] }), /meta\.phases/],
  [script("const = 1;"), /Unexpected token \(2:6\)/],
  [script("if (false) Date.now();"), /line 2: Date\.now\(\)/],
  [script("() => Math.random();"), /Math\.random\(\)/],
  [script("new Date;"), /new Date\(\)/],
  [script("Date();"), /Date\(\)/],
])("a bad script is refused with its cause: %s", (text, message) => {
  expect(() => parseScript(text)).toThrow(message);
});

test("a clock named in a string is only text", () => {
  expect(parseScript(script(`agent("Replace Date.now()"); new Date(0);`)).meta.name).toBe("test");
});
