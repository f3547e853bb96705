import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cascadeRunner } from "../../src/cascade.js";
import { isPositive } from "../../src/verdict/decision.js";
import { runCommand } from "../cli/run-command.js";
import { PRICES, simulated } from "../simulated.js";
import { META, numberIn, projectWith, shape } from "./project.js";

const schema = shape({ kind: { enum: ["bug", "billing"] } });
/** Every fourth ticket is long. */
const SCRIPT = `${META} return agent("Ticket " + args.n + " and so on".repeat(args.n % 4 ? 0 : 50), { label: "classify", schema: ${JSON.stringify(schema)} });`;
const [right, wrong] = [1, 0].map((odd) => (n) => ({ kind: n % 2 === odd ? "bug" : "billing" }));
const PRICED = { ...PRICES, "sim/other": { input: 1.5, output: 1.5 } };

/** Makes the simulated models, from what each cheap one says of a ticket's number. */
const models = (cheap) => (prompt, options) => cheap[options.model.slice(4)]?.(numberIn(prompt), options);
/** Wrong on every fifth ticket, and knows it. */
const honest = (n, { logprobs, onLogprobs }) => {
  if (logprobs) onLogprobs([{ token: "b", logprob: n % 5 ? -0.01 : -1 }]);
  return n % 5 ? right(n) : wrong(n);
};

async function survey(cheap, options = {}, project = undefined) {
  const { run } = project ?? (await projectWith({ baselines: 60, script: SCRIPT }));
  const candidates = Object.keys(cheap).map((name) => `sim/${name}`);
  const found = await run({ candidates, cascades: true, prices: PRICED, answers: models(cheap), ...options });
  return { ...found, policy: found.suite.plan?.swaps[0].policy };
}

const ticket = (n) => `Ticket ${n}${" and so on".repeat(n % 4 ? 0 : 50)}`;

test.for([
  [{ rule: "confident", atLeast: -0.01 }, { small: honest }, "when the first is under 99% sure: on 20%"],
  [
    { rule: "small", atMost: 9 },
    { small: (n) => (n % 4 ? right(n) : wrong(n)) },
    "when the request has over 9 characters: on 25%",
  ],
  [
    { rule: "outcome", field: "kind", values: ["billing"] },
    { small: (n) => (n % 6 ? right(n) : wrong(n)) },
    'unless kind is "billing": on 67%',
  ],
  [
    { rule: "agreed", second: { model: "sim/other" } },
    { small: (n) => (n % 5 === 1 ? wrong(n) : right(n)), other: (n) => (n % 5 === 2 ? wrong(n) : right(n)) },
    "when sim/other gives another answer: on 40%",
  ],
])("a swap that fails is saved by %o, which then costs what the report says", async ([keep, cheap, words]) => {
  const { suite, finding, policy, problems } = await survey(cheap);
  expect([isPositive(finding.verdict), problems, policy.keep]).toEqual([false, [], keep]);
  expect(suite.advice).toMatch(/^Move classify to a cascade from sim\/small/);
  expect(suite.advice).toContain(`sim/small answers first, and sim/big takes over ${words} of inputs.`);

  const inner = simulated({ change: models(cheap) });
  const runner = cascadeRunner(JSON.parse(JSON.stringify(policy)), inner);
  for (let n = 1; n <= 60; n++)
    expect(await runner.run(ticket(n), { label: "classify", model: "sim/big", schema })).toEqual(right(n));
  const paid = inner.calls.reduce((sum, { model }) => sum + PRICED[model].input / 1000, 0) / 60;
  expect(suite.plan.cost.candidate).toBeCloseTo(paid, 6);
  expect(suite.workflow.cost.baseline + suite.workflow.cost.low).toBeLessThan(paid);
  expect(suite.workflow.cost.baseline + suite.workflow.cost.high).toBeGreaterThan(paid);
});

test("log-probabilities come with the first purchase, a second run buys nothing, and apply writes the policy", async () => {
  const project = await projectWith({ baselines: 60, script: SCRIPT });
  const first = await survey({ small: honest }, {}, project);
  const again = await survey({ small: honest }, { mode: "strict" }, project);
  expect(first.calls.filter(({ model, logprobs }) => model === "sim/small" && !logprobs)).toEqual([]);
  expect([again.calls, again.suite.advice]).toEqual([[], first.suite.advice]);

  const report = { format: 2, complete: true, problems: [], suites: [first.suite], agentSuites: [] };
  project.write({ "w.js": SCRIPT, ".agentprism-evals/report.json": JSON.stringify(report) });
  expect((await runCommand(project.root, ["apply", "w.js", "--diff"])).stdout).toContain('"atLeast": -0.01');
  expect(existsSync("classify.cascade.json")).toBe(false);
  expect((await runCommand(project.root, ["apply", "w.js"])).stdout).toContain("cascadeRunner(policy");
  expect([JSON.parse(readFileSync("classify.cascade.json", "utf8")), readFileSync("w.js", "utf8")]).toEqual([
    first.policy,
    SCRIPT,
  ]);
  expect((await runCommand(project.root, ["apply"])).stdout).toContain("cascadeRunner(policy");
});

