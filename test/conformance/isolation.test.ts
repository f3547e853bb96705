import { expect, test } from "vitest";
import { readReplayReport, runIsolation } from "../../src/core.js";
import { load, recordingPath, scriptedRunner } from "./recordings.js";
import { readJson } from "./reference-data.js";

const cases = readJson("agentprism/isolation-cases.json");
const ran = cases.filter(({ expected }) => !expected.throws);
const refused = cases.filter(({ expected }) => expected.throws);

const SAME_REFUSAL = ["label-not-found", "label-ambiguous", "not-agent-call"];
const NO_BASELINE = ["not-completed", "isolation-artifact", "incomplete-manifest", "journal-manifest-mismatch"];

/** Error messages are worded by each engine. */
const comparable = ({ step: _step, phase: _phase, error: _error, recordedError: _recorded, ...row }) => row;

test.each(ran)("$name: the runner gets the recorded request, and the live rows agree", async (one) => {
  const baseline = await load(one.recording);
  const targets = one.live.map(
    ({ label, callIndex }) => baseline.calls[callIndex] ?? baseline.calls.find((call) => call.label === label),
  );
  // AgentPrism diverges before some targets, for which its cases script no answer. Here every target is reached.
  const spare = targets.map(({ label, result }) => ({ label, result }));
  const runner = scriptedRunner([...one.candidate, ...spare]);
  const recording = readJson(`agentprism/recordings/${one.recording}.json`);

  const { status, report } = await runIsolation({ baseline, live: one.live, runner, cwd: recording.effectiveCwd });

  for (const { callIndex: _index, ...call } of one.expected.runnerCalls)
    expect(runner.calls).toContainEqual(expect.objectContaining(call));
  for (const target of targets) {
    const { prompt } = recording.agents.find(({ callIndex }) => callIndex === target.index);
    expect(runner.calls.find((call) => call.prompt === prompt).schema).toEqual(target.options.schema);
  }
  for (const row of one.expected.report.calls.filter(
    (row) => row.mode === "live-target" && (row.liveResult || row.errorCode),
  )) {
    if (row.errorCode === "WORKFLOW_ABORTED") continue;
    expect(comparable(report.calls[row.recordedIndex])).toEqual(comparable({ ...row, liveIndex: row.recordedIndex }));
  }
  // Nothing downstream runs, so a run can neither crash nor diverge, except by a backend's fallback.
  const kept = one.expected.status === "target-failed" || one.expected.divergence?.kind === "candidate-fallback";
  expect(status).toBe(kept ? one.expected.status : "completed");
  expect(report.calls.filter(({ mode }) => mode === "live-target")).toHaveLength(one.live.length);
});

test.each(refused.filter(({ expected }) => SAME_REFUSAL.includes(expected.throws.reason)))(
  "$name is refused alike",
  async (one) => {
    const { code, ...details } = one.expected.throws;
    const isolating = runIsolation({
      baseline: await load(one.recording),
      live: one.live,
      runner: scriptedRunner([]),
      cwd: "/w",
    });
    await expect(isolating).rejects.toMatchObject({ code, details });
  },
);

test.each(refused.filter(({ expected }) => ![...SAME_REFUSAL, ...NO_BASELINE].includes(expected.throws.reason)))(
  "$name, which AgentPrism refuses, runs here",
  async (one) => {
    const runner = scriptedRunner([{ label: one.live[0].label, result: "an answer" }]);
    const { status, report } = await runIsolation({
      baseline: await load(one.recording),
      live: one.live,
      runner,
      cwd: "/w",
    });
    expect([status, report.calls.flatMap(({ liveResult }) => liveResult ?? [])]).toEqual(["completed", ["an answer"]]);
  },
);

test("the artifact of AgentPrism's own isolation gives its target's answer", async () => {
  const { targets } = await readReplayReport(recordingPath("isolation-artifact"), {
    baseline: await load("linear-release-notes"),
  });
  expect(targets).toMatchObject([{ outcome: "answered", recordedIndex: 1, model: "claude/haiku" }]);
});
