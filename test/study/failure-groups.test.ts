import { expect, test } from "vitest";
import { postedReport } from "../../src/report/posted.js";
import { generator } from "../random.js";
import { baselineFiles, META, numberIn, projectWith, shape } from "./project.js";

const schema = JSON.stringify(shape({ id: { type: "string" }, urgent: { type: "boolean" } }));
const script = `${META} return agent("Input " + args.n + " word".repeat(args.n % 2 ? 400 : 20), { label: "step", schema: ${schema} });`;
const change = (prompt) => ({ id: `id-${numberIn(prompt)}`, urgent: numberIn(prompt) % 3 === 0 });
const customerOf = (n) => (n % 33 === 0 ? "Meier" : ["Ames", "Brook", "Cole"][n % 3]);

/** 200 runs, each with a customer in its arguments. The small model gives a wrong id where `wrong` says. */
async function tried(wrong, options) {
  const project = await projectWith({ baselines: 0 });
  const files = Object.entries(await baselineFiles({ baselines: 200, script, change })).map(([name, text]) => {
    const baseline = JSON.parse(text);
    return [name, JSON.stringify({ ...baseline, args: { ...baseline.args, customer: customerOf(baseline.args.n) } })];
  });
  project.write(Object.fromEntries(files));
  const answers = (prompt, { model }) => ({
    ...change(prompt),
    ...(model === "sim/small" && wrong(numberIn(prompt)) && { id: "none" }),
  });
  return project.run({ candidates: ["sim/small"], confirm: false, mode: "off", answers, ...options });
}

test("a candidate that is equal on short requests is said to fail on long ones", async () => {
  const { finding, suite } = await tried((n) => n % 2 === 1);
  expect(finding.failureGroups).toMatchObject([{ by: "longer", outside: { failed: 0 } }]);
  expect(finding.why[0]).toMatch(/^id: /);
  expect(finding.why[1]).toMatch(/^it fails (\d+) of \1 requests of 2,0\d\d characters or more, and 0 of the other/);
  expect(suite.advice).toMatch(/^Keep.*failed all \d+ requests of 2,0\d\d characters or more/);
});

test("a small group on which it always fails is named beside a positive verdict, and its value is not posted", async () => {
  const { finding, suite } = await tried((n) => customerOf(n) === "Meier");
  expect(finding.verdict).toBe("comparable");
  expect(suite.advice).toMatch(/^Comparable step by step.*failed all \d inputs with customer: "Meier"/);
  const posted = postedReport({ format: 2, complete: true, problems: [], suites: [suite], agentSuites: [] });
  expect(posted.suites[0].advice).toContain("inputs with customer: …");
  expect(JSON.stringify(posted)).not.toContain("Meier");
});

test("failures that follow a recorded boolean are said to", async () => {
  const { finding } = await tried((n) => n % 3 === 0 && n % 4 > 0, { earlyStop: false, trials: 1 });
  expect(finding.failureGroups[0].inside).toEqual({ failed: 50, inputs: 66 });
  expect(finding.explanation.join()).toContain("50 of 66 inputs whose recorded answer has urgent: true");
});

test.each([1, 2, 3])("failures that fall at random have no group: seed %i", async (seed) => {
  const random = generator(seed);
  const wrong = Array.from({ length: 201 }, () => random() < 0.3);
  expect((await tried((n) => wrong[n], { earlyStop: false, trials: 1 })).finding.failureGroups).toBeUndefined();
});
