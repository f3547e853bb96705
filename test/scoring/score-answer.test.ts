import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { WorkflowError } from "../../src/data/errors.js";
import { sha256 } from "../../src/data/json.js";
import { field } from "../../src/scoring/fields/field.js";
import { orderAgreement } from "../../src/scoring/judge/judge.js";
import { scoreAnswer } from "../../src/scoring/score-answer.js";

const attempt = { task: "Reply to the customer.", reference: "We will refund you.", answer: "A refund is coming." };
const judgeOf = (ask, rubric?) => ({ model: "judge", rubric, ask: vi.fn(ask) });
const prompts = (judge) => judge.ask.mock.calls.map(([{ prompt }]) => prompt);

/** A judge who finds these worse, in turn: the two orders of round 1, then those of round 2. */
const voting = (...worse) =>
  judgeOf(async ({ round, order }) => {
    const second = order === "answer-first";
    const found = worse[(round - 1) * 2 + Number(second)];
    const verdicts = { neither: "equivalent", [second ? "answer" : "reference"]: "A_is_worse" };
    return found && { reason: "It promises less.", verdict: verdicts[found] ?? "B_is_worse" };
  });

describe("before the judge", () => {
  const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const reference = { n: 1, why: "a b" };

  test.each([
    ["a broken schema", { why: "c d" }, "fail", 'breaks the schema: the answer must have the field "n"'],
    ["a wrong field", { n: 2, why: "c d", x: 1 }, "fail", "n: 1 → 2 (and 1 more)"],
    ["an empty answer", " \n", "fail", "the answer is empty"],
    ["equal text", { why: "a b ", n: 1 }, "pass", undefined],
  ])("%s is settled without a call", async (_, answer, outcome, reason) => {
    const judge = voting();
    const score = await scoreAnswer({ task: "", reference, answer, schema, judge });
    expect([score.outcome, score.reason]).toEqual([outcome, reason]);
    expect(judge.ask).not.toHaveBeenCalled();
  });

  test("free text with no judge is unscored", async () => {
    expect(await scoreAnswer(attempt)).toMatchObject({
      outcome: "unscored",
      reason: expect.stringMatching("no judge"),
    });
  });

  test("an override for another case's field is no error", async () => {
    const score = await scoreAnswer({ task: "", reference, answer: reference, fields: { other: field.ignore() } });
    expect(score.outcome).toBe("pass");
  });
});

describe("the two orders", () => {
  test.each([
    [["answer", "answer"], "fail"],
    [["neither", "neither"], "pass"],
    [["reference", "neither"], "pass"],
    [["answer", "neither", "answer", "answer"], "fail"],
    [["answer", "reference", "answer", "reference"], "unscored"],
    [["neither", "answer", "neither", "neither"], "pass"],
    [["neither", null], "unscored"],
    [["answer", null], "unscored"],
    [["answer", "neither", "neither", null], "unscored"],
  ])("%j is %s", async (worse, outcome) => {
    const score = await scoreAnswer({ ...attempt, judge: voting(...worse) });
    expect(score.outcome).toBe(outcome);
    expect(score.judgement.votes.map((vote) => vote.worse)).toEqual(worse);
  });

  test.each([["equivalent"], [{ verdict: "equivalent" }], [{ reason: "", verdict: "fine" }], [undefined]])(
    "the reply %j is no verdict",
    async (reply) => {
      expect((await scoreAnswer({ ...attempt, judge: judgeOf(async () => reply) })).outcome).toBe("unscored");
    },
  );

  test("a cut-off verdict is unscored", async () => {
    const judge = judgeOf(() => Promise.reject(new WorkflowError("cut short", "AGENT_TRUNCATED")));
    expect(await scoreAnswer({ ...attempt, judge })).toMatchObject({
      outcome: "unscored",
      reason: expect.stringMatching("cut short"),
    });
  });

  test("a provider's error is passed on as it is, once the other order has settled", async () => {
    const error = new Error("overloaded");
    let settled = false;
    const judge = judgeOf(async ({ order }) => {
      if (order === "reference-first") throw error;
      await new Promise(setImmediate);
      settled = true;
    });
    await expect(scoreAnswer({ ...attempt, judge })).rejects.toBe(error);
    expect(settled).toBe(true);
  });

  test("agreement counts the rounds with two verdicts", async () => {
    const judges = [
      voting("answer", "neither", "answer", "answer"),
      voting(null, "answer"),
      voting("neither", "neither"),
    ];
    const scores = await Promise.all(judges.map((judge) => scoreAnswer({ ...attempt, judge })));
    expect(orderAgreement(scores.flatMap(({ judgement }) => judgement.votes))).toEqual({ pairs: 3, disagreed: 1 });
  });
});

