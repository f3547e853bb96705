import { expect, test } from "vitest";
import { field } from "../../../src/scoring/fields/field.js";
import { outcomeReader } from "../../../src/scoring/fields/outcomes.js";

const outcomesOf = (value, { fields, ...shape } = {}) => outcomeReader([], fields)(value, shape);
const pairs = (outcomes) => outcomes.map(({ field, value }) => [field, value]);

test("booleans, enums and lists are outcomes, once each, unless they are set aside", () => {
  const schema = {
    properties: { bugs: { items: { properties: { level: { enum: [1, 2] } } } }, urgent: { default: false } },
  };
  const value = { ok: true, seen: true, id: "a", n: 1, tags: [], bugs: [{ level: 1 }, { level: 2 }, { level: 1 }] };
  expect(pairs(outcomesOf(value, { schema, fields: { seen: field.ignore() } }))).toEqual([
    ["urgent", false],
    ["ok", true],
    ["tags", "empty"],
    ["bugs", "not empty"],
    ["bugs[].level", 1],
    ["bugs[].level", 2],
  ]);
});

test("without a schema, a token that repeats is a label and an id is not", () => {
  const references = Array.from({ length: 20 }, (_, at) => ({
    reference: { id: `T-${at}`, verdict: at ? "approve" : "reject", bugs: [{ file: "a.ts" }] },
  }));
  const read = outcomeReader(references);
  expect(pairs(read({ id: "T-1", verdict: "Reject.", bugs: [{ file: "a.ts" }] }))).toEqual([
    ["verdict", "reject"],
    ["bugs", "not empty"],
    ["verdict", "other than approve"],
  ]);
});

test("the tool that was called, or none, is an outcome", () => {
  const tools = [{ name: "refund", parameters: { properties: { why: { enum: ["late"] } } } }];
  expect(pairs(outcomesOf({ toolCalls: [{ name: "refund", arguments: { why: "late" } }] }, { tools }))).toEqual([
    ["toolCalls[].name", "refund"],
    ["toolCalls[].arguments.why", "late"],
  ]);
  expect(pairs(outcomesOf("It is done.", { tools }))).toEqual([["toolCalls[].name", null]]);
});

test("a tool is no outcome where most inputs call one of their own, and is one among many that repeat", () => {
  const outcomesAmong = (kinds) => {
    const references = Array.from({ length: 100 }, (_, n) => ({
      reference: { toolCalls: [{ name: `tool${n % kinds}`, arguments: {} }] },
      tools: [{ name: `tool${n % kinds}`, parameters: {} }],
    }));
    return outcomeReader(references)(references[0].reference);
  };
  expect([outcomesAmong(80), outcomesAmong(30)]).toEqual([[], [{ field: "toolCalls[].name", value: "tool0" }]]);
});
