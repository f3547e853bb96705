import { readEvalTaskMeta } from "@vitest-evals/core";
import { beforeAll, expect, test } from "vitest";
import { runCommand } from "../../cli/run-command.js";
import { sandbox } from "../triage-project.js";

const HEAD = `import { agentHarness, describeAgent, expectation as e, expectations, starterCases, worldHarness, worldOf } from "agentprism-evals";
import { afterAll, expect } from "vitest";
import { describeEval } from "vitest-evals";
import { setTimeout as sleep } from "node:timers/promises";
`;
const outcomes = ({ cases }) =>
  Object.fromEntries(cases.map((one) => [one.case, one.results.map(({ outcome }) => outcome).join()]));

const RANKED = `await describeAgent("maths", { trials: 2, cases: "cases/*", agents: {
      guesser: agentHarness(() => ({ finalText: "It is 5", toolCalls: [{ name: "guess", args: { a: 1 } }] })),
      adder: agentHarness(() => ({ finalText: "It is 4", toolCalls: [{ name: "add", args: { a: 2, b: 2 } }], tokens: 10 })),
    } });`;
const WORLDS = `const worlds = [];
  const harness = worldHarness({
    setup: (setup) => worlds[worlds.push({ items: setup.items, seen: new Set(), open: true }) - 1],
    run: async (instruction, world) => { await sleep(worlds.indexOf(world) * 3); world.items.push(instruction); world.seen.add(1); return {}; },
    teardown: (world) => { world.open = false; },
  });
  const setup = { items: ["milk"] };
  const added = async ({ world }) => { await sleep(5); return world.open && world.seen.has(1) && world.items.join() === "milk,eggs"; };
  await describeAgent("list", { agents: { harness }, trials: 6, cases: [{ name: "add", instruction: "eggs", setup, expect: [added] }] });
  describeEval("by hand", { harness, judges: [expectations([added])] }, (it) => {
    it("adds", async ({ run }) => expect(worldOf(await run({ instruction: "eggs", setup })).open).toBe(true));
  });
  afterAll(() => expect(worlds.map(({ open }) => open)).toEqual(Array(7).fill(false)));`;
const JUDGED = `const runner = { id: "judge", tools: false, run: async (prompt) => ({ reason: "As seen.", verdict: prompt.includes("Please") ? "pass" : "fail" }) };
    await describeAgent("manners", { judge: "sim/judge", runner, cases: [{ name: "ask", instruction: "Ask.", expect: [e.judgedBy("It is polite.")] }],
      agents: { polite: agentHarness(() => ({ finalText: "Please" })), curt: agentHarness(() => ({ finalText: "Now" })) } });`;
const OWN_JUDGES = `const world = worldHarness({ setup: (items) => items, run: (_, items) => ({ finalText: items.join() }) });
  const foreign = { name: "foreign", run: async (input) => ({ output: input, session: { events: [] }, usage: {}, errors: [] }) };
  const named = { name: "named", assess: ({ harness, run }) => ({ score: harness.name === "x" && worldOf(run)[0] === "milk" ? 1 : 0.5, metadata: { rationale: "It is " + harness.name } }) };
  await describeAgent("judged", { agents: { renamed: { ...world, name: "x" }, foreign }, judges: [named],
    cases: [{ name: "c", instruction: "milk", setup: ["milk"], expect: [e.finalTextEquals("milk")] }] });`;
const ERRORS = `const agent = worldHarness({
    setup: (setup) => { if (setup === "bad") throw new Error("no world"); return {}; },
    run: (instruction) => { if (instruction === "throw") throw new Error("thrown"); return instruction === "nothing" ? undefined : { error: instruction === "report" ? "reported" : undefined }; },
  });
  const cases = ["fine", "throw", "report", "nothing"].map((name) => ({ name, instruction: name, expect: [e.noToolCalls()] }));
  await describeAgent("errors", { agents: { agent }, gate: false, cases: [...cases, { ...cases[0], name: "setup", setup: "bad" }] });`;
const STARTER = 'await describeAgent("starter", { cases: starterCases, agents: { mute: agentHarness(() => ({})) } });';
const KEYS = `await describeAgent("keys", {
    agents: { snake: agentHarness(() => ({ tool_calls: [{ name: "rm" }] })) },
    cases: [{ name: "safe", instruction: "Go", expect: [e.didNotCallTool("rm")] }],
  });
  await describeAgent("maps", { trials: 3,
    agents: { adder: worldHarness({ setup: (map) => map, run: (_, map) => (map.set(map.size, 1), {}) }) },
    cases: [{ name: "fresh", instruction: "Go", setup: new Map(), expect: [({ world }) => world.size === 1] }],
  });`;

const projectOf = (sources, files) =>
  sandbox.project({ "evals/a.eval.ts": HEAD + sources.map((source) => `{ ${source} }`).join("\n"), ...files });
const passing = projectOf([RANKED, WORLDS, JUDGED, OWN_JUDGES], {
  "cases/b.json": '\uFEFF{ "name": "sum", "instruction": "2 + 2?", "expect": [{ "finalNumberEquals": 4 }] }\r\n',
  "cases/a.yaml":
    "- name: tool\r\n  instruction: Add.\r\n  expect: [{ calledToolWith: { tool: add, args: { a: 2 } } }]\r\n",
});
const runs = {};
const suite = (name) =>
  Object.values(runs)
    .flatMap(({ report }) => report.agentSuites)
    .find((one) => one.name === name);