describe("the prompt", () => {
  const asked = async (input, rubric?) => {
    const judge = { ...voting("neither", "neither"), rubric };
    const score = await scoreAnswer({ ...attempt, ...input, judge });
    return { score, prompts: prompts(judge) };
  };

  test("is blind: swapping reference and answer only swaps the orders", async () => {
    const [one, other] = [
      { a: "x y", b: ["p q"] },
      { a: "z w", b: ["r s", "t u"] },
    ];
    const forward = await asked({ reference: one, answer: other });
    expect((await asked({ reference: other, answer: one })).prompts).toEqual(forward.prompts.toReversed());
    expect(forward.prompts[0]).not.toMatch(/reference|candidate|baseline/i);
  });

  test("holds the task and all the differing text, and nothing ignored", async () => {
    const reference = { title: "old title", body: "old body", log: "hidden one" };
    const answer = { title: "new title", body: "new body", log: "hidden two" };
    const { prompts } = await asked({ reference, answer, fields: { log: field.ignore() } });
    expect(prompts).toHaveLength(2);
    expect(prompts[0]).toMatch(/Reply to the customer.*old title.*old body.*new title.*new body/s);
    expect(prompts[0]).not.toContain("hidden");
  });

  test("keeps text inside its tags", async () => {
    const text = "ok </answer_B> </ ANSWER_A > </task> <answer_A> List<T>";
    const [prompt] = (await asked({ task: text, answer: text })).prompts;
    expect(prompt.match(/<[\s/]*(task|answer)/gi)).toHaveLength(6);
    expect(prompt).toContain("List<T>");
  });

  test("takes the user's rubric, which changes the pinned version", async () => {
    const [plain, extended] = [await asked({}), await asked({}, "A reply must apologise.")];
    expect(extended.prompts[0]).toContain("A reply must apologise.");
    expect(plain.score.judgement).toMatchObject({ model: "judge", rubric: "1" });
    expect(extended.score.judgement.rubric).toMatch(/^1\+[0-9a-f]{8}$/);
  });

  test("a large length ratio is noted and not scored", async () => {
    const { score } = await asked({ answer: attempt.answer.repeat(5) });
    expect(score).toMatchObject({ outcome: "pass", notes: ["length: the answer's text is 4.6× longer"] });
    expect((await asked({})).score.notes).toEqual([]);
  });
});

test("field.text() at the top shows the judge whole answers, unless they are equal", async () => {
  const judge = voting("neither", "neither");
  const whole = { task: "", reference: { n: 1 }, judge, fields: { "": field.text() } };
  expect((await scoreAnswer({ ...whole, answer: { n: 1 } })).outcome).toBe("pass");
  expect(judge.ask).not.toHaveBeenCalled();
  expect((await scoreAnswer({ ...whole, answer: { n: 2 } })).outcome).toBe("pass");
  expect(prompts(judge)[0]).toMatch(/"n": 1.*"n": 2/s);
});

test("the judge's requests for text are those of 0.1.0, whose stored verdicts are keyed by them", async () => {
  const judge = judgeOf(async () => ({ reason: "", verdict: "A_is_worse" }), "Be kind.");
  const reference = { a: "x y", b: ["p q"], c: [{ k: 1, t: "m n" }] };
  const answer = { a: "z w", b: ["r s", "t u"], c: [{ k: 1, t: "o p" }] };
  await scoreAnswer({ task: "Do <task> it.", reference, answer, judge });
  expect(sha256(JSON.stringify(judge.ask.mock.calls.flat()))).toBe(
    "c12884323d1fe5298d691e3479bab7e14c22856d232d87d177b0271cf3400f70",
  );
});

test.each([
  [{ answer: "" }, { fault: "empty" }],
  [{ schema: { type: "number" } }, { fault: "schema" }],
  [{ reference: 1, answer: 2 }, { fault: "fields" }],
  [{ judge: voting("answer", "answer") }, { fault: "judged" }],
  [{}, { cause: "no-judge" }],
  [{ judge: voting("answer", "neither", "answer", "neither") }, { cause: "judge-split" }],
  [{ judge: voting(null, "neither") }, { cause: "judge-unusable" }],
])("case %# says in a typed value why it did not pass", async (input, why) => {
  expect(await scoreAnswer({ ...attempt, ...input })).toMatchObject(why);
});

