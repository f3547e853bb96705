import { readdirSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { field } from "../../src/core.js";
import { renderMarkdown } from "../../src/report/markdown.js";
import { blind, readDifference, rulingFor } from "../../src/rulings/differences.js";
import { RULINGS_FOLDER, rulingWriter } from "../../src/rulings/rulings.js";
import { generator } from "../random.js";
import { SCRIPT } from "../simulated.js";
import { countBy, META, numberIn, projectWith } from "./project.js";

const REWORDED = SCRIPT.replace("Extract from", "Take the amount from");
const wrongOn = (tickets) => (prompt) =>
  prompt.startsWith("Take") && tickets.includes(numberIn(prompt)) ? { amount: 987654 } : undefined;

async function guarding(recorded) {
  const project = await projectWith(recorded);
  return (text, options) => {
    project.write({ "w.js": text });
    return project.run({ script: "w.js", judge: "sim/judge", ...options });
  };
}

test("a harmless edit is green on a model that errs now and then", async () => {
  const random = generator(5);
  const answers = (_prompt, { label }) => (label === "extract" && random() < 0.1 ? { amount: -1 } : undefined);
  const { problems, suite, calls } = await (await guarding({ baselines: 30 }))(REWORDED, { answers });
  expect([problems, suite.advice]).toEqual([
    [],
    expect.stringContaining("changes extract. Nothing broke on 30 inputs."),
  ]);
  expect(calls.length).toBeLessThan(50);
});

test("one broken input of 30 is listed, two fail the guard, and the comment names them with no value", async () => {
  const run = await guarding({ baselines: 30 });
  const one = await run(REWORDED, { answers: wrongOn([7]) });
  expect([one.problems, one.suite.workflow.broken]).toEqual([[], ["ticket-7"]]);

  const { problems, suite } = await run(REWORDED.replace("amount from", "sum from"), { answers: wrongOn([7, 9]) });
  const comment = renderMarkdown({ format: 2, complete: true, problems, suites: [suite], agentSuites: [] });
  expect(problems).toHaveLength(1);
  expect(comment.replaceAll(/[`\\]/g, "")).toMatch(
    /changes extract\. It breaks 2 inputs: ticket-7.json and ticket-9.json\..*costs the same/,
  );
  expect(comment).toContain("(2 inputs in all)");
  expect(comment).not.toContain("987654");
});

test("a step's new answer is no break if the result stays as it was", async () => {
  const script = SCRIPT.replace('" about " + amount', '"."').replace("{ kind, amount,", "{ kind, isDue: amount > 0,");
  const run = await guarding({ script, baselines: 10 });
  const answers = wrongOn([1, 2, 3, 4, 5, 6, 7, 8]);
  expect((await run(script.replace("Extract from", "Take from"), { answers })).problems).toEqual([]);
});

test("an answer that its judge passes and that trips the script is found by the reruns", async () => {
  const script = `${META} return { isPolite: (await agent("Reply to " + args.n, { label: "reply" })).startsWith("Thanks") };`;
  const answers = (prompt) => (prompt.startsWith("Answer") ? `Many thanks for ${numberIn(prompt)}` : undefined);
  const { suite } = await (await guarding({ script, baselines: 12 }))(script.replace("Reply to", "Answer"), {
    answers,
  });
  expect(suite.workflow).toMatchObject({ verdict: "not-comparable", broken: { length: 12 } });
});

test.each([
  [
    "stale-baselines",
    { answers: (prompt, { label }) => (label === "extract" ? { amount: numberIn(prompt) * 1000 } : undefined) },
  ],
  ["budget", { budget: { usd: 0.2 } }],
])("a guard that ends with %s is red under every gate but false", async (kind, options) => {
  const run = await guarding({ baselines: 40 });
  const { problems, suite } = await run(REWORDED, { ...options, gate: "regressions" });
  expect([suite.workflow.cause.kind, problems.length]).toEqual([kind, 1]);
  expect((await run(REWORDED, { ...options, gate: false })).problems).toEqual([]);
});

test("a field that is added to the result is a note, and one that is lost is a break", async () => {
  const run = await guarding({ baselines: 8 });
  const added = SCRIPT.replace("return {", "return { version: 2,");
  const { problems, suite } = await run(added);
  expect([problems, suite.workflow.why]).toEqual([
    [],
    expect.arrayContaining([expect.stringContaining("new field, version")]),
  ]);
  expect((await run(added, { fields: { $result: { version: field.ignore() } } })).problems).toEqual([]);
  await expect(run(added, { fields: { $result: { versoin: field.ignore() } } })).rejects.toThrow("matches nothing");
  expect((await run(SCRIPT.replace("{ kind, amount,", "{ sort: kind, amount,"))).suite.workflow.verdict).toBe(
    "not-comparable",
  );
});

test("a new key in a result that is a map is a difference", async () => {
  const script = `${META} return { ["user" + args.n]: await agent("Reply to " + args.n, { label: "reply" }) };`;
  const { suite } = await (await guarding({ script }))(script.replace("return {", "return { nobody: 1,"));
  expect(suite.workflow.verdict).toBe("not-comparable");
});

const baselineOf = (n) => JSON.parse(readFileSync(`fixtures/triage/ticket-${n}.json`, "utf8"));
const accepting = async (run, ...given) => {
  vi.stubEnv("AGENTPRISM_EVALS_ACCEPT", "1");
  return run(...given).finally(() => vi.stubEnv("AGENTPRISM_EVALS_ACCEPT", ""));
};

test("an accepted script costs nothing afterwards, keeps the old files, and marks the answers that it carries over", async () => {
  const run = await guarding({ baselines: 10 });
  const before = readFileSync("fixtures/triage/ticket-1.json", "utf8");
  const script = SCRIPT.replace("Reply to", "Answer");
  await run(script);
  expect((await accepting(run, script)).calls).toEqual([]);

  const replies = Array.from({ length: 10 }, (_, at) => baselineOf(at + 1).calls[2]);
  for (const { prompt, result, carriedOver = false } of replies)
    expect([prompt, carriedOver]).toEqual([expect.stringMatching(/^Answer/), !result.includes(prompt)]);
  expect(countBy(replies, "carriedOver")).toEqual({ true: 5, undefined: 5 });
  const kept = readdirSync("fixtures/replaced").map((file) => readFileSync(`fixtures/replaced/${file}`, "utf8"));
  expect([kept.length, kept]).toEqual([10, expect.arrayContaining([before])]);
  expect(await run(script, { answers: () => "", mode: "off" })).toMatchObject({ problems: [], calls: [] });
});

test.each(["extract", "$result"])(
  "a ruling on %s accepts a change that was meant, for that input alone",
  async (step) => {
    const run = await guarding({ baselines: 10 });
    const options = { answers: wrongOn([3, 4]) };
    const refused = await accepting(run, REWORDED, options);
    expect([refused.suite.notes[0], baselineOf(1).script]).toEqual([expect.stringMatching(/^No baseline was/), SCRIPT]);

    const accept = (n) => {
      const id = step === "extract" ? `ticket-${n}#1` : `ticket-${n}`;
      const difference = readDifference(
        ".",
        refused.suite.workflow.results.find((one) => one.case === id).review.difference,
      );
      rulingWriter(RULINGS_FOLDER)(rulingFor(difference, blind(difference).a.amount === 987654 ? "a" : "b"));
    };
    accept(3);
    expect((await run(REWORDED, options)).suite.workflow.broken).toEqual(["ticket-4"]);
    accept(4);
    expect(await accepting(run, REWORDED, options)).toMatchObject({ problems: [], calls: [] });
    expect(baselineOf(3)).toMatchObject({
      script: REWORDED,
      result: { amount: 987654, reply: expect.stringContaining("987654") },
    });
    expect(await run(REWORDED, { mode: "off" })).toMatchObject({ problems: [], calls: [] });
  },
);

test("review shows today's request, and an accepted answer on which the script crashes is still a break", async () => {
  const run = await guarding({ baselines: 10 });
  const options = { answers: wrongOn([3]) };
  const { results } = (await run(REWORDED, options)).suite.workflow;
  const difference = readDifference(".", results.find((one) => one.case === "ticket-3#1").review.difference);
  expect(difference.prompt).toBe("Take the amount from ticket 3");
  rulingWriter(RULINGS_FOLDER)(rulingFor(difference, blind(difference).a.amount === 987654 ? "a" : "b"));
  expect(await run(REWORDED, options)).toMatchObject({ problems: [], suite: { workflow: { trials: { fail: 0 } } } });

  const strict = REWORDED.replace("const reply", 'if (amount > 9999) throw new Error("Too much"); const reply');
  expect((await run(strict, options)).suite.workflow).toMatchObject({
    verdict: "not-comparable",
    broken: ["ticket-3"],
  });
});
