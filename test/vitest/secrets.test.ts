import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { git } from "../folders.js";
import { evalFile, HEAD, sandbox, triageProject } from "./triage-project.js";

const SECRET = 'correct-horse-"battery"-staple';
const META = 'export const meta = { name: "w", description: "d", model: "sim/big" };';
/** Built from parts, since a failed test's output quotes its source. */
const DECLARED = `${HEAD} const secret = ${JSON.stringify(SECRET.split("-"))}.join("-");`;

/** Runs the evals, and expects a mark of redaction, and not even the start of the secret, in all that they wrote. */
async function expectRedacted(project, env) {
  const ended = await project.vitest(
    ["run", "evals/", "--reporter=json", "--outputFile=.agentprism-evals/v.json"],
    env,
  );
  const files = globSync(["fixtures/**", ".agentprism-evals/*"], { cwd: project.root });
  const written = [["output", ended.output], ...files.map((file) => [file, project.read(file)])];
  const holding = (piece) => written.filter(([, text]) => text.includes(piece)).map(([name]) => name);
  expect(holding("correct-h")).toEqual([]);
  expect(holding("[redacted:")).not.toEqual([]);
  return ended;
}

const projectOf = (source, files) => sandbox.project({ "evals/a.eval.ts": `${DECLARED}\n${source}`, ...files });

test("a variable's secret in an answer reaches no file", async () => {
  const project = await triageProject();
  const runner = 'simulated({ change: () => "It is " + process.env.MY_API_KEY })';
  project.write({ "evals/a.eval.ts": evalFile(`candidates: ["sim/small"], steps: ["reply"], runner: ${runner}`) });
  await expectRedacted(project, { MY_API_KEY: SECRET });
  const everything = globSync("**", { cwd: project.root, dot: true }).map(project.read).join();
  expect([everything.includes("correct-h"), everything.includes("It is [redacted:")]).toEqual([false, true]);
});

test.each(["args.apiToken", "JSON.stringify(args)"])(
  "a credential that a prompt quotes as %s reaches no file",
  async (quote) => {
    const project = projectOf(`const args = { apiToken: secret };
const script = '${META} return agent("Use " + ${quote}, { label: "reply" })';
const baseline = await evals.recordBaseline(script, { runner: simulated(), args });
const harness = evals.substitutionHarness({ runner: simulated() });
describeEval("in memory", { harness, judges: [evals.comparable()] }, (it) => {
  for (const mode of ["isolation", "propagation"]) it(mode, ({ run }) => run({ baseline, target: "reply", model: "sim/small", mode }));
});
describeEval("live", { harness: evals.workflowHarness({ script, runner: simulated() }) }, (it) => {
  it("runs", ({ run }) => run({ args }));
});`);
    expect((await expectRedacted(project)).code).toBe(0);
  },
);

test("a credential of a call's server reaches no file", async () => {
  const servers = '[{ name: "db", command: "db", args: [], env: [{ name: "DB_PASSWORD", value: args.login }] }]';
  const project = projectOf(`const script = '${META} return agent("Go", { mcpServers: ${servers} })';
const runner = simulated({ tools: true, change: () => "It is " + secret });
describeEval("live", { harness: evals.workflowHarness({ script, runner }) }, (it) => {
  it("runs", ({ run }) => run({ args: { login: secret } }));
});`);
  expect((await expectRedacted(project)).code).toBe(0);
});

test("a credential in a changed file is not stored, and the stored change still applies", async () => {
  const source = (last) => `import * as fs from "node:fs";
const script = '${META} await agent("Edit"); return agent("${last}")';
const runner = simulated({ log, tools: true, change(prompt, { cwd }) {
  if (prompt === "Edit") fs.appendFileSync(cwd + "/settings", "debug=1\\n");
  return String(fs.readFileSync(cwd + "/settings", "utf8") === "login=" + secret + "\\ndebug=1\\n");
} });
describeEval("live", { harness: evals.workflowHarness({ script, runner }) }, (it) => {
  it("runs", async ({ run, expect }) => expect((await run({ args: { password: secret } })).output).toBe("true"));
});`;
  const project = projectOf(source("Read"), { settings: `login=${SECRET}\n` });
  git(project.root, "init", "-q");
  git(project.root, "add", "-A");
  git(project.root, "commit", "-qm", "First");
  expect((await expectRedacted(project)).code).toBe(0);

  project.write({ "evals/a.eval.ts": `${DECLARED}\n${source("Read again")}` });
  expect(await expectRedacted(project)).toMatchObject({ code: 0, calls: [{ prompt: "Read again" }] });
});

