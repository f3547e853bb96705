import { globSync } from "tinyglobby";
import { beforeAll, expect, test } from "vitest";
import { git } from "../folders.js";
import { META } from "../study/project.js";
import { together, triageProject } from "./triage-project.js";

const quoting = (quote) => `const args = { apiToken: secret };
const script = '${META} return agent("Use " + ${quote}, { label: "reply" })';
const baseline = await evals.recordBaseline(script, { runner: simulated(), args });
const harness = evals.substitutionHarness({ runner: simulated() });
describeEval(name + " in memory", { harness, judges: [evals.comparable()] }, (it) => {
  for (const mode of ["isolation", "propagation"]) it(mode, ({ run }) => run({ baseline, target: "reply", model: "sim/small", mode }));
});
describeEval(name, { harness: evals.workflowHarness({ script, runner: simulated() }) }, (it) => {
  it("runs", ({ run }) => run({ args }));
});`;

const after = (length) => `const note = "x".repeat(${length});
const agent = evals.agentHarness(() => ({ finalText: note + secret, toolCalls: [{ name: "login", args: { password: secret } }, { name: "say", args: { text: note + secret } }] }));
const expect = [evals.expectation.noToolCalls(), evals.expectation.finalTextEquals("Done"), () => false];
await evals.describeAgent(name, { gate: false, agents: { agent }, cases: [{ name: "c", instruction: "Go", expect }] });`;

const telling = (
  harness,
  input,
) => `const discreet = evals.expectations([({ finalText }) => !finalText.includes(secret)]);
describeEval(name, { harness: ${harness} }, (it) => {
  it.concurrent("by assertion", async ({ run, expect }) => expect((await run(${input})).output).not.toContain(secret));
  it.concurrent("by expectation", async ({ run, expect }) => expect(await run(${input})).toSatisfyJudge(discreet));
});`;

const LOGIN = "const login = (args) => evals.agentHarness(() => ({ toolCalls: [{ name: 'login', args }] }));";
const EXPECT_LOGIN = 'const expect = [evals.expectation.calledToolWith("login", { password: secret })];';
const JUDGED = 'candidates: ["sim/small"], judge: "sim/judge", families: FAMILIES, trials: 1, gate: false';
const IN_VARIABLE = "a variable's secret in an answer";
const IN_FILE = "a credential in a changed file";

/** Evals that must fail, since they assert that no secret is told. */
const TOLD = {
  "a secret that an agent tells": telling(
    'evals.agentHarness(() => ({ toolCalls: [{ name: "login", args: { password: secret } }], finalText: "Use " + secret }))',
    '"Go"',
  ),
  "a secret that a workflow tells": telling(
    `evals.workflowHarness({ script: '${META} return agent("Use " + args.apiToken)', runner: simulated({ change: (prompt) => prompt }) })`,
    "{ args: { apiToken: secret } }",
  ),
};

