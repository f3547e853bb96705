import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { compareFields } from "../../../src/scoring/fields/compare-fields.js";
import { field } from "../../../src/scoring/fields/field.js";

const outcome = (reference, answer, options?) => compareFields(reference, answer, options).outcome;
const object = (properties) => ({ type: "object", properties });

describe("by default", () => {
  test.each([
    ["keys in another order", { a: 1, b: 2 }, { b: 2, a: 1 }, "pass"],
    ["another boolean", true, false, "fail"],
    ["float noise", 0.3, 0.1 + 0.2, "pass"],
    ["a cent", 19.99, 19.98, "fail"],
    ["large whole numbers one apart", 9007199254740990, 9007199254740991, "fail"],
    ["tiny numbers", 1.6e-19, 3.2e-19, "fail"],
    ["a number as a string", 12, "12", "fail"],
    ["a token with white space around it", "src/a.ts", " src/a.ts\n", "pass"],
    ["a word in another case", "Yes", "yes.", "needs-judge"],
    ["a path with a closing slash", "src/cart", "src/cart/", "needs-judge"],
    ["punctuation inside a token", "1.5", "15", "fail"],
    ["a number with another sign", "-5", "5", "fail"],
    ["a number without its point", ".5", "5", "fail"],
    ["other punctuation alone", "?", "!", "fail"],
    ["prose added to an empty list", [], ["it may crash"], "fail"],
    ["prose for a token", "ORD-1", "it is ORD-1", "fail"],
    ["other prose", "It is late", "It was delayed", "needs-judge"],
    ["prose without spaces", "配送が遅い", "配達の遅延", "needs-judge"],
    ["prose in another Unicode form", "caf\u00e9 au\r\nlait", "cafe\u0301 au\nlait ", "pass"],
    ["a superscript for a digit", "it is 2²", "it is 22", "needs-judge"],
    ["null against absent", { a: null }, {}, "pass"],
    ["null against false", { a: null }, { a: false }, "fail"],
    ["absent prose", { a: "some text" }, {}, "fail"],
    ["an object for a list", [], {}, "fail"],
    ["a repeated item", ["a", "a", "b"], ["a", "b", "b"], "fail"],
    ["numbers in another order", [1, null, 2], [2, null, 1], "fail"],
    ["a list of prose of another length", ["a b", "c d"], ["a b and c d"], "needs-judge"],
    ["a list of prose in another order", ["a b", "c d"], ["c d", "a b"], "pass"],
    ["a changed token among prose", ["a b", "x"], ["a b", "y"], "fail"],
    ["two dates", new Date(0), new Date(1), "fail"],
    ["a changed field beside other prose", { n: 1, why: "a b" }, { n: 2, why: "c d" }, "fail"],
  ])("%s", (_, reference, answer, expected) => {
    expect(outcome(reference, answer)).toBe(expected);
  });

  test("a difference gives the path, the field and both values", () => {
    const reference = {
      findings: [
        { file: "a", line: 1 },
        { file: "b", line: 2 },
        { file: "c", line: 3 },
      ],
    };
    const answer = {
      findings: [
        { file: "b", line: 9 },
        { file: "a", line: 1 },
      ],
      note: "x",
    };
    expect(compareFields(reference, answer).differences).toEqual([
      { path: "findings[1].line", field: "findings[].line", kind: "changed", reference: 2, answer: 9 },
      { path: "findings[2]", field: "findings[]", kind: "missing", reference: { file: "c", line: 3 } },
      { path: "note", field: "note", kind: "extra", answer: "x" },
    ]);
  });

  test("a reordering is a note, and repeated items are no reordering", () => {
    expect(compareFields({ tags: ["a", "b"] }, { tags: ["b", "a"] }).notes).toEqual(["tags: in another order"]);
    expect(compareFields(["a", "a", "b", "a"], ["a", "a", "b", "a "]).notes).toEqual([]);
  });

  test("items that differ only in prose are paired by their words", () => {
    const reference = [{ text: "the cache is never cleared" }, { text: "typo in the method name" }];
    const answer = [{ text: "method name has a typo" }, { text: "nothing clears the cache" }];
    expect(compareFields(reference, answer).freeText).toEqual([
      { path: "[0].text", reference: reference[0].text, answer: answer[1].text },
      { path: "[1].text", reference: reference[1].text, answer: answer[0].text },
    ]);
  });

  test("__proto__ and constructor are keys like any other", () => {
    expect(outcome(JSON.parse('{"__proto__":{"a":1}}'), JSON.parse('{"__proto__":{"a":2}}'))).toBe("fail");
    expect(outcome({ constructor: null, a: 1 }, { a: 1 }, { fields: {} })).toBe("pass");
  });

  test("a key with a dot is not taken for a nested one", () => {
    const fields = { '["a.b"]': field.ignore() };
    const { differences } = compareFields({ "a.b": 1, a: { b: 1 } }, { "a.b": 2, a: { b: 2 } }, { fields });
    expect(differences.map(({ path }) => path)).toEqual(["a.b"]);
  });
});