beforeAll(async () => {
  [runs.green, runs.red] = await Promise.all([passing.vitest(), projectOf([ERRORS, STARTER, KEYS]).vitest()]);
});

test("several agents are ranked, with their failed expectations and the tokens that they reported", () => {
  const { agents, cases } = suite("maths");
  expect([runs.green.code, cases.map(({ name }) => name)]).toEqual([0, ["tool", "sum"]]);
  expect(agents).toMatchObject([
    { agent: "adder", accuracy: { rate: 1 }, passHatK: { k: 2, value: 1 }, tokens: { total: 40, runs: 4 } },
    { agent: "guesser", accuracy: { rate: 0 }, tokens: null, cost: null },
  ]);
  expect(runs.green.output).toContain('called guess({"a":1})');
});

test("a run that throws or reports an error is scored, cannot pass, and fails its case alone", () => {
  const [agent] = suite("errors").agents;
  expect(outcomes(agent)).toEqual({ fine: "pass", throw: "error", report: "error", nothing: "error", setup: "error" });
  expect(runs.red.report.problems).toContain("errors: agent: 4 trials ended in an error.");
  expect(agent.cases[1].results[0]).toMatchObject({
    error: "thrown",
    expectations: [{ name: "noToolCalls()", outcome: "pass" }],
  });
  expect(agent.cases[4].results[0].error).toBe("no world");
});

test("every trial has a world of its own, which scorers see before it is torn down", () => {
  expect([suite("list").agents[0].trials.pass, runs.green.report.problems]).toEqual([6, []]);
});

test("one agent is gated, and an agent that says nothing passes none of the starter suite", () => {
  expect(runs.red.code).toBe(1);
  expect(runs.red.report.problems).toContain("starter: mute: 18 trials did not pass.");
});

test("judgedBy asks the judge", () => {
  expect(suite("manners").agents.map(outcomes)).toEqual([{ ask: "pass" }, { ask: "fail" }]);
});

test("saved runs go side by side", async () => {
  const saved = JSON.stringify(runs.green.report);
  passing.write({ "monday.json": saved, "friday.json": saved });
  const { code } = await runCommand(passing.root, [
    "report",
    "monday.json",
    "friday.json",
    "--format",
    "html",
    "--out",
    "both.html",
  ]);
  expect([code, passing.read("both.html")]).toEqual([0, expect.stringMatching(/monday[\s\S]*friday/)]);
});

test("a misspelt key in what an agent returns is an error, and each trial has its own Map", () => {
  expect([suite("keys").agents[0].cases[0].results, outcomes(suite("maps").agents[0])]).toMatchObject([
    [{ outcome: "error", error: expect.stringContaining("tool_calls") }],
    { fresh: "pass,pass,pass" },
  ]);
});

test("each agent runs on its own harness, under any name, and a judge's failure fails the trial", () => {
  expect(suite("judged").agents.map(outcomes)).toEqual([{ c: "pass" }, { c: "fail" }]);
  expect(runs.green.output).toContain("named: scored 0.5: It is foreign");
});

test("a conversation reaches each agent whole, and a long run is judged whole and reported in excerpts", async () => {
  const project = sandbox.project({
    "evals/a.eval.ts": `${HEAD} const secret = ["Zq7vK2mX", "p9Lw4RtB"].join("");
    const long = (secret + " ").repeat(20_000);
    const ours = agentHarness((turns) => ({ finalText: long + turns.push({}) + long, transcript: ["DB_PASSWORD=" + secret], tokens: { input: 1e6, output: 0 },
      toolCalls: Array(500).fill({ name: "read", args: { path: "x".repeat(500) } }) }));
    const foreign = { name: "foreign", run: async (turns) => ({ output: long + (turns.length + 1) + long + "DB_PASSWORD=" + secret, session: { events: [] }, usage: { metadata: { cost: 0.5 } }, errors: [] }) };
    const instruction = [{ role: "user", content: "Hi" }, { role: "assistant", content: "Hello" }, { role: "user", content: "Go" }];
    await describeAgent("long", { agents: { ours, foreign }, prices: { ours: { input: 2, output: 8 } },
      cases: [{ name: "c", instruction, trials: 2, expect: [e.finalTextContains(" 4Zq7v")] }] });`,
  });
  const { report } = await project.vitest(["run", "evals/", "--reporter=json", "--outputFile=v.json"]);
  const [{ cases, agents }] = report.agentSuites;
  expect(cases).toEqual([{ name: "c", instruction: "user: Hi\n\nassistant: Hello\n\nuser: Go" }]);
  expect(agents.map((agent) => [outcomes(agent).c, agent.cost.mean])).toEqual([
    ["pass,pass", 2],
    ["pass,pass", 0.5],
  ]);
  const written = JSON.stringify(report) + project.read("v.json");
  expect(written.length).toBeLessThan(1.3e6);
  expect(written).not.toMatch(/Zq7vK|w4RtB/);
  for (const { meta } of JSON.parse(project.read("v.json")).testResults[0].assertionResults)
    expect(readEvalTaskMeta(meta)).toMatchObject({ harness: { run: {} }, eval: { avgScore: 1 } });
});
