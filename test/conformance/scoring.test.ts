import { describe, expect, test } from "vitest";
import { compareFields } from "../../src/scoring/fields/compare-fields.js";
import { orderAgreement } from "../../src/scoring/judge/judge.js";
import { scoreAnswer } from "../../src/scoring/score-answer.js";
import { readJsonLines } from "./reference-data.js";

const count = (items, matches) => items.filter(matches).length;

describe("BFCL: five models against gpt-4o's correct answers", () => {
  const BASELINE = "gpt-4o-2024-08-06-FC";
  const results = readJsonLines("public-data/bfcl-parallel-multiple.jsonl")
    .filter(({ outputs }) => outputs[BASELINE].correct)
    .flatMap(({ outputs: { [BASELINE]: baseline, ...candidates } }) =>
      Object.values(candidates).map(({ correct, calls }) => ({ correct, ...compareFields(baseline.calls, calls) })),
    );
  const [right, wrong] = [true, false].map((correct) => results.filter((result) => result.correct === correct));
  const outcomes = (list) => ["pass", "needs-judge", "fail"].map((name) => count(list, (r) => r.outcome === name));

  test("no wrong answer passes", () => {
    expect(wrong).toHaveLength(62);
    expect(outcomes(wrong)[0]).toBe(0);
  });

  test("at most 9% of the right answers fail", () => {
    expect(right).toHaveLength(338);
    expect(outcomes(right)[2] / right.length).toBeLessThanOrEqual(0.09);
  });
});

describe("LLMBar: recorded verdicts, with the better output as the reference", () => {
  const pairs = readJsonLines("public-data/llmbar-verdicts.jsonl");

  test.each([
    ["GPT-4/Vanilla", 158, 163, 152, 27, 17],
    ["GPT-4/Reference", 162, 166, 154, 22, 20],
    ["PaLM2/Vanilla", 130, 144, 111, 32, 53],
    ["LLaMA2/Vanilla", 96, 86, 68, 82, 46],
    ["ChatGPT/Vanilla", 82, 78, 47, 83, 66],
  ])("%s gives the published counts", async (model, ...published) => {
    const scores = await Promise.all(
      pairs.map(async ({ gold, verdicts }) => {
        // Which output comes first is read from the prompt, as a judge would have to.
        const ask = async ({ prompt }) => {
          const first = prompt.indexOf("output 1") < prompt.indexOf("output 2") ? 1 : 2;
          const winner = verdicts[model][first - 1];
          return winner && { reason: "", verdict: winner === first ? "B_is_worse" : "A_is_worse" };
        };
        const outputs = { reference: `output ${gold}`, answer: `output ${3 - gold}` };
        return { gold, ...(await scoreAnswer({ task: "", ...outputs, judge: { model, ask } })) };
      }),
    );
    const rightWithFirst = (output) =>
      count(scores, ({ gold, judgement }) => judgement.votes[gold === output ? 0 : 1].worse === "answer");
    const outcomes = ["fail", "pass", "unscored"].map((name) => count(scores, ({ outcome }) => outcome === name));
    expect([rightWithFirst(1), rightWithFirst(2), ...outcomes]).toEqual(published);

    const agreement = orderAgreement(scores.flatMap(({ judgement }) => judgement.votes.slice(0, 2)));
    expect(agreement.disagreed + pairs.length - agreement.pairs).toBe(published.at(-1));
  });
});

describe("code review: two models' lists of the same review's findings", () => {
  const reviews = readJsonLines("public-data/review-findings.jsonl")
    .flatMap(({ reviews }) => Object.values(reviews))
    .map((review) => [review["claude-opus-4-5"], review["gpt-5.2"]]);
  const asObjects = ({ findings }) => findings.map((text) => ({ text }));

  test("as lists of text they go to the judge whole, whatever their lengths", () => {
    expect(reviews).toHaveLength(136);
    for (const [{ findings: reference }, { findings: answer }] of reviews) {
      const freeText = reference.length + answer.length > 0 ? [{ path: "", reference, answer }] : [];
      expect(compareFields(reference, answer)).toMatchObject({ differences: [], freeText });
    }
  });

  test("as lists of objects they fail only for their lengths", () => {
    const failed = reviews.filter(([a, b]) => compareFields(asObjects(a), asObjects(b)).outcome === "fail");
    expect(failed).toEqual(reviews.filter(([a, b]) => a.findings.length !== b.findings.length));
    expect(failed).toHaveLength(136 - 97);
  });

  test("findings on the same gold issue are paired, though listed in reverse", () => {
    const issuesOf = ({ findings, matches }, text) =>
      matches.filter(([, at]) => findings[at] === text).map(([id]) => id);
    const paired = reviews.flatMap(([left, right]) =>
      compareFields(asObjects(left), asObjects(right).reverse())
        .freeText.map(({ reference, answer }) => [issuesOf(left, reference), issuesOf(right, answer)])
        .filter((issues) => issues.every((list) => list.length > 0)),
    );
    const same = count(paired, ([left, right]) => left.some((issue) => right.includes(issue)));
    expect(paired.length).toBeGreaterThan(100);
    expect(same / paired.length).toBeGreaterThan(0.95);
  });
});
