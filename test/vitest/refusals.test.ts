import { expect, test } from "vitest";
import { evalFile, triageProject } from "./triage-project.js";

const SMALL = 'candidates: ["sim/small"]';

test("a plan that cannot be meant, reached or paid for is refused by name before any call", async () => {
  const refusals = {
    option: ['candidate: ["sim/small"]', /Unrecognized key: "candidate"/],
    nothing: ["candidates: []", /nothing to try/],
    glob: [`${SMALL}, baselines: "fixtures/none/*.json"`, /No file matches "fixtures\/none/],
    step: [`${SMALL}, steps: ["clasify"]`, /no baseline has a step "clasify". The steps are: classify, extract, reply/],
    path: [`${SMALL}, fields: { extract: { amuont: field.ignore() } }`, /fields\.extract: .*amuont/],
    family: [`${SMALL}, judge: "sim/big"`, /No judge is outside the family of sim\/small/],
    prefix: [
      'candidates: ["sim/small", "smi/small"], runner: evals.modelRouter({ sim: simulated({ log }) })',
      /Nothing was bought.*"smi\/small"/,
    ],
    key: ['candidates: ["anthropic/claude-haiku-4-5"], runner: undefined', /Nothing was bought.*ANTHROPIC_API_KEY/],
    budget: [`${SMALL}, budget: { usd: 0.5 }`, /estimate is \$0\.99.*budget: \{ usd: 1 \} or trials: 2/],
    count: [
      `${SMALL}, prices: {}, budget: { calls: 50 }`,
      /180 calls of unknown price.*budget: \{ calls: 180 \} or trials: 1/,
    ],
  };
  const project = await triageProject();
  for (const [name, [options]] of Object.entries(refusals))
    project.write({ [`evals/${name}.eval.ts`]: evalFile(options, name) });
  const { code, calls, report } = await project.vitest();
  expect([code, calls, report.complete]).toEqual([1, [], false]);
  for (const [, message] of Object.values(refusals))
    expect(report.problems).toContainEqual(expect.stringMatching(message));
  expect(report.problems).toHaveLength(Object.keys(refusals).length);
});

test("the budget holds when calls cost far more than their estimate", async () => {
  const dear =
    "runner: simulated({ log, delayMs: 5, change: (_, { onUsage }) => void onUsage({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0, total: 2, cost: 0.3 }) })";
  const { code, suite, report } = await (await triageProject(`${SMALL}, budget: { usd: 2 }, ${dear}`)).vitest();
  expect([code, suite.spend.calls]).toEqual([1, 6]);
  expect(report.problems.join()).toContain("The budget of $2 is used up");
});

test("a refused key stops its provider, with one message", async () => {
  const refused =
    'runner: simulated({ log, change() { throw new WorkflowError("The key was refused.", "AUTH_REQUIRED"); } })';
  const { code, calls, output } = await (await triageProject(`${SMALL}, gate: false, ${refused}`)).vitest();
  expect([code, output.match(/^ FAIL /gm).length]).toEqual([1, 1]);
  expect(calls.length).toBeLessThanOrEqual(8);
});

test("a step that used tools is not sent to a runner without them", async () => {
  const change = (_prompt, { label, onHistory }) =>
    void onHistory(label === "extract" ? [{ role: "tool", kind: "toolCall", text: "a", toolName: "Read" }] : []);
  const { suite, calls } = await (await triageProject(`${SMALL}, confirm: false`, { change })).vitest();
  expect(suite.steps[1].candidates[0]).toMatchObject({
    verdict: "inconclusive",
    explanation: [expect.stringMatching(/used tools \(Read\).*coding agent/)],
  });
  expect(calls.filter(({ label }) => label === "extract")).toEqual([]);
});

test.each([
  [
    "an eval file that throws on import",
    { "evals/broken.eval.ts": 'throw new Error("broken on purpose");' },
    [],
    /broken on purpose/,
  ],
  ["a filter that skips every trial", {}, ["-t", "no such test"], /Nothing was measured/],
  ["a filter that skips some trials", {}, ["-t", "trial 1|verdict"], /trials are missing/],
  ["a filter that runs only the verdicts", {}, ["-t", "verdict"], /trials are missing/],
  [
    "a timed-out trial",
    {
      "evals/triage.eval.ts": evalFile(
        `${SMALL}, gate: false, trials: 1, steps: ["reply"], runner: { tools: false, run: () => new Promise(() => {}) }`,
      ),
    },
    ["--testTimeout=200"],
    /timed out/,
  ],
  [
    "a provider's error in a survey",
    {
      "evals/triage.eval.ts": evalFile(
        `${SMALL}, gate: false, runner: simulated({ change() { throw new Error("503"); } })`,
      ),
    },
    [],
    /90 trials ended in an error: 503/,
  ],
])("%s is not green", async (_name, files, args, message) => {
  const project = await triageProject(`${SMALL}, gate: false`);
  project.write(files);
  const { code, report } = await project.vitest(["run", "evals/", ...args]);
  expect([code, report.problems.join("\n")]).toEqual([1, expect.stringMatching(message)]);
});

test("a plain vitest run runs only the unit tests, and spends nothing", async () => {
  const project = await triageProject(SMALL);
  project.write({
    "src/sum.test.ts": 'import { expect, test } from "vitest"; test("sum", () => expect(1 + 1).toBe(2));',
  });
  expect(await project.vitest(["run"])).toMatchObject({
    code: 0,
    calls: [],
    report: undefined,
    output: expect.stringContaining("1 passed (1)"),
  });
});
