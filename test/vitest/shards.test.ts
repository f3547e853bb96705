import { rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { findings } from "../study/project.js";
import { evalFile, triageProject } from "./triage-project.js";

const shard = (index) => ["run", "evals/", `--shard=${index}/2`, "--reporter=blob"];

test("merged shards give the report of one run, and a missing shard is not green", async () => {
  const project = await triageProject('candidates: ["sim/small", "sim/sloppy"], judge: "sim/judge"');
  project.write({ "evals/second.eval.ts": evalFile('candidates: ["sim/wordy"], judge: "sim/judge"', "second") });
  await project.vitest();
  const whole = await project.vitest();
  for (const index of [1, 2]) expect((await project.vitest(shard(index))).code).toBe(0);

  const merged = await project.vitest(["run", "--merge-reports"], { GITHUB_STEP_SUMMARY: project.path("summary.md") });
  expect([merged.code, merged.calls, merged.report]).toEqual([0, [], whole.report]);
  expect(project.read("summary.md")).toContain(project.read(".agentprism-evals/report.md"));
  expect(findings(merged.report).suites).toHaveLength(2);

  rmSync(project.path(".vitest-reports/blob-2-2.json"));
  const partial = await project.vitest(["run", "--merge-reports"]);
  expect([partial.code, partial.report.complete, partial.report.problems]).toEqual([
    1,
    false,
    [expect.stringContaining("A shard is missing")],
  ]);
});

test("vitest-evals serve shows a run and a score for each verdict", async ({ onTestFinished }) => {
  const project = await triageProject('candidates: ["sim/sloppy"], steps: ["classify", "extract"], gate: false');
  await project.vitest(["run", "evals/", "--reporter=json", "--outputFile=results.json"]);
  const server = project.start("vitest-evals/bin/vitest-evals.js", ["serve", "results.json", "--port", "0"]);
  onTestFinished(() => server.signal("SIGKILL"));
  const [url] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(server.printed.output), { timeout: 60_000 });
  const { cases } = await (await fetch(`${url}/data/workspace.json`)).json();

  const scored = cases.filter((one) => one.harness?.run.usage.metadata.cost > 0 && one.eval);
  expect(scored.map((one) => [one.harness.run.output.verdict, one.eval.avgScore])).toEqual([
    ["promising", 1],
    ["not-comparable", 0],
    ["promising", 1],
  ]);
});