test.for([
  ["gives log-probabilities", honest, "confident"],
  ["gives none", (n) => (n % 4 ? right(n) : wrong(n)), "small"],
])(
  "with the option off it is suggested, and once on, a model that %s is asked again only if that helps",
  async ([, small, rule]) => {
    const project = await projectWith({ baselines: 60, script: SCRIPT });
    const off = await survey({ small }, { cascades: false }, project);
    expect(off.suite.notes.join()).toContain("cascades: true would ask sim/small first");
    const on = await survey({ small }, { confirm: false }, project);
    const stored = new Set(off.calls.map(({ prompt }) => prompt));
    const again = on.calls.filter(({ model, prompt }) => model === "sim/small" && stored.has(prompt));
    expect([on.policy.keep.rule, on.finding.trials]).toEqual([rule, off.finding.trials]);
    if (rule === "small") expect(again.length).toBeLessThan(12);
  },
);

test("a plain swap that holds is not made a cascade, and nothing more is bought", async () => {
  const { suite, policy, bought } = await survey({ small: right }, { confirm: false });
  expect([suite.plan.swaps[0].model, policy, bought]).toEqual(["sim/small", undefined, { "sim/small": 40 }]);
});

test("a model that always says the same is not hidden behind the recorded model's answers", async () => {
  const isRare = (n) => [3, 5, 8, 16, 24, 32].includes(n);
  const change = (prompt, { model }) => ({ kind: model === "sim/big" && isRare(numberIn(prompt)) ? "bug" : "billing" });
  const project = await projectWith({ baselines: 60, script: SCRIPT, change });
  const { suite } = await survey({ small: right }, { answers: change, margin: 0.2 }, project);
  expect([suite.plan?.swaps[0].policy?.keep]).toEqual([undefined]);
});

test("a model that is sure of its mistakes gets no cascade, and too few inputs are named", async () => {
  const sure = (n, { onLogprobs }) => onLogprobs([{ token: "b", logprob: -0.01 }]) && (n % 3 ? right(n) : wrong(n));
  const many = await survey({ small: sure });
  expect([many.suite.plan, many.suite.notes.join()]).toEqual([
    undefined,
    expect.stringContaining("none was shown to hold"),
  ]);
  expect(many.problems).toEqual([expect.stringContaining("classify on sim/small is not comparable")]);
  const few = await survey({ small: honest }, { casesPerStep: 30 });
  expect([few.policy, few.suite.notes.join()]).toEqual([undefined, expect.stringContaining("raise casesPerStep")]);
});

test("with known answers, a cascade keeps an answer that differs from a wrong recording", async () => {
  const small = (n, options) => (honest(n, options) && n % 5 ? right(n) : wrong(n));
  const change = (prompt, options) => {
    const n = numberIn(prompt);
    return options.model === "sim/small" ? small(n, options) : n % 10 === 1 ? wrong(n) : right(n);
  };
  const project = await projectWith({ baselines: 60, script: SCRIPT, change });
  const without = await survey({ small }, { answers: change, confirm: false }, project);
  const expected = { classify: ({ args }) => right(args.n) };
  const known = await survey({ small }, { answers: change, expected, margin: 0.09 }, project);
  expect([without.policy?.keep.rule === "confident", known.policy.keep.rule]).toEqual([false, "confident"]);
  expect(known.suite.advice).toMatch(/^Move .* differs from the recorded one on 10%, for a gap of −10%/);
});

test("a cascade whose few mistakes spoil a third of the runs is not advised, and a dry run buys nothing", async () => {
  const script = `${META} return parallel([0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((at) => () => agent("Ticket " + (args.n * 10 + at), { label: "classify", schema: ${JSON.stringify(schema)} })));`;
  const project = await projectWith({ baselines: 20, script });
  const small = (n, options) => (n % 30 === 1 ? honest(n, options) && wrong(n) : honest(n, options));
  const dry = await survey({ small }, { dryRun: true }, project);
  expect([dry.calls.length, dry.suite.estimate.calls >= 200]).toEqual([0, true]);
  const { suite } = await survey({ small }, {}, project);
  expect([suite.steps[0].candidates.at(-1).verdict, suite.advice]).toEqual([
    "comparable",
    expect.stringMatching(/^Keep/),
  ]);
});

test.for([
  ["", "classify"],
  [
    'await agent("Extract " + args.n, { label: "extract", schema: { type: "object" } });',
    "extract to sim/small, and classify",
  ],
])("a plain swap that holds at its step and spoils whole runs gives way to a cascade %#", async ([before, moved]) => {
  const calls = `[0, 1, 2, 3, 4].map((at) => () => agent("Ticket " + (args.n * 5 + at), { label: "classify", schema: ${JSON.stringify(schema)} }))`;
  const project = await projectWith({ baselines: 40, script: `${META} ${before} return parallel(${calls});` });
  const small = (n, { label, onLogprobs }) => {
    if (label === "extract") return undefined;
    onLogprobs([{ token: "b", logprob: n % 12 ? -0.01 : -1 }]);
    return n % 12 ? right(n) : wrong(n);
  };
  const { suite, finding, problems } = await survey({ small }, { margin: 0.2 }, project);
  expect([finding.verdict, suite.attempts[0].swaps.classify, problems]).toEqual(["comparable", "sim/small", []]);
  expect(suite.advice).toContain(`Move ${moved} to a cascade from sim/small.`);
  const again = await survey({ small }, { margin: 0.2, mode: "strict" }, project);
  expect([again.calls, again.suite.advice]).toEqual([[], suite.advice]);
});

test("a recorded model that repeats its known mistakes is neither noisy nor stale", async () => {
  const { run } = await projectWith({ baselines: 40, script: SCRIPT });
  const expected = { classify: ({ args: { n } }) => (n % 3 ? wrong(n) : right(n)) };
  const { suite } = await run({ candidates: ["sim/small"], expected });
  expect([suite.workflow.verdict, suite.workflow.restsOn]).toEqual(["comparable", "reruns"]);
});