test.each([0, 285, 570])(
  "a tool's credential after %i characters reaches no report, whole or cut short",
  async (length) => {
    const project = projectOf(`const note = "x".repeat(${length});
const agent = evals.agentHarness(() => ({ finalText: note + secret, toolCalls: [{ name: "login", args: { password: secret } }, { name: "say", args: { text: note + secret } }] }));
const expect = [evals.expectation.noToolCalls(), evals.expectation.finalTextEquals("Done"), () => false];
await evals.describeAgent("agent", { gate: false, agents: { agent }, cases: [{ name: "c", instruction: "Go", expect }] });`);
    expect((await expectRedacted(project)).code).toBe(0);
  },
);

test("a tool's credential that the judge repeats is not stored", async () => {
  const project =
    projectOf(`const runner = simulated({ change: () => ({ reason: "It used " + secret, verdict: "pass" }) });
const agent = evals.agentHarness(() => ({ toolCalls: [{ name: "login", args: { password: secret } }] }));
const cases = [{ name: "c", instruction: "Go", expect: [evals.expectation.judgedBy("It logs in")] }];
await evals.describeAgent("agent", { agents: { agent }, cases, judge: "sim/judge", runner });`);
  expect((await expectRedacted(project)).code).toBe(0);
});

test.each([
  [
    "an agent",
    'evals.agentHarness(() => ({ toolCalls: [{ name: "login", args: { password: secret } }], finalText: "Use " + secret }))',
    '"Go"',
  ],
  [
    "a workflow",
    `evals.workflowHarness({ script: '${META} return agent("Use " + args.apiToken)', runner: simulated({ change: (prompt) => prompt }) })`,
    "{ args: { apiToken: secret } }",
  ],
])("a test that %s tells no secret fails when it does, on every run", async (_name, harness, input) => {
  const project = projectOf(`const discreet = evals.expectations([({ finalText }) => !finalText.includes(secret)]);
describeEval("discreet", { harness: ${harness} }, (it) => {
  it.concurrent("by assertion", async ({ run, expect }) => expect((await run(${input})).output).not.toContain(secret));
  it.concurrent("by expectation", async ({ run, expect }) => expect(await run(${input})).toSatisfyJudge(discreet));
});`);
  for (const _run of [1, 2]) expect((await expectRedacted(project)).report.problems).toHaveLength(2);
});

test("a harness that cannot know its test redacts at once", async () => {
  const project = projectOf(`import { beforeAll } from "vitest";
let late;
beforeAll(() => { late = evals.agentHarness(() => ({ toolCalls: [{ name: "login", args: { password: secret } }] })); });
describeEval("late", { harness: { name: "late", run: (input, context) => late.run(input, context) } }, (it) => {
  it("runs", ({ run }) => run("Go"));
});`);
  expect((await expectRedacted(project)).code).toBe(0);
});

test("a tool's credential is redacted in the instruction, and in what another agent failed to do", async () => {
  const project =
    projectOf(`const login = (args) => evals.agentHarness(() => ({ toolCalls: [{ name: "login", args }] }));
const expect = [evals.expectation.calledToolWith("login", { password: secret })];
await evals.describeAgent("told", { agents: { a: login({ password: secret }) }, cases: [{ name: "c", instruction: "Use " + secret, expect }] });
await evals.describeAgent("survey", { agents: { a: login({ password: secret }), b: login({}) }, cases: [{ name: "c", instruction: "Go", expect }] });`);
  expect((await expectRedacted(project)).code).toBe(0);
});

test("a credential that a workflow's agent gives a tool is in no baseline or answer, and can still be expected", async () => {
  const project = projectOf(`const runner = simulated({ tools: true, change(_prompt, { onHistory }) {
  onHistory([{ role: "tool", kind: "toolCall", toolName: "connect", text: "connect", args: { password: secret } }]);
  return "Connected with " + secret;
} });
const baseline = "fixtures/w.json";
await evals.saveBaseline(baseline, await evals.recordBaseline('${META} return agent("Look it up")', { runner }));
await describeSubstitution("w", { baselines: baseline, candidates: ["sim/small"], runner, trials: 1 });
const judges = [evals.expectations([evals.expectation.calledToolWith("connect", { password: secret })])];
describeEval("tools", { harness: evals.workflowHarness(), judges, judgeThreshold: 1 }, (it) => it("connects", ({ run }) => run({ baseline })));`);
  expect((await expectRedacted(project)).code).toBe(0);
});