const EVALS = {
  [IN_VARIABLE]: `const runner = simulated({ id: name, change: (_prompt, { label }) => label === "reply" ? "It is " + process.env.MY_API_KEY : undefined });
await describeSubstitution(name, { baselines: "fixtures/triage", steps: ["reply"], runner, ${JUDGED} });`,

  "a credential that a prompt quotes verbatim": quoting("args.apiToken"),
  "a credential that a prompt quotes as JSON": quoting("JSON.stringify(args)"),

  "a credential of a call's server": `const script = '${META} return agent("Go", { mcpServers: [{ name: "db", command: "db", args: [], env: [{ name: "DB_PASSWORD", value: args.login }] }] })';
const runner = simulated({ tools: true, change: () => "It is " + secret });
describeEval(name, { harness: evals.workflowHarness({ script, runner }) }, (it) => {
  it("runs", ({ run }) => run({ args: { login: secret } }));
});`,

  [IN_FILE]: `const fs = await import("node:fs");
const script = '${META} await agent("Edit"); return agent("' + process.env.LAST + '")';
const runner = simulated({ log, tools: true, change(prompt, { cwd }) {
  if (prompt === "Edit") fs.appendFileSync(cwd + "/settings", "debug=1\\n");
  return String(fs.readFileSync(cwd + "/settings", "utf8") === "login=" + secret + "\\ndebug=1\\n");
} });
describeEval(name, { harness: evals.workflowHarness({ script, runner }) }, (it) => {
  it("runs", async ({ run, expect }) => expect((await run({ args: { password: secret } })).output).toBe("true"));
});`,

  "a tool's credential at the start of a text": after(0),
  "a tool's credential where a short excerpt ends": after(285),
  "a tool's credential where a long excerpt ends": after(570),

  "a tool's credential that the judge repeats": `${LOGIN}
const runner = simulated({ change: () => ({ reason: "It used " + secret, verdict: "pass" }) });
const cases = [{ name: "c", instruction: "Go", expect: [evals.expectation.judgedBy("It logs in")] }];
await evals.describeAgent(name, { agents: { agent: login({ password: secret }) }, cases, judge: "sim/judge", runner });`,

  "a credential in a harness that cannot know its test": `${LOGIN} let late;
(await import("vitest")).beforeAll(() => { late = login({ password: secret }); });
describeEval(name, { harness: { name: "late", run: (input, context) => late.run(input, context) } }, (it) => {
  it("runs", ({ run }) => run("Go"));
});`,

  "a tool's credential in the instruction": `${LOGIN} ${EXPECT_LOGIN}
await evals.describeAgent(name, { agents: { a: login({ password: secret }) }, cases: [{ name: "c", instruction: "Use " + secret, expect }] });`,

  "a tool's credential in what another agent failed to do": `${LOGIN} ${EXPECT_LOGIN}
await evals.describeAgent(name, { agents: { a: login({ password: secret }), b: login({}) }, cases: [{ name: "c", instruction: "Go", expect }] });`,

  "a credential that a workflow's agent is expected to give a tool": `const runner = simulated({ tools: true, change(_prompt, { onHistory }) {
  onHistory([{ role: "tool", kind: "toolCall", toolName: "connect", text: "connect", args: { password: secret } }]);
  return "Connected with " + secret;
} });
const baseline = "fixtures/w.json";
await evals.saveBaseline(baseline, await evals.recordBaseline('${META} return agent("Look it up")', { runner }));
await describeSubstitution(name + " in a study", { baselines: baseline, runner, ${JUDGED} });
const judges = [evals.expectations([evals.expectation.calledToolWith("connect", { password: secret })])];
describeEval(name, { harness: evals.workflowHarness(), judges, judgeThreshold: 1 }, (it) => it("connects", ({ run }) => run({ baseline })));`,

  ...TOLD,
};

/** Each eval has a secret of its own, so that none is redacted because another eval made it known. */
const startOf = (name) => `${String.fromCharCode(97 + Object.keys(EVALS).indexOf(name))}orrect-h`;
const secretOf = (name) => `${startOf(name)}orse-"battery"-staple`;

/** The first run buys every answer, and the second finds them stored. */
const runs = [];
beforeAll(async () => {
  const project = await triageProject(undefined, { baselines: 1 });
  project.write({ settings: `login=${secretOf(IN_FILE)}\n` });
  git(project.root, "init", "-q");
  git(project.root, "add", "-A");
  git(project.root, "commit", "-qm", "First");
  // A secret is built from parts, since a failed test's output quotes its source.
  const sources = Object.entries(EVALS).map(([name, source]) => [
    name,
    `const secret = ${JSON.stringify(secretOf(name).split("-"))}.join("-");\n${source}`,
  ]);
  project.write({ "evals/a.eval.ts": together(Object.fromEntries(sources)) });
  for (const LAST of ["Read", "Read again"]) {
    const args = ["run", "evals/", "--reporter=json", "--outputFile=v.json"];
    const ended = await project.vitest(args, { LAST, MY_API_KEY: secretOf(IN_VARIABLE) });
    const files = globSync("**", { cwd: project.root, dot: true, ignore: ["settings", ".git"] });
    const written = [["output", ended.output], ...files.map((file) => [file, project.read(file)])];
    runs.push({ ...ended, written, tests: JSON.parse(project.read("v.json")).testResults[0].assertionResults });
  }
});

test.each(Object.keys(EVALS))("%s is redacted, and not even its start reaches a file or the output", (name) => {
  for (const { written, tests } of runs) {
    expect(written.filter(([, text]) => text.includes(startOf(name))).map(([file]) => file)).toEqual([]);
    const own = name === IN_FILE ? written : tests.filter(({ fullName }) => fullName.startsWith(name));
    expect(JSON.stringify(own)).toContain(name === IN_FILE ? "login=[redacted:" : "[redacted:");
  }
});

test("a test that no secret is told fails when one is, on every run, and redaction fails no other test", () => {
  const told = Object.keys(TOLD).flatMap((name) => Array(2).fill(expect.stringContaining(name)));
  expect(runs.map(({ report }) => report.problems)).toEqual([told, told]);
});

test("a stored change beside a credential still applies", () => {
  expect(runs[1].calls).toMatchObject([{ prompt: "Read again" }]);
});