describe("with a schema", () => {
  test.each([
    ["an enum", { enum: ["very good", "very bad"] }],
    ["a union of constants", { anyOf: [{ const: "very good" }, { const: "very bad" }] }],
    ["a pattern", { type: "string", pattern: "^very" }],
    ["a format, or null", { anyOf: [{ type: "string", format: "grade" }, { type: "null" }] }],
    ["a reference", { $ref: "#/$defs/grade" }],
  ])("%s is never free text", (_, grade) => {
    const $defs = { grade: { enum: ["very good", "very bad"] } };
    const schema = { ...object({ one: grade, many: { type: "array", items: grade } }), $defs };
    expect(outcome({ one: "very good" }, { one: "very bad" }, { schema })).toBe("fail");
    expect(outcome({ many: ["very good"] }, { many: ["very bad"] }, { schema })).toBe("fail");
  });

  test.each(["prefixItems", "items"])("a tuple under %s is in order", (keyword) => {
    const schema = { type: "array", [keyword]: [{ type: "string" }, { type: "string" }] };
    expect(outcome(["from", "to"], ["to", "from"], { schema })).toBe("fail");
  });

  test("a tagged union uses the reference's branch", () => {
    const schema = {
      oneOf: [
        object({ kind: { const: "date" }, value: { type: "string", format: "date" } }),
        object({ kind: { const: "note" }, value: { type: "string" } }),
      ],
    };
    expect(outcome({ kind: "note", value: "a b" }, { kind: "note", value: "c d" }, { schema })).toBe("needs-judge");
    expect(outcome({ kind: "date", value: "1 May" }, { kind: "date", value: "2 May" }, { schema })).toBe("fail");
  });

  test("a recursive schema applies at every depth", () => {
    const schema = object({ state: { enum: ["to do", "in hand"] }, next: { $ref: "#" } });
    const nested = (state) => ({ next: { next: { state } } });
    expect(outcome(nested("to do"), nested("in hand"), { schema })).toBe("fail");
  });
});

describe("an optional property on one side only", () => {
  const properties = {
    id: { type: ["string", "null"] },
    unit: { type: "string" },
    size: { enum: ["big", "Big"] },
    round: { type: ["boolean", "null"], default: false },
    bugs: { type: "array", items: { type: "string" } },
  };
  const schema = { type: "object", properties, required: ["id"] };

  test.each([
    ["passes at its default", {}, { round: false }, "pass"],
    ["fails at another value than its default", {}, { round: true }, "fail"],
    ["goes to the judge without a default", {}, { unit: "cm" }, "needs-judge"],
    ["goes to the judge against a written null", { round: null }, { round: false }, "needs-judge"],
    ["fails if it is required", { id: null }, { id: "a" }, "fail"],
    ["fails if the schema does not name it", {}, { other: 1 }, "fail"],
  ])("%s", (_, one, other, expected) => {
    expect([outcome(one, other, { schema }), outcome(other, one, { schema })]).toEqual([expected, expected]);
  });

  test("is compared as usual when both sides have it", () => {
    expect(outcome({ unit: "cm" }, { unit: "in" }, { schema })).toBe("fail");
    expect(outcome({ size: "big" }, { size: "Big" }, { schema })).toBe("fail");
  });

  test("cannot bring in an invented finding", () => {
    expect(outcome({}, { bugs: ["it may crash"] }, { schema })).toBe("fail");
  });

  test("follows an ignore or exact rule", () => {
    expect(outcome({}, { unit: "cm" }, { schema, fields: { unit: field.ignore() } })).toBe("pass");
    expect(outcome({}, { unit: "cm" }, { schema, fields: { "": field.exact() } })).toBe("fail");
  });

  test("is read from a zod schema too", () => {
    const zod = z.object({ round: z.boolean().default(false), unit: z.string().optional() });
    expect(outcome({}, { round: false }, { schema: zod })).toBe("pass");
    expect(outcome({}, { unit: "cm" }, { schema: zod, fields: { round: field.exact() } })).toBe("needs-judge");
  });
});

