import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadBaseline, runPropagation, saveBaseline, trajectory } from "../../src/core.js";
import { folderWith } from "../folders.js";
import { load, recordingPath, scriptedRunner } from "./recordings.js";
import { readJson, referencePath } from "./reference-data.js";

const REFUSED = {
  "failed-run": /failed.*Run the workflow again/,
  "paused-checkpoint": /paused.*Resume it/,
  "paused-usage-limit": /paused.*Resume it/,
  "isolation-artifact": /isolation artifact.*Use the run/,
  "old-engine-0.19.1": /too old.*Upgrade/,
};
const names = readdirSync(referencePath("agentprism/recordings")).map((file) => file.replace(/\.json$/, ""));
const usable = names.filter((name) => !(name in REFUSED));

test.each(Object.entries(REFUSED))("%s is refused with file, cause and remedy", async (name, message) => {
  await expect(load(name)).rejects.toThrow(message);
  await expect(load(name)).rejects.toThrow(recordingPath(name));
});

test("114 of 116 requests are recovered, and the other two say why not", async () => {
  const calls = (await Promise.all(usable.map((name) => load(name)))).flatMap((baseline) => baseline.calls);
  const agents = calls.filter(({ kind }) => kind === "agent");
  expect(agents).toHaveLength(116);
  expect(agents.flatMap(({ untestable }) => untestable ?? [])).toEqual([
    expect.stringContaining("nested workflow"),
    expect.stringContaining("agentType"),
  ]);
});

test("a nested workflow's calls are part of the run's cost", async () => {
  const { tokenUsage } = readJson("agentprism/recordings/nested-workflow.json");
  expect(trajectory(await load("nested-workflow")).cost()).toBeCloseTo(tokenUsage.cost, 9);
});

test("an agent type's definition makes its call testable, and is frozen with the tiers that were used", async () => {
  const expert = { tools: ["Read", "Bash"], model: "claude/opus", prompt: "You tune PostgreSQL queries." };
  const baseline = await load("routing-phases-tiers", { agents: { "sql-expert": expert, unused: { prompt: "x" } } });
  expect(baseline.calls.filter((call) => call.untestable)).toEqual([]);
  expect(baseline.routing).toEqual({ tiers: { small: "claude/haiku" }, agents: { "sql-expert": expert } });
});

test.each(usable)("%s keeps its prompts and answers, and is saved whole and without its folder", async (name) => {
  const recording = readJson(`agentprism/recordings/${name}.json`);
  const baseline = await load(name);
  const file = join(folderWith(), "baseline.json");
  await saveBaseline(file, baseline);

  expect(readFileSync(file, "utf8")).not.toContain(recording.effectiveCwd);
  expect(await loadBaseline(file)).toEqual(baseline);
  const local = (value) => JSON.parse(JSON.stringify(value).replaceAll("<workflow-folder>", recording.effectiveCwd));
  const own = baseline.calls.filter(({ answerLost }) => !answerLost);
  for (const { index, result } of recording.journal) expect(local(own[index].result)).toEqual(result);
  for (const { callIndex, prompt } of recording.agents.filter(({ scope }) => scope === recording.runId)) {
    expect(local(own[callIndex].prompt)).toBe(prompt);
  }
});

test.each(usable.filter((name) => name !== "nested-workflow"))("%s reruns whole with no call", async (name) => {
  const baseline = await load(name);
  const runner = scriptedRunner([]);
  const { status, result, report } = await runPropagation({ baseline, runner, cwd: "/elsewhere" });
  expect([status, result, runner.calls, report.unvisitedRecordedIndexes]).toEqual([
    "completed",
    baseline.result,
    [],
    [],
  ]);
});

test.each(usable)("%s gives the same baseline with a byte-order mark, CRLF and other indentation", async (name) => {
  const text = JSON.stringify(readJson(`agentprism/recordings/${name}.json`), null, "\t").replaceAll("\n", "\r\n");
  const file = join(folderWith({ "é run.json": `\uFEFF${text}` }), "é run.json");
  expect(await loadBaseline(file, { agents: {} })).toEqual(await load(name));
});

test.each(usable)("%s with sorted keys gives the same calls, or a message that says so", async (name) => {
  const sorted = (_key, value) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const text = JSON.stringify(readJson(`agentprism/recordings/${name}.json`), sorted);
  const outcome = await loadBaseline(join(folderWith({ "run.json": text }), "run.json"), { agents: {} }).catch(String);
  expect(outcome).toEqual(typeof outcome === "string" ? expect.stringContaining("sorted") : await load(name));
});

test("a trajectory reads loops, retries and failures from real recordings", async () => {
  const audit = trajectory(await load("audit-loop-verify-completeness"));
  expect([audit.rounds("hunt"), audit.count("verify"), audit.inOrder("hunt", "verify")]).toEqual([4, 4, true]);
  expect(trajectory(await load("retries")).retries()).toBe(3);
  expect(trajectory(await load("failures-null-and-caught")).failures()).toHaveLength(4);
  expect(trajectory(await load("mixed-backends-usage")).cost()).toBeNull();
});
