import { expect, it } from "vitest";
import { schemaViolation } from "../../src/data/schema-check.js";

const object = (properties, more) => ({ type: "object", properties, ...more });

it.each([
  [{ type: "object" }, [], "the answer must be object"],
  [object({ a: { items: object({ n: { type: "number" } }) } }), { a: [{ n: 1 }, { n: "2" }] }, "a[1].n must be number"],
  [object({}, { required: ["constructor"] }), {}, 'the answer must have the field "constructor"'],
  [object({}, { additionalProperties: false }), { "a\nb": 1 }, 'the answer must not have the field "a\\nb"'],
  [object({ "a/b": { enum: ["x", "y"] } }), { "a/b": "z" }, 'a/b must be one of ["x","y"]'],
  [{ anyOf: [{ const: "x" }, { const: "y" }] }, "z", 'the answer must be "x", or must be "y"'],
  [{ anyOf: [{ type: "null" }, object({ n: { maximum: 1 } })] }, { n: 2 }, "n must be <= 1"],
  [{ items: [{ type: "string" }, { type: "number" }] }, ["a", "b"], "[1] must be number"],
  [{ prefixItems: [{ type: "string" }], items: false }, ["a", "b"], "the answer must NOT have more than 1 items"],
])("says where and how a value breaks %j", (schema, value, line) => {
  expect(schemaViolation(schema, value)).toBe(line);
});

it.each([
  [
    {
      $schema: "http://json-schema.org/draft-07/schema#",
      $ref: "#/definitions/a",
      definitions: { a: { type: "number" } },
    },
    1,
  ],
  [{ type: "string", format: "made-up", "x-note": 1, [Symbol.for("TypeBox.Kind")]: "String" }, "a"],
  [{ type: "string", pattern: "^a\\_b$" }, "a_b"],
  [{ type: "number", multipleOf: 0.01 }, 0.07],
])("accepts a value that fits %j", (schema, value) => {
  expect(schemaViolation(schema, value)).toBeUndefined();
});

it("keeps apart schemas that share an $id, and sees an edit to a schema", () => {
  const schema = { $id: "answer", type: "string" };
  expect(schemaViolation(schema, 1)).toBeDefined();
  schema.type = "number";
  expect(schemaViolation(schema, 1)).toBeUndefined();
});

it("fills in no default", () => {
  const value = {};
  schemaViolation(object({ a: { default: 1 } }), value);
  expect(value).toEqual({});
});

it("throws for an invalid schema rather than blame the value", () => {
  expect(() => schemaViolation({ type: "text" }, "a")).toThrow(/not valid JSON Schema.*text/);
});