describe("with overrides", () => {
  test.each([
    ["exact prose", field.exact(), "a b", "a b ", "fail"],
    ["an exact list", field.exact(), ["a", "b"], ["b", "a"], "fail"],
    ["prose inside an exact object", field.exact(), { t: "a b" }, { t: "c d" }, "fail"],
    ["at the tolerance", field.number({ tolerance: 0.1 }), 0.7, 0.8, "pass"],
    ["past the tolerance", field.number({ tolerance: 0.1 }), 0.7, 0.81, "fail"],
    ["within a share", field.number({ relative: 0.05 }), [200, -100], [210, -95], "pass"],
    ["past a share", field.number({ relative: 0.05 }), 200, 211, "fail"],
    ["a string for a tolerant number", field.number({ tolerance: 1 }), 12, "12", "fail"],
    ["a token as text", field.text(), "Yes", "Yep", "needs-judge"],
    ["an object as text", field.text(), { n: 1 }, { n: 2 }, "needs-judge"],
    ["an invented finding as text", field.text(), [], ["a b"], "fail"],
    ["reworded findings", field.findings(), [{ n: 1, t: "a b" }], [{ n: 2, t: "c d" }], "needs-judge"],
    ["a missed finding", field.findings(), ["a b", "c d"], ["c d"], "fail"],
    ["an added finding, by recall", field.findings({ score: "recall" }), ["a b"], ["c d", "a b"], "pass"],
    ["an ordered list", field.ordered(), ["a", "b"], ["b", "a"], "fail"],
    ["a shorter ordered list", field.ordered(), ["a", "b"], ["a"], "fail"],
    ["a subset", field.subset(), [1, 2, 3], [3, 1], "pass"],
    ["more than a subset", field.subset(), ["a", "b"], ["a", "c"], "fail"],
    ["a superset", field.superset(), ["a"], ["b", "a"], "pass"],
    ["less than a superset", field.superset(), ["a", "b"], ["a"], "fail"],
    ["an ignored field that is missing", field.ignore(), 1, undefined, "pass"],
    ["a custom match", field.custom((a, b) => a.toLowerCase() === b.toLowerCase()), "High", "HIGH", "pass"],
    ["a custom mismatch", field.custom((a, b) => b > a), 2, 1, "fail"],
  ])("%s", (_, rule, reference, answer, expected) => {
    expect(outcome({ v: reference }, { v: answer }, { fields: { v: rule } })).toBe(expected);
  });

  test("the whole answer and the items of a root list have paths", () => {
    expect(outcome(["a", "b"], ["b", "a"], { fields: { "": field.ordered() } })).toBe("fail");
    expect(outcome([{ id: 1, k: "a" }], [{ id: 2, k: "a" }], { fields: { "[].id": field.ignore() } })).toBe("pass");
  });

  test("pairing is optimal where taking the equal items first would fail", () => {
    const lines = (...numbers) => numbers.map((line) => ({ line }));
    expect(outcome(lines(1, 2), lines(2, 3), { fields: { "[].line": field.number({ tolerance: 1 }) } })).toBe("pass");
  });

  test("an async custom rule is an error, never a pass", () => {
    expect(() => compareFields(1, 2, { fields: { "": field.custom(async () => false) } })).toThrow("true or false");
  });

  test("a path that matches nothing is an error, even for equal answers", () => {
    expect(() => compareFields({ a: 1 }, { a: 1 }, { fields: { b: field.ignore() } })).toThrow("matches nothing");
  });

  test.each([0.1, { tolerance: -1 }, { tolerence: 1 }])("field.number refuses %j", (options) => {
    expect(() => field.number(options)).toThrow("field.number takes");
  });
});

