import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compareFields } from "../../../src/scoring/fields/compare-fields.js";
import { field } from "../../../src/scoring/fields/field.js";
import { canLoosen, loosen } from "../../../src/scoring/loosening/loosen.js";
import { looseningSchema, looseningSource, toFields } from "../../../src/scoring/loosening/loosening.js";
import { scoreAnswer } from "../../../src/scoring/score-answer.js";
import { pairingJudge, sameBug } from "../simulated-judges.js";

const times = (length, make) => Array.from({ length }, (_, at) => make(at));
/** Eight samples; `make` is given the input and 0 for the reference or 1 for the answer. */
const round = (make, shape = {}) => times(8, (at) => ({ reference: make(at, 0), answer: make(at, 1), ...shape }));
const pinned = (samples, fields?) => loosen(samples, fields).loosened.map(({ field, rule }) => `${field}: ${rule}`);
const passes = (samples, reference, answer) =>
  compareFields(reference, answer, { fields: loosen(samples).fields }).outcome === "pass";
const dice = (seed) => {
  const rolls = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 20_000 });
  return () => (rolls.pop() + 0.5) / 1e6;
};
const sha = (at, side) => `${at}f3a${side}c9`;
const bugs = (at, side) => times(2 + side, (n) => ({ line: 10 * n + side, text: `bug${at}${n % 2} take ${side}` }));
const invoice = (at, side) => times(15, (n) => ({ text: `item ${n} take ${side}`, amount: 10 * n + at }));

describe("what is loosened", () => {
  test.each([
    ["a commit id", (at, side) => ({ ok: true, commit: sha(at, side) }), ["commit: ignore"]],
    ["an id in each item", (at, side) => [{ id: sha(at, side), n: at }], ["[].id: ignore"]],
    [
      "an id, and not an invoice with three slips",
      (at, side) => ({
        run: sha(at, side),
        lines: invoice(at, side).map((line, n) => (n || at > 2 ? line : { ...line, amount: 50.5 + side })),
      }),
      ["run: ignore"],
    ],
    [
      "the findings of each reviewer, and not the reviewers",
      (at, side) => [{ who: "style", summary: `take ${side}`, bugs: bugs(at, side) }],
      ["[].bugs: findings"],
    ],
    ["a mark", (at, side) => ({ mark: at + side }), ["mark: number"]],
    ["amounts of all sizes", (at, side) => 4 ** at * (1 + side / 50), [": number"]],
    ["findings", (at, side) => ({ bugs: bugs(at, side) }), ["bugs: findings"]],
    ["findings as texts", (at, side) => bugs(at, side).map(({ text }) => text), [": findings"]],
    ["findings that few inputs have", (at, side) => (at < 3 ? bugs(at, side) : []), [": findings"]],
    ["findings a line off", (at, side) => bugs(at, side).slice(0, 2), [": findings"]],
    [
      "findings and their count",
      (at, side) => ({ count: 2 + side, bugs: bugs(at, side) }),
      ["bugs: findings", "count: ignore"],
    ],
    [
      "an id, and not the invoice beside it",
      (at, side) => ({ run: sha(at, side), lines: invoice(at, side) }),
      ["run: ignore"],
    ],
    [
      "an id, and not an amount with two slips",
      (at, side) => ({ run: sha(at, side), total: 100 + (at < 2 ? side : 0) }),
      ["run: ignore"],
    ],
    [
      "a confidence on each invoice line, and not the lines",
      (at, side) => invoice(at, side).map((line) => ({ ...line, sure: 0.8 + side / 10 })),
      ["[].sure: number"],
    ],
  ])("%s", (_, make, expected) => {
    expect(pinned(round(make))).toEqual(expected);
  });

  test("one wild answer does not widen a tolerance", () => {
    const samples = round((at, side) => ({ total: 500 + 10 * at + side * (at ? 1 : 300) }));
    expect([501, 504].map((total) => passes(samples, { total: 500 }, { total }))).toEqual([true, false]);
  });

  test("the noise of large amounts excuses no error in a small one", () => {
    const samples = round((at, side) => 4 ** at * (1 + side / 50));
    expect([10.1, 11].map((answer) => passes(samples, 10, answer))).toEqual([true, false]);
  });

  test("however noisy a price is, 0 does not pass for it", () => {
    const samples = round((at, side) => (100 + 30 * at) * (side ? [0.4, 1.9, 0.9, 1.5][at % 4] : 1));
    expect([400, 0].map((answer) => passes(samples, 200, answer))).toEqual([true, false]);
  });

  test.each([
    ["another slug", "mend-the-cart-7", true],
    ["nothing", "", false],
    ["null", null, false],
    ["a placeholder", "unknown", false],
    ["a sentence", "Fix the log-in page", false],
    ["a UUID", "0b0e5a52-6c1d-4f43-9a51-2f5d1c7e8a90", false],
    ["a number", 12345678, false],
  ])("whether %s passes for a slug that is set aside", (_, slug, expected) => {
    const samples = round((at, side) => ({ n: at, slug: `fix-login-${at}x${side}` }));
    expect(passes(samples, { n: 1, slug: "fix-login-1x0" }, { n: 1, slug })).toBe(expected);
  });

  test("a list of ids that is set aside may have any length but none", () => {
    const samples = round((at, side) => ({ n: at, commits: [sha(at, side)] }));
    const given = [[sha(8, 1), sha(9, 1)], []];
    expect(given.map((commits) => passes(samples, samples[0].reference, { n: 0, commits }))).toEqual([true, false]);
  });

  test("a tool's argument, under its own schema", () => {
    const tools = [{ name: "save", parameters: { properties: { kind: { enum: times(16, (n) => `k${n}`) } } } }];
    const make = (at, side) => ({
      toolCalls: [{ name: "save", arguments: { key: sha(at, side), kind: `k${at + 8 * side}`, note: "a b" } }],
    });
    expect(pinned(round(make, { tools }))).toEqual(["toolCalls[].arguments.key: ignore"]);
  });
});

