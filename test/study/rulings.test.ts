import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { verdictsOf } from "../../src/report/problems.js";
import { blind, readDifference, rulingFor } from "../../src/rulings/differences.js";
import { filledIn } from "../../src/rulings/known-answer.js";
import { RULINGS_FOLDER, rulingWriter } from "../../src/rulings/rulings.js";
import { field } from "../../src/scoring/fields/field.js";
import { agentProject } from "./agent-project.js";
import { numberIn, oneStep, projectWith, shape } from "./project.js";
import { refund, usual } from "./support-agent.js";

const TOTAL = oneStep(shape({ total: { type: "number" } }));
/** The right total is the input's number. The recording is wrong on one input in `every`. */
const wrongEvery = (every) => (prompt) => ({ total: numberIn(prompt) % every ? numberIn(prompt) : -1 });
const [faultless, oneInFive] = [wrongEvery(Number.POSITIVE_INFINITY), wrongEvery(5)];
const isRight = (answer, prompt) => answer.total === numberIn(prompt);

/** A project in which `run` takes the candidate's answers, and the control's if they are not the recorded ones. */
async function totals(baselines, change, script = TOTAL) {
  const project = await projectWith({ baselines, script, change });
  return (candidate, { again = change, ...options } = {}) =>
    project.run({
      candidates: ["sim/small"],
      confirm: false,
      answers: (prompt, call) => (call.model === "sim/small" ? candidate : again)(prompt, call),
      ...options,
    });
}

/** Rules on a run's differences, or on those of the candidates alone, and gives them. */
function review({ suite }, holds = isRight, { controls: withControls = true } = {}) {
  const sides = verdictsOf(suite).flatMap(({ finding, controls }) => [finding, ...(withControls ? controls : [])]);
  const ids = new Set(sides.flatMap(({ results }) => results.flatMap((one) => one.review?.difference ?? [])));
  const write = rulingWriter(RULINGS_FOLDER);
  return [...ids].map((id) => {
    const difference = readDifference(".", id);
    const shown = blind(difference);
    const [a, b] = [holds(shown.a, shown.prompt), holds(shown.b, shown.prompt)];
    write(rulingFor(difference, a ? (b ? "both" : "a") : b ? "b" : "neither"));
    return shown;
  });
}