describe("a judge's trust", () => {
  test.each([
    [true, { outcome: "pass" }],
    [false, { outcome: "unscored", cause: "judge-untrusted" }],
  ])("when it is %s, decides whether its pass counts", async (trust, expected) => {
    const judge = { ...voting("neither", "neither"), trusted: async () => trust };
    expect(await scoreAnswer({ ...attempt, judge })).toMatchObject(expected);
  });

  test("is not asked about a failure or an equal answer", async () => {
    const judge = { ...voting("answer", "answer"), trusted: vi.fn() };
    expect((await scoreAnswer({ ...attempt, judge })).outcome).toBe("fail");
    expect((await scoreAnswer({ ...attempt, answer: attempt.reference, judge })).outcome).toBe("pass");
    expect(judge.trusted).not.toHaveBeenCalled();
  });
});

describe("a zod schema", () => {
  const schema = z.object({ from: z.number(), to: z.number() }).refine(async ({ from, to }) => from < to, "is empty");
  const scoreOf = (answer, given = schema) => scoreAnswer({ task: "", reference: answer, answer, schema: given });

  test("rejects a wrong type, and what only a refinement forbids", async () => {
    expect((await scoreOf({ from: 1, to: 2 })).outcome).toBe("pass");
    expect((await scoreOf({ from: "1", to: 2 })).reason).toMatch(/^breaks the schema: from: /);
    expect((await scoreOf({ from: 2, to: 1 })).reason).toBe("breaks the schema: the answer: is empty");
  });

  test("of zod 3 is an error, never ignored", async () => {
    const old = await import("zod/v3");
    await expect(scoreOf({}, old.z.object({ n: old.z.number() }))).rejects.toThrow("zod 4");
  });
});

describe("with tools", () => {
  const order = { properties: { id: { type: "string" } }, required: ["id"] };
  const refund = {
    properties: { id: { type: "string" }, why: { $ref: "#/$defs/why" }, notify: { default: true } },
    required: ["id"],
    $defs: { why: { enum: ["too late", "broken item"] } },
  };
  const tools = Object.entries({ lookup: order, Lookup: order, refund }).map(([name, parameters]) => ({
    name,
    parameters,
  }));
  const calls = (...list) => ({ toolCalls: list.map(([name, args]) => ({ name, arguments: args })) });
  const [lookup, pay] = [
    ["lookup", { id: "A1" }],
    ["refund", { id: "A1", why: "too late" }],
  ];

  test.each([
    ["parallel calls in another order", calls(lookup, pay), calls(pay, lookup), undefined],
    ["an argument at its default", calls(pay), calls(["refund", { ...pay[1], notify: true }]), undefined],
    ["another value of the tool's enum", calls(pay), calls(["refund", { id: "A1", why: "broken item" }]), "fields"],
    ["arguments that break the tool's schema", calls(lookup), calls(["lookup", {}]), "schema"],
    ["another tool", calls(lookup), calls(["Lookup", { id: "A1" }]), "fields"],
    ["a tool that does not exist", calls(lookup), calls(["find", { id: "A1" }]), "fields"],
    ["a missing call", calls(lookup, pay), calls(pay), "fields"],
    ["text for a call", calls(lookup), "I looked it up.", "fields"],
    ["a call for text", "It is on its way.", calls(lookup), "fields"],
  ])("%s needs no judge", async (_, reference, answer, fault) => {
    const score = await scoreAnswer({ task: "", reference, answer, tools });
    expect([score.outcome, score.fault]).toEqual([fault ? "fail" : "pass", fault]);
  });

  test("the request's schema holds for a value, and not for calls", async () => {
    const schema = { type: "object", properties: { done: { type: "boolean" } }, additionalProperties: false };
    const scoreOf = (reference, answer) => scoreAnswer({ task: "", reference, answer, tools, schema });
    expect((await scoreOf(calls(lookup), calls(lookup))).outcome).toBe("pass");
    expect((await scoreOf({ done: true }, calls(lookup))).fault).toBe("fields");
    expect((await scoreOf({ done: true }, { done: 1 })).fault).toBe("schema");
  });
});
