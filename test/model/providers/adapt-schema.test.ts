import { beforeEach, describe, expect, it, vi } from "vitest";
import { schemaViolation } from "../../../src/data/schema-check.js";
import { anthropic, clearEnvironment, openai, serve } from "./loopback.js";

const string = { type: "string" };
const number = { type: "number" };
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const mapOf = (values) => ({ type: "object", additionalProperties: values });
const fields = (count, field) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, field]));

beforeEach(clearEnvironment);

/** Asks for `schema`, is answered with `written`, and gives the schema that was sent and the outcome. */
async function exchange(api, schema, written) {
  const { url, requests } = await serve(api.answer(JSON.stringify(written)));
  vi.stubEnv(`${api.env}_BASE_URL`, url);
  const before = JSON.stringify(schema);
  const value = await api
    .runner({ apiKey: "key" })
    .run("Hello", { model: "m", schema })
    .catch((error) => error);
  expect(JSON.stringify(schema)).toBe(before);
  return { sent: api.schemaOf(requests[0].body), value };
}

function expectAccepted(api, node) {
  const common = ["type", "description", "enum", "anyOf", "items", "properties", "required", "additionalProperties"];
  const allowed = [...common, "minItems", ...(api === openai ? ["maxItems", "minimum", "maximum", "maxLength"] : [])];
  expect(allowed).toEqual(expect.arrayContaining(Object.keys(node)));
  if (!node.anyOf) expect(node.type).toBeTypeOf("string");
  if (api === anthropic) expect(node.minItems ?? 0).toBeLessThan(2);
  if (node.type === "object") expect(node.additionalProperties).toBe(false);
  if (node.type === "object" && api === openai) expect(node.required).toEqual(Object.keys(node.properties));
  for (const child of [
    ...Object.values(node.properties ?? {}),
    ...(node.anyOf ?? []),
    ...(node.items ? [node.items] : []),
  ]) {
    expectAccepted(api, child);
  }
}

describe.each([anthropic, openai])("$name", (api) => {
  const absent = (name) => (api === openai ? { [name]: null } : {});
  const tagged = (kind, more) => object({ kind: { const: kind }, ...more }, ["kind"]);

  it.each([
    ["an optional field", object({ a: string, b: { enum: ["x"] } }, ["a"]), { a: "", ...absent("b") }, { a: "" }],
    ["a null that the original allows", object({ a: { type: ["string", "null"] } }, []), { a: null }],
    [
      "bounds",
      object({ a: { type: "array", minItems: 2, uniqueItems: true, items: { ...number, minimum: 1 } } }),
      { a: [1, 2] },
    ],
    ["a map", object({ a: mapOf(number) }), { a: [{ key: "k", value: 1 }] }, { a: { k: 1 } }],
    [
      "a map by pattern",
      { type: "object", patternProperties: { "^(.*)$": number } },
      { value: [{ key: "k", value: 1 }] },
      { k: 1 },
    ],
    [
      "a key named __proto__",
      mapOf(number),
      { value: [{ key: "__proto__", value: 1 }] },
      JSON.parse('{"__proto__":1}'),
    ],
    ["a root list", { type: "array", items: string }, { value: ["a"] }, ["a"]],
    ["a root null", { type: ["string", "null"] }, { value: null }, null],
    ["a tuple", object({ a: { type: "array", prefixItems: [string, number] } }), { a: ["a", 1] }],
    [
      "a draft-07 tuple",
      object({ a: { type: "array", items: [string, number], additionalItems: false } }),
      { a: ["a", 1] },
    ],
    [
      "a root union",
      { oneOf: [tagged("a"), tagged("b", { n: number })] },
      { value: { kind: "b", ...absent("n") } },
      { kind: "b" },
    ],
    ["a mixed enum", object({ a: { enum: ["x", 1, null] } }), { a: 1 }],
    [
      "references",
      { ...object({ a: { $ref: "#/$defs/n" }, b: { allOf: [{ $ref: "#/properties/a" }] } }), $defs: { n: number } },
      { a: 1, b: 2 },
    ],
    [
      "fields named like keywords",
      object({ minimum: number, $ref: string, oneOf: string }),
      { minimum: 1, $ref: "", oneOf: "" },
    ],
  ])("adapts %s and restores the answer", async (_, schema, written, expected = written) => {
    const { sent, value } = await exchange(api, schema, written);
    expect(sent.type).toBe("object");
    expectAccepted(api, sent);
    expect(schemaViolation(sent, written)).toBeUndefined();
    expect(JSON.stringify(value)).toBe(JSON.stringify(expected));
  });

  it.each([
    ["list", { type: "array", items: string }, ["a"]],
    ["map", mapOf(number), { k: 1 }],
  ])("accepts a %s in its original shape from a server that ignores the schema", async (_, schema, written) => {
    expect((await exchange(api, schema, written)).value).toEqual(written);
  });

  it("tells the model of a constraint that it left out, and still enforces it", async () => {
    const { sent, value } = await exchange(api, object({ id: { ...string, description: "The id.", pattern: "^T" } }), {
      id: "x",
    });
    expect(sent.properties.id.description).toBe('The id. {"pattern":"^T"}');
    expect(value.message).toContain('id must match pattern "^T"');
  });

  it.each([
    ["a key given twice", mapOf(number), { value: [1, 2].map((value) => ({ key: "k", value })) }],
    ["null in a required field", object({ a: string }), { a: null }],
    ["a number as text", object({ a: number }), { a: "1" }],
  ])("does not repair %s", async (_, schema, written) => {
    expect((await exchange(api, schema, written)).value.code).toBe("SCHEMA_NONCOMPLIANCE");
  });

  it.each([
    ["recursion", { $ref: "#/$defs/t", $defs: { t: object({ next: { $ref: "#/$defs/t" } }, []) } }, { next: {} }],
    ["a value of any type", object({ a: {} }), { a: [1] }],
    ["an intersection", { allOf: [object({ a: number }), object({ b: number })] }, { a: 1, b: 2 }],
    ["fields beside a map", { ...object({ a: number }), additionalProperties: string }, { a: 1, b: "" }],
  ])("does not narrow a schema with %s", async (_, schema, written) => {
    expect(await exchange(api, schema, written)).toEqual({ sent: undefined, value: written });
  });
});

it("restores the letter case of an enum value for Claude only", async () => {
  const schema = object({ a: { enum: ["low"] }, b: { anyOf: [{ const: "up" }, { const: "down" }] } });
  expect((await exchange(anthropic, schema, { a: "Low", b: "Down" })).value).toEqual({ a: "low", b: "down" });
  expect((await exchange(openai, schema, { a: "Low", b: "down" })).value.code).toBe("SCHEMA_NONCOMPLIANCE");
});

it.each([
  ["optional fields", anthropic, 24, (count) => object(fields(count, string), [])],
  ["unions", anthropic, 16, (count) => object(fields(count, { type: ["string", "null"] }))],
  ["levels", openai, 10, (count) => Array.from({ length: count }).reduce((inner) => object({ inner }), string)],
])("sends no schema with more %s than the provider takes", async (_, api, limit, schemaWith) => {
  expect((await exchange(api, schemaWith(limit), {})).sent).toBeDefined();
  expect((await exchange(api, schemaWith(limit + 1), {})).sent).toBeUndefined();
});