describe("rulings", () => {
  test.each([true, false])("a candidate comes out ahead of a wrong recording (control: %s)", async (control) => {
    const run = await totals(40, oneInFive);
    const first = await run(faultless, { control, gate: "regressions" });
    expect([first.finding.cause, first.problems.length]).toEqual([{ kind: "to-review", looksWorse: true }, 1]);
    const shown = review(first);
    expect(new Set(shown.map(({ a }) => a.total === -1))).toEqual(new Set([true, false]));
    const { finding, calls } = await run(faultless, { control });
    expect(finding).toMatchObject({ verdict: "comparable", better: true });
    expect(calls.filter(({ model, prompt }) => model === "sim/big" && numberIn(prompt) % 5 > 0)).toHaveLength(0);
  });

  test("a candidate whose differences are ruled wrong is rejected, and equal answers are one difference", async () => {
    const run = await totals(40, faultless);
    const options = { candidates: ["sim/small", "sim/sloppy"], trials: 2 };
    const answers = (prompt, { model }) => (model === "sim/big" ? faultless : oneInFive)(prompt);
    expect(review(await run(undefined, { ...options, answers }))).toHaveLength(8);
    expect((await run(undefined, { ...options, answers })).finding.verdict).toBe("not-comparable");
  });

  test("one that differs on most inputs is rejected at once, and one that runs out of money stays red", async () => {
    const run = await totals(120, faultless);
    const hopeless = await run(() => ({ total: 0 }), { mode: "off" });
    expect([hopeless.finding.verdict, hopeless.finding.inputs]).toEqual(["not-comparable", 8]);
    const { finding, problems } = await run(oneInFive, { gate: "regressions", budget: { usd: 0.2 } });
    expect(finding.inputs).toBeLessThan(90);
    expect([finding.verdict, problems.length]).toEqual(["inconclusive", 1]);
  });

  test("the control's unruled differences do not excuse what is left once the candidate's are cleared", async () => {
    const run = await totals(60, faultless);
    // A half more is fine too, and both models say that at times. The candidate is also wrong on a sixth of the inputs.
    const varying = (rest) => (prompt) => ({
      total: numberIn(prompt) + (rest.includes(numberIn(prompt) % 6) ? 0.5 : 0),
    });
    const candidate = (prompt) => (numberIn(prompt) % 6 ? varying([1])(prompt) : { total: -1 });
    const options = { again: varying([1, 2]), trials: 1, earlyStop: false };
    const isFine = (answer, prompt) => Math.floor(answer.total) === numberIn(prompt);
    review(await run(candidate, { ...options, fields: { step: { total: field.exact() } } }), isFine, {
      controls: false,
    });
    const { finding } = await run(candidate, { ...options, fields: { step: { total: field.exact() } } });
    expect(finding.gap.estimate).toBeCloseTo(1 / 6);
  });

  test("an outcome that was recorded in error is not owed, and one that was rightly recorded still is", async () => {
    const script = oneStep(shape({ ok: { type: "boolean" } }));
    const recorded = (prompt) => ({ ok: numberIn(prompt) > 8 });
    const rejecting = (least) => (prompt) => ({ ok: numberIn(prompt) < least || numberIn(prompt) > 8 });
    const run = await totals(100, recorded, script);
    const verdictOf = async (candidate) => {
      const holds = ({ ok }, prompt) => ok === rejecting(7)(prompt).ok;
      for (let sitting = 0; sitting < 2; sitting++) review(await run(candidate, { mode: "off" }), holds);
      return (await run(candidate, { mode: "off" })).finding;
    };
    expect(await verdictOf(rejecting(9))).toMatchObject({ verdict: "not-comparable", cause: { kind: "rare-outcome" } });
    expect((await verdictOf(rejecting(7))).verdict).toBe("comparable");
  });

  test("they overrule the judge both ways, buy no judgement, and the report says how often it agreed", async () => {
    const { run } = await projectWith({ baselines: 4 });
    const options = {
      candidates: ["sim/wordy", "sim/sloppy"],
      steps: ["reply"],
      judge: "sim/judge",
      trials: 1,
      confirm: false,
    };
    review(
      await run(options),
      (answer, prompt) => (numberIn(prompt) === 1) === answer.startsWith("Go") || answer.startsWith("Thanks"),
    );
    const outcomes = ({ suite }) =>
      suite.steps[0].candidates.map(({ results }) => results.find((one) => one.case.startsWith("ticket-1#")).outcome);
    const second = await run(options);
    expect([outcomes(second), second.suite.judges[0].person]).toEqual([["fail", "pass"], { ruled: 8, agreed: 6 }]);
    const afresh = await run({ ...options, mode: "off", control: false });
    expect([outcomes(afresh), afresh.bought["sim/judge"]]).toEqual([["fail", "pass"], undefined]);
  });

  test("a conversation is ruled whole, and shown without the recorded model's turns", async () => {
    const { run } = await agentProject({ count: 40 });
    const plan = (n) => (n % 5 ? usual(n) : usual(n).with(2, [refund(n, { amount: n * 30 })]));
    const [shown] = review(await run(plan), () => true);
    expect(shown.conversation.map(({ role }) => role)).toEqual(["system", "tools", "user", "tool", "tool", "tool"]);
    expect(shown.prompt).not.toContain("assistant:");
    expect((await run(plan)).finding.verdict).toBe("comparable");
  });

  test("a swap that is written into the script awaits the same rulings, which excuse no fault of the script's", async () => {
    const run = await totals(40, oneInFive);
    const swapped = TOTAL.replace('label: "step"', 'label: "step", model: "sim/small"');
    const runScript = (text) => {
      writeFileSync("w.js", text);
      return run(faultless, { candidates: undefined, script: "w.js" });
    };
    const first = await runScript(swapped);
    expect([first.suite.workflow.cause?.kind, first.problems.length]).toEqual(["to-review", 1]);
    review(await run(faultless));
    const second = await runScript(swapped);
    expect([second.suite.workflow.verdict, review(second)]).toEqual(["comparable", []]);
    const wrapped = await runScript(swapped.replace(/return (.*);$/, "return { total: await $1 };"));
    expect(wrapped.suite.workflow.verdict).toBe("not-comparable");
  });

  test("a whole workflow's result is ruled by itself where it is more than a step's answer", async () => {
    const script = TOTAL.replace(/return (.*);$/, "return { twice: 2 * (await $1).total };");
    const run = await totals(40, oneInFive, script);
    const options = { candidates: undefined, plan: "sim/small" };
    const shown = review(await run(faultless, options), ({ twice }) => twice > 0);
    expect(new Set(shown.map(({ step }) => step))).toEqual(new Set(["$result"]));
    expect((await run(faultless, options)).suite.workflow).toMatchObject({ verdict: "comparable", better: true });
  });
});