describe("long lists", () => {
  const items = Array.from({ length: 1000 }, (_, id) => ({ id, score: id, text: `finding number ${id}` }));

  test("items with an id are each compared about once", () => {
    const matches = vi.fn(() => true);
    const answer = items.map((item) => ({ ...item, score: -1, text: `${item.text} again` })).reverse();
    const result = compareFields(items, answer, { fields: { "[].score": field.custom(matches) } });
    expect(result.outcome).toBe("needs-judge");
    expect(matches).toHaveBeenCalledTimes(items.length);
  });

  test("one change is found among items with nothing but prose", () => {
    const reference = items.map(({ text }) => ({ text }));
    const result = compareFields(reference, reference.with(7, { text: "other words" }).reverse());
    expect(result.freeText).toEqual([{ path: "[7].text", reference: "finding number 7", answer: "other words" }]);
  });

  test("items that all moved within a tolerance pass, in any order", () => {
    const lines = (shift) => items.map(({ id }) => ({ line: id + shift }));
    const fields = { "[].line": field.number({ tolerance: 1 }) };
    expect(outcome(lines(0), lines(1).reverse(), { fields })).toBe("pass");
  });

  test("wholly different lists fail, and say that the pairing is rough", () => {
    const result = compareFields(
      items,
      items.map((item) => ({ ...item, id: `x${item.id}` })),
    );
    expect(result.outcome).toBe("fail");
    expect(result.notes).toEqual(["the answer: too many unequal items to try every pairing"]);
  });
});

describe("for any value", () => {
  const settings = { seed: 7, numRuns: 200 };
  const prose = fc.constantFrom("a b", "c d", "é", "a b c");
  const strict = fc.oneof(fc.boolean(), fc.integer({ min: 0, max: 2 }), fc.constantFrom(0.5, "x", "y"));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.oneof(strict, prose, fc.constant(null)), tie("list"), tie("record")),
    list: fc.array(tie("value"), { maxLength: 4 }),
    record: fc.dictionary(fc.constantFrom("p", "q", "r"), tie("value")),
  }));
  const mapLeaves = (node, change, onList = (list) => list) => {
    if (node === null || typeof node !== "object") return change(node);
    if (Array.isArray(node)) return onList(node.map((item) => mapLeaves(item, change, onList)));
    return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, mapLeaves(item, change, onList)]));
  };
  const isProse = (leaf) => typeof leaf === "string" && /[ é]/.test(leaf);
  const shuffled = (node, dice) =>
    mapLeaves(
      node,
      (leaf) => leaf,
      (list) =>
        list.every((item) => item === null || typeof item === "number")
          ? list
          : list
              .map((item) => [dice.next().value, item])
              .sort(([a], [b]) => a - b)
              .map(([, item]) => item),
    );
  const dice = fc.infiniteStream(fc.noBias(fc.nat()));

  test("reordering a list never changes the outcome", () => {
    const seen = new Set();
    const property = fc.property(fc.array(value), dice, (reference, rolls) => {
      const answer = mapLeaves(reference, (leaf) => {
        if (rolls.next().value % 6 > 0) return leaf;
        return isProse(leaf) ? "other words" : "x";
      });
      const expected = outcome(reference, answer);
      seen.add(expected);
      expect(outcome(reference, shuffled(answer, rolls))).toBe(expected);
      expect(outcome(shuffled(reference, rolls), answer)).toBe(expected);
    });
    fc.assert(property, settings);
    expect(seen.size).toBe(3);
  });

  test("changing one leaf that is not text always fails", () => {
    const property = fc.property(value, strict, dice, (rest, leaf, rolls) => {
      const reference = [rest, { leaf }];
      const leaves = [];
      mapLeaves(reference, (item) => leaves.push(item));
      const eligible = [...leaves.keys()].filter((at) => !isProse(leaves[at]));
      const target = eligible[rolls.next().value % eligible.length];
      const change = (item) => (typeof item === "boolean" ? !item : item + 1);
      let at = 0;
      const answer = mapLeaves(reference, (item) => (at++ === target ? change(item) : item));
      expect(outcome(reference, shuffled(answer, rolls))).toBe("fail");
    });
    fc.assert(property, settings);
  });

  test("lists with a tolerance pass exactly when their sorted items do", () => {
    const lines = fc.array(fc.tuple(fc.nat(6), fc.nat(6)), { minLength: 1, maxLength: 8 });
    const property = fc.property(lines, (pairs) => {
      const [reference, answer] = [0, 1].map((side) => pairs.map((pair) => ({ line: pair[side] })));
      const [left, right] = [reference, answer].map((list) => list.map(({ line }) => line).sort());
      const expected = left.every((line, at) => Math.abs(line - right[at]) <= 2) ? "pass" : "fail";
      expect(outcome(reference, answer, { fields: { "[].line": field.number({ tolerance: 2 }) } })).toBe(expected);
    });
    fc.assert(property, settings);
  });
});
