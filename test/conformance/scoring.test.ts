import { describe, expect, test } from "vitest";
import { compareFields } from "../../src/scoring/fields/compare-fields.js";
import { field } from "../../src/scoring/fields/field.js";
import { orderAgreement } from "../../src/scoring/judge/judge.js";
import { scoreAnswer } from "../../src/scoring/score-answer.js";
import { pairingJudge } from "../scoring/simulated-judges.js";
import { readJson, readJsonLines } from "./reference-data.js";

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

  test("at most 8% of the right answers fail", () => {
    expect(right).toHaveLength(338);
    expect(outcomes(right)[2] / right.length).toBeLessThanOrEqual(0.08);
  });
});

describe("BFCL: nine models against GPT-4 Turbo's correct calls, with optional arguments", () => {
  const { gold, answers, correct } = readJson("real-models/labels/bfcl-single-call.json");
  const baseline = Object.keys(answers).find((model) => model.startsWith("gpt-4-turbo"));
  const results = gold.flatMap((accepted, at) => {
    if (!correct[baseline][at]) return [];
    const reference = { toolCalls: answers[baseline][at] };
    const args = Object.entries(Object.values(accepted)[0]);
    const parameters = {
      properties: Object.fromEntries(args.map(([name]) => [name, {}])),
      required: args.filter(([, values]) => !values.includes("")).map(([name]) => name),
    };
    const tools = [{ name: reference.toolCalls[0].name, parameters }];
    return Object.keys(answers)
      .filter((model) => model !== baseline)
      .map((model) => {
        const answer = answers[model][at] ? { toolCalls: answers[model][at] } : "some text";
        return { correct: correct[model][at], ...compareFields(reference, answer, { tools }) };
      });
  });
  const share = (list, outcome) => count(list, (result) => result.outcome === outcome) / list.length;
  const [right, wrong] = [1, 0].map((label) => results.filter((result) => result.correct === label));

  test("at most 2% of the right answers fail", () => {
    expect(right.length).toBeGreaterThan(4000);
    expect(share(right, "fail")).toBeLessThanOrEqual(0.02);
  });

  test("no wrong answer passes, and at least 80% fail without a judge", () => {
    expect(share(wrong, "pass")).toBe(0);
    expect(share(wrong, "fail")).toBeGreaterThanOrEqual(0.8);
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

  test("as lists of text they go to the judge whole, unless the reference is empty", () => {
    expect(reviews).toHaveLength(136);
    for (const [{ findings: reference }, { findings: answer }] of reviews) {
      if (reference.length === 0) continue;
      const freeText = [{ path: "", reference, answer }];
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

describe("code review: findings paired by their model-labelled matches", () => {
  const reviews = readJsonLines("public-data/review-findings.jsonl").flatMap(({ gold, reviews }) =>
    Object.values(reviews).map((review) => ({ gold: gold.map(({ text }) => text), ...review })),
  );
  const scoreOf = (reference, answer, same) =>
    scoreAnswer({ task: "", reference, answer, fields: { "": field.findings() }, judge: pairingJudge(same) });
  const mean = (scores) => scores.reduce((sum, { score = 1 }) => sum + score, 0) / scores.length;

  test("against the gold issues, the missed and added findings are the data's own", async () => {
    for (const { gold, "claude-opus-4-5": review } of reviews) {
      const { findings, matches } = review;
      const isMatch = (a, b) => matches.some(([issue, at]) => gold[issue] === a && findings[at] === b);
      const score = await scoreOf(gold, findings, (a, b) => isMatch(a, b) || isMatch(b, a));
      const missed = gold.filter((_, at) => !matches.some(([issue]) => issue === at));
      const added = findings.filter((_, at) => !matches.some(([, finding]) => finding === at));
      expect(score.findings).toMatchObject([{ missed, added, recall: (gold.length - missed.length) / gold.length }]);
      const isOneToOne =
        matches.length === gold.length - missed.length && matches.length === findings.length - added.length;
      if (isOneToOne) expect(score.score ?? 1).toBeCloseTo((2 * matches.length) / (gold.length + findings.length));
    }
  });

  test("another model's findings score far above the half of them", async () => {
    const [whole, halved] = [[], []];
    for (const review of reviews) {
      const sides = [review["claude-opus-4-5"], review["gpt-5.2"]];
      // Only findings with a gold issue have a label that can stand in for the judge.
      const [reference, answer] = sides.map(({ findings, matches }) => [
        ...new Set(matches.map(([, at]) => findings[at])),
      ]);
      if (reference.length < 2) continue;
      const issuesOf = (text) =>
        sides.flatMap(({ findings, matches }) => matches.filter(([, at]) => findings[at] === text).map(([id]) => id));
      const same = (a, b) => issuesOf(a).some((id) => issuesOf(b).includes(id));
      whole.push(await scoreOf(reference, answer, same));
      halved.push(await scoreOf(reference, answer.slice(0, Math.floor(answer.length / 2)), same));
    }
    expect(mean(whole)).toBeGreaterThan(0.95);
    expect(mean(halved)).toBeLessThan(0.7);
  });
});
