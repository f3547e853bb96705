import { expect, test } from "vitest";
import { checkFieldPaths } from "../../../src/scoring/fields/check-field-paths.js";
import { field } from "../../../src/scoring/fields/field.js";

const samples = [{ reference: { findings: [], refund: null } }, { reference: { findings: [{ line: 3 }], score: 1 } }];
const check =
  (fields, against = samples) =>
  () =>
    checkFieldPaths(fields, against);

test("a path that matches only some cases is fine", () => {
  expect(check({ "findings[].line": field.ignore(), score: field.ignore() })).not.toThrow();
});

test.each(["findings[].lien", "findings.line", "findings[0].line"])("%s is refused, with the nearest path", (path) => {
  expect(check({ [path]: field.ignore() })).toThrow(/matches nothing.*Nearest paths: "findings\[\]\.line"/);
});

test("a path that only the schema has is fine, at any depth of a recursive one", () => {
  const schema = { type: "object", properties: { id: { type: "string" }, kids: { items: { $ref: "#" } } } };
  const against = [{ reference: { kids: [] }, schema }];
  expect(check({ "kids[].kids[].kids[].kids[].id": field.ignore() }, against)).not.toThrow();
  expect(check({ "kids[].idd": field.ignore() }, against)).toThrow("matches nothing");
});

test("a path below what is always null cannot be checked without a schema, and is let through", () => {
  expect(check({ "refund.amount": field.ignore() })).not.toThrow();
});

test.each([
  [{ score: field.ignore }, "has no rule"],
  [{ refund: { amount: field.ignore() } }, "has no rule"],
  [{ score: field.ordered() }, "is not a list"],
  [{ findings: field.text(), "findings[].line": field.ignore() }, 'is inside "findings"'],
])("an override that could not apply is refused: %#", (fields, message) => {
  expect(check(fields)).toThrow(message);
});
