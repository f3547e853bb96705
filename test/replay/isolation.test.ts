import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { createReplayRunner, recordBaseline, runDynamicWorkflow, runIsolation, WorkflowError } from "../../src/core.js";
import { requestFor } from "../../src/replay/candidate.js";
import { SCRIPT, simulated } from "../simulated.js";

const baseline = await recordBaseline(SCRIPT, { runner: simulated(), args: { n: 1 } });
const sloppy = (...labels) => labels.map((label) => ({ label, model: "sim/sloppy" }));

test("each target gets its recorded request, whatever the others answer", async () => {
  const runner = simulated();
  const { status, report } = await runIsolation({ baseline, live: sloppy("extract", "reply"), runner, cwd: "/w" });
  expect(runner.calls).toMatchObject([
    { prompt: "Extract from ticket 1", model: "sim/sloppy", cwd: "/w", schema: baseline.calls[1].options.schema },
    { prompt: "Reply to bug 1 about 10" },
  ]);
  expect([status, report.calls.map(({ mode, liveResult }) => liveResult ?? mode)]).toEqual([
    "completed",
    ["served", { amount: 1 }, "Go away now"],
  ]);
});

test("without cwd, a runner with tools works in a folder that is gone afterwards", async () => {
  const runner = simulated({ tools: true, change: (_prompt, { cwd }) => ({ existed: existsSync(cwd) }) });
  const { report } = await runIsolation({ baseline, live: sloppy("extract"), runner });
  expect([report.calls[1].liveResult, existsSync(runner.calls[0].cwd)]).toEqual([{ existed: true }, false]);
});

test("a target that fails is reported with its code", async () => {
  const runner = { run: () => Promise.reject(new WorkflowError("Off schema.", "SCHEMA_NONCOMPLIANCE")) };
  const { status, error } = await runIsolation({ baseline, live: sloppy("extract"), runner, cwd: "/w" });
  expect([status, error]).toEqual([
    "target-failed",
    { outcome: "fault", code: "SCHEMA_NONCOMPLIANCE", message: "Off schema." },
  ]);
});

test.each([
  [[], /Name a call/],
  [sloppy("extract", "nope"), /No call has the label "nope". Use one of: classify, extract, reply/],
  [sloppy("extract", "extract"), /a target twice/],
  [[{ callIndex: 9 }], /no call 9/],
])("bad targets %j are refused before any call", async (live, message) => {
  const runner = simulated();
  await expect(runIsolation({ baseline, live, runner, cwd: "/w" })).rejects.toThrow(message);
  expect(runner.calls).toEqual([]);
});

test("a call that used tools is not sent to a runner without them", async () => {
  const used = { ...baseline, calls: baseline.calls.map((call) => ({ ...call, tools: [{ name: "Read" }] })) };
  await expect(
    runIsolation({ baseline: used, live: sloppy("extract"), runner: simulated(), cwd: "/w" }),
  ).rejects.toThrow(/used tools \(Read\)/);
});

test.each([
  [
    "the same backend keeps both",
    "acceptEdits",
    { model: "claude/haiku" },
    { mode: "acceptEdits", configOptions: { effort: "high" } },
  ],
  ["another backend gets neither", "acceptEdits", { model: "codex/mini" }, {}],
  [
    "its own apply",
    "acceptEdits",
    { model: "codex/mini", mode: "agent", configOptions: { a: 1 } },
    { mode: "agent", configOptions: { a: 1 } },
  ],
  ["read-only stays so", "plan", { model: "codex/mini", mode: "agent" }, { mode: "read-only" }],
])("mode and settings: %s", (_name, mode, candidate, expected) => {
  const recorded = { prompt: "p", options: { model: "claude/opus", mode, configOptions: { effort: "high" } } };
  expect(requestFor(recorded, candidate).options).toEqual({ model: candidate.model, ...expected });
});

test("a replay runner reports the live answer, and gives the script the recorded one", async () => {
  const runner = createReplayRunner({ baseline, inner: simulated(), live: sloppy("extract"), cwd: "/w" });
  const { result } = await runDynamicWorkflow(SCRIPT, { runner, args: { n: 1 }, cwd: "/w" });
  expect([result, runner.report().calls[1].liveResult]).toEqual([baseline.result, { amount: 1 }]);
});

test("a script's catch cannot hide a divergence from a replay runner", async () => {
  const runner = createReplayRunner({ baseline, inner: simulated(), cwd: "/w" });
  const script = 'export const meta = { name: "w", description: "d" }; return agent("new").catch(() => "fine")';
  expect((await runDynamicWorkflow(script, { runner, cwd: "/w" })).result).toBe("fine");
  expect(runner.report()).toMatchObject({
    divergence: { kind: "unrecorded-call" },
    unvisitedRecordedIndexes: [0, 1, 2],
  });
});
