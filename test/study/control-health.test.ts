import { expect, test } from "vitest";
import { WorkflowError } from "../../src/data/errors.js";
import { generator } from "../random.js";
import { baselineFiles, numberIn, oneStep, projectWith, shape } from "./project.js";

const script = oneStep(shape({ id: { type: "string" } }));
const SMALL = { candidates: ["sim/small"], mode: "off", budget: { usd: 99 } };
const right = (prompt) => ({ id: `id-${numberIn(prompt)}` });

/** Gives one of `kinds` wrong ids with the chance `noise`. */
const noisy =
  (noise, random, kinds = 1000) =>
  (prompt) =>
    random() < noise ? { id: `other-${Math.floor(random() * kinds)}` } : right(prompt);

test("a control that is cut off, as no recorded call was, excuses nothing, and a good candidate does not need it", async () => {
  const project = await projectWith({ baselines: 100, script, change: right });
  const random = generator(1);
  const run = (wrong) =>
    project.run({
      ...SMALL,
      answers(prompt, { model }) {
        if (model === "sim/small") return noisy(wrong, random)(prompt);
        if (random() < 0.5) throw new WorkflowError("The answer was cut off.", "AGENT_TRUNCATED");
        return right(prompt);
      },
    });
  const { finding } = await run(0.4);
  expect(finding).toMatchObject({
    verdict: "inconclusive",
    cause: { kind: "control-breaks", code: "AGENT_TRUNCATED" },
  });
  expect(finding.why[0]).toContain("as no recorded call did");
  expect((await run(0)).suite.advice).toMatch(/^Move/);
});

test("a control that is far less steady than the recordings were is not asked as production does", async () => {
  const project = await projectWith({ baselines: 200, script, change: right });
  const { finding } = await project.run({ ...SMALL, answers: noisy(0.4, generator(2)) });
  expect(finding).toMatchObject({ verdict: "inconclusive", cause: { kind: "control-differs" } });
});

test("a control that is as noisy as the recordings excuses an equally noisy candidate", async () => {
  const answers = noisy(0.1, generator(3), 2);
  const project = await projectWith({ baselines: 250, script, change: answers });
  expect((await project.run({ ...SMALL, confirm: false })).finding.verdict).toBe("comparable");
});

test.each([
  ["a step", {}],
  ["a whole workflow", { candidates: undefined, plan: { step: "sim/small" } }],
])("%s that hardly ever repeats itself is noisy, and not stale", async (_, options) => {
  const project = await projectWith({ baselines: 40, script, change: noisy(0.6, generator(4)) });
  const { finding, suite } = await project.run({ ...SMALL, ...options });
  expect(finding ?? suite.workflow).toMatchObject({ verdict: "inconclusive", cause: { kind: "noisy" } });
});

test("a judge of the user's that fails both sides on most inputs proves nothing, and one that fails a few does no harm", async () => {
  const project = await projectWith({ baselines: 40, script, change: right });
  const run = (passes) => {
    const assess = ({ output }) => ({ score: Number(passes(numberIn(output.id))), metadata: { note: "Seen." } });
    return project.run({ ...SMALL, judges: [{ name: "mine", assess }] });
  };
  const { finding } = await run(() => false);
  expect(finding).toMatchObject({ verdict: "inconclusive", cause: { kind: "control-rejected" } });
  expect(finding.why[0]).toContain("fail the recorded model too");
  expect((await run((n) => n % 4 > 0)).suite.advice).toMatch(/^Move/);
});

test("a control may be cut off as often as recorded calls were, and no more", async () => {
  const caught = `${script.replace("return agent", "try { return await agent")} } catch { return null; }`;
  const cutIf = (isCut) => (prompt) => {
    if (isCut(numberIn(prompt))) throw new WorkflowError("The answer was cut off.", "AGENT_TRUNCATED");
    return right(prompt);
  };
  const rarely = await projectWith({ baselines: 60, script: caught, change: cutIf((n) => n === 7) });
  const wrong = (prompt) => (numberIn(prompt) % 5 < 2 ? { id: "other" } : right(prompt));
  const answers = (prompt, { model }) => (model === "sim/small" ? wrong : cutIf((n) => n % 2 === 0))(prompt);
  expect((await rarely.run({ ...SMALL, answers })).finding.cause).toMatchObject({ kind: "control-breaks" });

  const often = await projectWith({ baselines: 60, script: caught, change: cutIf((n) => n % 6 === 0) });
  const { finding } = await often.run({ ...SMALL, confirm: false, answers: cutIf((n) => n % 6 === 1) });
  expect(finding.verdict).toBe("comparable");
});

test("answers that an earlier model lends do not vouch for going back to it", async () => {
  const earlier = (prompt) => (numberIn(prompt) % 4 === 0 ? { id: "other" } : right(prompt));
  const run = async (answer) => {
    const old = script.replace("sim/big", "sim/small");
    const project = await projectWith({ baselines: 100, script: old, change: answer });
    const todays = await baselineFiles({ baselines: 7, script, change: right });
    project.write({ ...todays, "w.js": script });
    const answers = (prompt, { model }) => (model === "sim/small" ? answer : right)(prompt);
    return project.run({ ...SMALL, script: "w.js", answers });
  };
  expect((await run(earlier)).finding).toMatchObject({ verdict: "inconclusive", cause: { kind: "stale-baselines" } });
  expect((await run(right)).suite.advice).toMatch(/^Move/);
});
