import { expect, test } from "vitest";
import { field } from "../../../src/scoring/fields/field.js";
import { hasFreeText } from "../../../src/scoring/fields/has-free-text.js";

test.each([
  ["tokens and numbers", { id: "A-1", n: [1], none: null }, {}, false],
  ["nested prose", { list: [{ why: "it is late" }] }, {}, true],
  ["ignored prose", { why: "it is late" }, { fields: { why: field.ignore() } }, false],
  ["prose in an exact object", { why: "it is late" }, { fields: { "": field.exact() } }, false],
  ["a token marked as text", "Yes", { fields: { "": field.text() } }, true],
  ["an enum with a space", "very good", { schema: { enum: ["very good"] } }, false],
  ["an empty list of strings", [], { schema: { items: { type: "string" } } }, true],
  ["an empty list of enums", [], { schema: { items: { type: "string", enum: ["a b"] } } }, false],
  ["an empty list of objects", [], { schema: { items: { type: "object" } } }, false],
])("whether %s could need a judge", (_, reference, options, expected) => {
  expect(hasFreeText(reference, options)).toBe(expected);
});