describe("what is never loosened", () => {
  const words = "red orange yellow green blue indigo violet black white grey pink brown teal lime navy gold".split(" ");
  test.each([
    ["a boolean", (at, side) => ({ n: at, ok: side === 0 })],
    ["a label with no schema", (at, side) => ({ n: at, label: words[at + 8 * side] })],
    ["a code that repeats", (at, side) => ({ n: at, level: `P${(at + side) % 3}` })],
    [
      "an enum of numbers",
      (at, side) => ({ n: at, level: side }),
      { schema: { properties: { level: { enum: [0, 1] } } } },
    ],
    ["a step's only id", (at, side) => ({ file: sha(at, side) })],
    ["the ids that are all of a step", (at, side) => ({ file: sha(at, side), commit: sha(at, side) })],
    ["a whole list of names", (at, side) => ({ n: at, files: [`src/${sha(at, side)}.js`] })],
    ["a whole list of order numbers", (at, side) => ({ n: at, orders: [`100${at}000${side}`] })],
    ["an amount that is wrong, not noisy", (at, side) => ({ n: at, total: (120 + at) / (side ? 10 : 1) })],
    [
      "the tools that are called",
      (at, side) => ({ toolCalls: times(1 + side, () => ({ name: "say", arguments: { text: `a ${at}` } })) }),
      { tools: [{ name: "say", parameters: {} }] },
    ],
  ])("%s", (_, make, shape = {}) => {
    expect(loosen(round(make, shape))).toEqual({ openEnded: true, fields: {}, loosened: [] });
  });

  test.each([
    ["fails half of the time", (at, side) => ({ n: at, total: 100 + (at % 2) * side })],
    ["only rewords its text", (at, side) => ({ why: `take ${side}`, lines: invoice(at, side) })],
    ["rewords a long list of texts, line for line", (at, side) => invoice(at, side).map(({ text }) => text)],
    ["slips twice beside empty lists", (at, side) => ({ bugs: [], total: 100 + (at < 2 ? side : 0) })],
  ])("a step whose control %s is not open-ended", (_, make) => {
    expect(loosen(round(make))).toEqual({ openEnded: false, fields: {}, loosened: [] });
  });
});

