import { expect, test } from "vitest";
import { field } from "../../../src/scoring/fields/field.js";
import { hasFreeText, mayNeedJudge } from "../../../src/scoring/fields/has-free-text.js";

test.each([
  ["tokens and numbers", { id: "A-1", n: [1], none: null }, {}, false],
  ["nested prose", { list: [{ why: "it is late" }] }, {}, true],
  ["ignored prose", { why: "it is late" }, { fields: { why: field.ignore() } }, false],
  ["prose in an exact object", { why: "it is late" }, { fields: { "": field.exact() } }, false],
  ["a token marked as text", "Yes", { fields: { "": field.text() } }, true],
  ["an enum with a space", "very good", { schema: { enum: ["very good"] } }, false],
  ["an empty list of strings", [], { schema: { items: { type: "string" } } }, false],
  ["findings", [{ id: "a" }], { fields: { "": field.findings() } }, true],
])("whether %s cannot be decided without a judge", (_, reference, options, expected) => {
  expect(hasFreeText(reference, options)).toBe(expected);
});

test.each([
  ["a word", "Yes", {}, true],
  ["an enum", "Yes", { schema: { enum: ["Yes"] } }, false],
  ["an optional property", { n: 1 }, { schema: { properties: { n: {}, unit: {} }, required: ["n"] } }, true],
  ["a required number", { n: 1 }, { schema: { properties: { n: {} }, required: ["n"] } }, false],
])("whether an answer to %s may reach the judge", (_, reference, options, expected) => {
  expect([hasFreeText(reference, options), mayNeedJudge(reference, options)]).toEqual([false, expected]);
});
