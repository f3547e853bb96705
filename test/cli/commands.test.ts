import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runsFolder } from "../../src/agentprism/run-store.js";
import { loadBaseline, recordBaseline, runDynamicWorkflow, runPropagation, saveBaseline } from "../../src/core.js";
import { recordingOf } from "../baseline/recording-of.js";
import { SCRIPT, simulated } from "../simulated.js";
import { chat, exported, span } from "../traces/spans.js";
import { sandbox } from "../vitest/triage-project.js";
import { runCommand } from "./run-command.js";

const SECRET = `ghp_${"a1".repeat(18)}`;

function projectWith(files) {
  const project = sandbox.project(files);
  vi.stubEnv("AGENTPRISM_PERSISTENCE_ROOT", project.path("store"));
  const cli = (...args) => runCommand(project.root, args);
  return { ...project, cli, json: async (...args) => JSON.parse((await cli(...args, "--json")).stdout) };
}

/** A project whose store has three completed runs, one of them readable only in its copy, and a paused one. */
async function projectWithRuns() {
  const project = projectWith();
  const folder = runsFolder(project.root, "store");
  for (const n of [1, 2, 3, 4]) {
    const run = await recordingOf(runDynamicWorkflow, SCRIPT, { n: n === 3 ? `3 ${SECRET}` : n });
    const extras = {
      runId: `run-${n}`,
      startedAt: `2026-01-0${n}T00:00:00Z`,
      sessionId: "session-9",
      logs: ["a log line"],
    };
    const text = JSON.stringify({ ...run, ...extras, status: n === 4 ? "paused" : "completed" });
    project.write({ [join(folder, `run-${n}.json`)]: n === 2 ? "{" : text, [join(folder, `run-${n}.json.bak`)]: text });
  }
  return project;
}

test("import lists the store's runs, newest first", async () => {
  const { runs } = await (await projectWithRuns()).json("import");
  expect(runs.map(({ id, status }) => `${id} ${status}`)).toEqual([
    "run-4 paused",
    "run-3 completed",
    "run-2 completed",
    "run-1 completed",
  ]);
});

test("import takes the latest completed runs, says what it redacted, and the baseline still replays", async () => {
  const project = await projectWithRuns();
  const { code, output } = await project.cli("import", "triage", "--latest", "2");
  expect([code, readdirSync(project.path("fixtures/triage"))]).toEqual([0, ["run-2.json", "run-3.json"]]);
  expect(output).toMatch(/redacted a secret: \[redacted:\w+\] in args, classify, extract, reply, result/);
  expect(output + project.read("fixtures/triage/run-3.json")).not.toMatch(
    new RegExp(`${SECRET}|session-9|a log line|/home/dev`),
  );
  const runner = simulated();
  const { status } = await runPropagation({
    baseline: await loadBaseline(project.path("fixtures/triage/run-3.json")),
    runner,
    cwd: "/w",
  });
  expect([status, runner.calls]).toEqual(["completed", []]);
});

test("import overwrites nothing unless it is told to", async () => {
  const project = await projectWithRuns();
  await project.cli("import", "run-1");
  expect((await project.json("import", "run-1")).imported).toMatchObject([{ status: "unchanged" }]);
  project.write({ "fixtures/triage/run-1.json": "my edit" });
  expect(await project.cli("import", "run-1")).toMatchObject({ code: 1, output: expect.stringContaining("--force") });
  expect(project.read("fixtures/triage/run-1.json")).toBe("my edit");
  expect((await project.json("import", "run-1", "--force")).imported).toMatchObject([{ status: "written" }]);
});

test("import, init and a dry run give a first estimate, for runs and for traces", async () => {
  const project = await projectWithRuns();
  await project.cli("import", "triage");
  const { workflows } = await project.json("steps");
  expect(workflows[0].steps[0]).toMatchObject({ step: "classify", models: ["sim/big"], cases: 3, cost: null });
  expect(await project.json("init")).toMatchObject({ written: ["evals/triage.eval.ts"], config: "vitest.config.js" });
  expect((await project.json("init")).kept).toEqual(["evals/triage.eval.ts"]);

  const spans = [1, 2].flatMap((trace) => [chat({ trace, parent: 9 }), span({ trace, id: 9, name: "reply" })]);
  project.write({ "traces.jsonl": exported(spans) });
  await project.cli("import", "traces.jsonl");
  expect((await project.cli("init")).output).toMatch(/wrote evals\/shop\.eval\.ts\n +Its budget is \$5\.00/);

  const { code, report } = await project.vitest(undefined, { AGENTPRISM_EVALS_DRY_RUN: "1" });
  expect([code, report.suites.map(({ estimate }) => estimate.usd.candidates > 0)]).toEqual([0, [true, true]]);
});

test("steps gives the cost of today's runs, after a step has moved to another model", async () => {
  const spans = Array.from({ length: 12 }, (_, at) =>
    chat({ trace: at + 1, at: at + 1, body: { model: at < 6 ? "gpt-4.1" : "gpt-4.1-mini" } }),
  );
  const project = projectWith({ "traces.jsonl": exported(spans) });
  await project.cli("import", "traces.jsonl");
  const { workflows } = await project.json("steps");
  expect(workflows[0].steps).toMatchObject([{ cost: expect.closeTo((100 * 0.4 + 10 * 1.6) / 1e6, 9), share: 1 }]);
});

test("steps passes over other JSON in fixtures, and names each workflow's steps as its own suite does", async () => {
  const project = projectWith({ "fixtures/users.json": '[{ "id": 1 }]' });
  for (const type of ["object", "array"]) {
    const script = `export const meta = { name: "${type}s", description: "d" };
      await agent("Assess", { label: "assess:zod", schema: { type: "${type}" } })`;
    const baseline = await recordBaseline(script, { runner: simulated(), cwd: project.root });
    await saveBaseline(project.path(`fixtures/${type}.json`), baseline);
  }
  const { workflows } = await project.json("steps");
  expect(workflows.map(({ steps }) => steps[0].step)).toEqual(["assess", "assess"]);
});

test("steps names a baseline in fixtures that lost its script", async () => {
  const baseline = await recordBaseline(SCRIPT, { runner: simulated(), args: { n: 1 } });
  const project = projectWith({ "fixtures/cut.json": JSON.stringify({ ...baseline, script: undefined }) });
  expect(await project.cli("steps")).toMatchObject({ code: 1, output: expect.stringMatching(/cut\.json.*script/) });
});

test.each([
  [["--help"], 0, /import[\s\S]*steps[\s\S]*init[\s\S]*report/],
  [["--version"], 0, /^\d+\.\d+\.\d+\n$/],
  [["import", "--help"], 0, /--latest/],
  [["nope"], 2, /no command "nope"/],
  [["import", "--nope"], 2, /--nope/],
  [["import", "--latest", "x"], 2, /whole number/],
  [["import", "run-4"], 1, /paused/],
  [["import", "absent"], 1, /"absent" is no file/],
  [["import", "absent.jsonl", "--sample", "3"], 1, /absent\.jsonl: there is no such file/],
  [["steps"], 1, /no baseline in a fixtures folder/],
  [["report"], 1, /no such file/],
])("%j exits with %i", async (args, code, message) => {
  expect(await (await projectWithRuns()).cli(...args)).toMatchObject({ code, output: expect.stringMatching(message) });
});
