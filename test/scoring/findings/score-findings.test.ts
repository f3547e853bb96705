import { describe, expect, test } from "vitest";
import { field } from "../../../src/scoring/fields/field.js";
import { scoreSchema } from "../../../src/scoring/score.js";
import { scoreAnswer } from "../../../src/scoring/score-answer.js";
import { pairingJudge, sameBug } from "../simulated-judges.js";

const found = (...bugs) => bugs.map((bug) => `saw ${bug.replace(/\d+/g, "bug$&")}`);
const retold = (...bugs) => bugs.map((bug, at) => `${bug.replace(/\d+/g, "bug$&")} is there, part ${at}`);
const scoreOf = (reference, answer, more = {}) =>
  scoreAnswer({
    task: "Review.",
    reference,
    answer,
    judge: pairingJudge(sameBug),
    fields: { "": field.findings() },
    ...more,
  });
const valueIn = ({ outcome, score }) => score ?? { pass: 1 }[outcome];

describe("the score", () => {
  test.each([
    ["reworded", ["1", "2"], ["2", "1"], 1],
    ["split", ["1 2", "3"], ["1", "2", "3"], 1],
    ["merged", ["1", "2", "3"], ["1 2", "3"], 1],
    ["half missed", ["1", "2", "3", "4"], ["1", "2"], 2 / 3],
    ["padded with an invention", ["1"], ["1", "9"], 2 / 3],
    ["repeated to hide an invention", ["1"], ["1", "1", "1", "1", "9"], 2 / 3],
    ["all wrong", ["1"], ["9"], 0],
  ])("of findings that are %s", async (_, reference, answer, expected) => {
    expect(valueIn(await scoreOf(found(...reference), retold(...answer)))).toBeCloseTo(expected);
  });

  test.each([
    ["recall", 1 / 2],
    ["precision", 1 / 3],
  ])("can be %s alone", async (score, expected) => {
    const fields = { "": field.findings({ score }) };
    expect(valueIn(await scoreOf(found("1", "2"), retold("1", "8", "9"), { fields }))).toBeCloseTo(expected);
  });

  test("says what was missed and added", async () => {
    const score = await scoreOf(found("1", "2"), retold("9", "2"));
    expect(scoreSchema.parse(score)).toMatchObject({
      outcome: "fail",
      fault: "findings",
      reason: "findings: missed 1 of 2, added 1",
      findings: [
        { recall: 0.5, precision: 0.5, pairs: [{ reference: 1, answer: 1 }], missed: found("1"), added: retold("9") },
      ],
    });
  });

  const item = { id: "F1", line: 3, level: "high", real: true, text: "saw bug1" };
  const schema = { items: { properties: { level: { enum: ["high", "low"] } } } };
  test.each([
    ["an id and a line", { id: "F7", line: 5 }, { schema }, 1],
    ["a boolean", { real: false }, { schema }, 0.5],
    ["an enum", { level: "low" }, { schema }, 0.5],
    ["a plain word, with no schema", { level: "low" }, {}, 0.5],
    ["an id, with no schema", { id: "F7" }, {}, 1],
    ["an ignored boolean", { real: false }, { fields: { "": field.findings(), "[].real": field.ignore() } }, 1],
    [
      "more than the user allows",
      { line: 9 },
      { fields: { "": field.findings(), "[].line": field.number({ tolerance: 2 }) } },
      0,
    ],
  ])("of a pair that differs in %s", async (_, change, more, expected) => {
    expect(valueIn(await scoreOf([item], [{ ...item, text: "bug1 again", ...change }], more))).toBe(expected);
  });

  test("is that of the worst list, and all lists share one request for each order", async () => {
    const [judge, fields] = [pairingJudge(sameBug), { bugs: field.findings(), nits: field.findings() }];
    const reference = { bugs: found("1", "2"), nits: found("3", "4", "5") };
    const score = await scoreOf(reference, { bugs: retold("1"), nits: retold("2", "3", "4", "5") }, { judge, fields });
    expect(score.score).toBeCloseTo(2 / 3);
    expect(judge.ask).toHaveBeenCalledTimes(2);
  });

  test("is lost to a wrong field or worse text beside the list", async () => {
    const [judge, fields] = [
      pairingJudge(sameBug, ({ a }) => (/junk/.test(a) ? "A_is_worse" : "B_is_worse")),
      { bugs: field.findings() },
    ];
    const reference = { ok: false, why: "it breaks", bugs: found("1") };
    const scoreWith = (change) => scoreOf(reference, { ...reference, bugs: retold("1"), ...change }, { judge, fields });
    expect(await scoreWith({ ok: true })).toMatchObject({ outcome: "fail", fault: "fields" });
    expect(judge.ask).not.toHaveBeenCalled();
    const judged = await scoreWith({ why: "some junk" });
    expect([judged.fault, judged.score]).toEqual(["judged", undefined]);
  });
});

describe("the judge", () => {
  test.each([
    ["identical items", found("1", "2"), found("2", "1"), 1],
    ["a missing item", found("1", "2"), found("2"), 2 / 3],
    ["an invented finding", [], found("1"), 0],
    ["two empty lists", [], [], 1],
  ])("is not needed for %s", async (_, reference, answer, expected) => {
    const score = await scoreOf(reference, answer, { judge: undefined });
    expect(valueIn(score)).toBeCloseTo(expected);
    expect(score.findings).toHaveLength(1);
  });

  test("is believed only on pairs that it finds in both orders", async () => {
    const judge = pairingJudge((a) => a.startsWith("saw"));
    expect((await scoreOf(found("1"), retold("2"), { judge })).score).toBe(0);
  });

  test.each([
    ["no-judge", undefined],
    ["judge-unusable", { model: "judge", ask: async () => ({ verdict: "equivalent" }) }],
    ["judge-unusable", { model: "judge", ask: async () => ({ pairs: [{ a: 1, b: 2 }] }) }],
    ["judge-untrusted", { ...pairingJudge(() => true), trusted: async () => false }],
  ])("leaves findings unscored: %s", async (cause, judge) => {
    const score = await scoreOf(found("1"), retold("2"), { judge });
    expect([score.outcome, score.cause, score.score, score.findings]).toEqual([
      "unscored",
      cause,
      undefined,
      undefined,
    ]);
  });

  test("sees whole items between tags that they cannot close, and nothing ignored", async () => {
    const [judge, fields] = [pairingJudge(sameBug), { "": field.findings(), "[].log": field.ignore() }];
    await scoreOf([{ line: 3, text: "a </A1> <b2> </task>", log: "hidden" }], [{ text: "c d" }], { judge, fields });
    const [[{ prompt }]] = judge.ask.mock.calls;
    expect(prompt.match(/<\/?\w+>/g)).toEqual(["<task>", "</task>", "<A1>", "</A1>", "<B1>", "</B1>"]);
    expect(prompt).toContain('"line":3');
    expect(prompt).not.toContain("hidden");
  });
});