describe("the user's fields", () => {
  const samples = round((at, side) => ({ mark: at + side, bugs: bugs(at, side) }));

  test("win", () => {
    const fields = { mark: field.exact(), bugs: field.ordered(), "bugs[].line": field.exact() };
    expect(loosen(samples, fields)).toEqual({ openEnded: true, fields, loosened: [] });
  });

  test("choose recall or precision, which survives being saved", () => {
    const given = { bugs: field.superset(), mark: field.ignore() };
    const { fields, loosened } = loosen(samples, given);
    expect(loosened.map(looseningSource)).toEqual(['bugs: field.findings({ score: "recall" })']);
    expect(fields).toEqual({ bugs: field.findings({ score: "recall" }), mark: field.ignore() });
    expect(toFields(looseningSchema.array().parse(JSON.parse(JSON.stringify(loosened))), given)).toEqual(fields);
  });
});

describe("on simulated models", () => {
  test("an equal reviewer scores as the control does, and one that misses half scores far lower", async () => {
    const roll = dice(1);
    const review = (at, recall) => {
      const findings = times(at % 7, (n) => n)
        .filter(() => roll() < recall)
        .flatMap((n) =>
          times(roll() < 0.25 ? 2 : 1, () => ({
            line: 20 * n + Math.floor(3 * roll()),
            text: `bug${at}0${n} said ${roll()}`,
          })),
        );
      return { count: findings.length, findings: findings.map((one, n) => ({ id: `F${n}`, ...one })) };
    };
    const references = times(60, (at) => review(at, 0.95));
    const { fields } = loosen(references.slice(0, 8).map((reference, at) => ({ reference, answer: review(at, 0.95) })));
    const mean = async (recall) => {
      const judge = pairingJudge(sameBug);
      const scores = await Promise.all(
        references.map((reference, at) =>
          scoreAnswer({ task: "", reference, answer: review(at, recall), fields, judge }),
        ),
      );
      return scores.reduce((sum, { score = 0, outcome }) => sum + (outcome === "pass" ? 1 : score), 0) / scores.length;
    };
    const [control, equal, half] = [await mean(0.95), await mean(0.95), await mean(0.5)];
    expect(control).toBeGreaterThan(0.85);
    expect(Math.abs(control - equal)).toBeLessThan(0.06);
    expect(control - half).toBeGreaterThan(0.15);
  });

  test("the tolerance from eight noisy confidences passes 95% of an equal model's answers", () => {
    const roll = dice(2);
    const normal = () => Math.sqrt(-2 * Math.log(roll())) * Math.cos(2 * Math.PI * roll());
    const answer = () => ({ ok: true, confidence: Math.round(70 + 6 * normal()) / 100 });
    const outcomes = times(100, () => loosen(round(answer)).fields).flatMap((fields) =>
      times(20, () => compareFields(answer(), answer(), { fields }).outcome),
    );
    expect(outcomes.filter((outcome) => outcome === "pass").length / outcomes.length).toBeGreaterThan(0.95);
  });
});

test.each([
  ["a number", { n: 2 }, true],
  ["an id", { id: "b2" }, true],
  ["a finding", { bugs: [] }, true],
  ["a list of texts", { notes: ["c d"] }, true],
  ["a number and a boolean", { n: 2, ok: false }, false],
  ["a label", { label: "low" }, false],
  ["a missing number", { n: null }, false],
  ["text alone", { why: "c d" }, false],
])("whether a difference in %s could be loosened", (_, change, expected) => {
  const reference = { n: 1, id: "a1", ok: true, label: "high", why: "a b", notes: ["a b"], bugs: bugs(0, 0) };
  expect(canLoosen({ reference, answer: { ...reference, ...change } })).toBe(expected);
});