describe("the files of rulings", () => {
  const frozen = new URL("../frozen/rulings", import.meta.url);

  test("format 1 holds for renamed baselines, with a BOM and CRLF too, and a damaged line is named", async () => {
    const run = await totals(5, oneInFive);
    cpSync(frozen, RULINGS_FOLDER, { recursive: true });
    renameSync("fixtures/triage/ticket-5.json", "fixtures/triage/other.json");
    const file = `${RULINGS_FOLDER}/${readdirSync(RULINGS_FOLDER)[0]}`;
    const text = `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`;
    writeFileSync(file, text);
    expect((await run(faultless)).finding.rulings).toEqual({ inputs: 1, candidateWrong: 0, recordedWrong: 1 });
    writeFileSync(file, `${text}<<<<<<< HEAD\n`);
    await expect(run(faultless)).rejects.toThrow(/\.jsonl: line 2 is not a ruling/);
  });

  test("a secret in an answer reaches neither the difference nor the ruling", async () => {
    const secret = `sk-ant-api03-${"aB3x".repeat(12)}`;
    const run = await totals(5, () => ({ key: "none" }), oneStep(shape({ key: { type: "string" } })));
    const shown = review(await run(() => ({ key: secret })), () => true);
    expect([shown.length, JSON.stringify(shown).includes(secret)]).toEqual([5, false]);
    expect((await run(() => ({ key: secret }))).finding.trials.fail).toBe(0);
  });
});

describe("expected", () => {
  const expected = { step: ({ args }) => ({ total: args.n }) };

  test("gives each side's accuracy, and says that a candidate is better", async () => {
    const { finding, bought } = await (await totals(40, oneInFive))(faultless, { expected, earlyStop: false });
    expect(finding).toMatchObject({ verdict: "comparable", better: true, accuracy: { candidate: 1, recorded: 0.8 } });
    expect([finding.why[0], bought["sim/big"]]).toEqual([expect.stringMatching(/better.*100%.*80%/), 12]);
  });

  test("a mistake that both sides share is no gap, and one of the candidate's own needs no review", async () => {
    const run = await totals(40, oneInFive);
    const same = (await run(oneInFive, { expected, mode: "off", control: false })).finding;
    expect([same.verdict, same.gap.estimate, same.better]).toEqual(["comparable", 0, undefined]);
    const worse = (prompt) => (numberIn(prompt) % 5 === 1 ? { total: 0 } : oneInFive(prompt));
    expect((await run(worse, { expected, mode: "off" })).finding.verdict).toBe("not-comparable");
  });

  test("does not hide stale baselines", async () => {
    const run = await totals(60, faultless);
    const drifted = wrongEvery(2);
    const { finding } = await run(drifted, { expected, again: drifted });
    expect(finding.cause?.kind).toBe("stale-baselines");
  });

  test("an unknown step is refused, and a throw is an error that names the option", async () => {
    const run = await totals(5, faultless);
    await expect(run(faultless, { expected: { other: () => 1 } })).rejects.toThrow(/expected: no baseline has a step/);
    const { problems } = await run(faultless, { expected: { step: ({ args }) => args.labels.total } });
    expect(problems[0]).toMatch(/expected\.step failed/);
  });

  test.each([
    [{ a: { b: 1 } }, { a: { b: 2, c: 3 }, d: 4 }, { a: { b: 1, c: 3 }, d: 4 }],
    [
      [{ a: 1 }, { a: 2 }],
      [
        { a: 2, b: 5 },
        { a: 1, b: 6 },
      ],
      [
        { a: 1, b: 6 },
        { a: 2, b: 5 },
      ],
    ],
    [{ a: [1] }, { a: [1, 2] }, { a: [1] }],
    [{ a: null }, "text", { a: null }],
  ])("the known answer %j takes only its other fields from %j", (known, answer, reference) => {
    expect(filledIn(known, answer)).toEqual(reference);
  });
});
