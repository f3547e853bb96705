import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { projectWith } from "../study/project.js";
import { evalFile, triageProject } from "./triage-project.js";

const shard = (index) => ["run", "evals/", `--shard=${index}/2`, "--reporter=blob"];

test("merged shards give the report of one run, and a missing shard is not green", async () => {
  const suites = [
    { candidates: ["sim/small", "sim/sloppy"], steps: ["extract"] },
    { candidates: ["sim/wordy"], steps: ["reply"], judge: "sim/judge" },
  ];
  const project = await triageProject(undefined, { baselines: 2 });
  const here = await projectWith({ baselines: 0, root: project.root });
  // With every answer stored beforehand, the runs differ in no cost or time.
  for (const [at, options] of suites.entries()) {
    project.write({ [`evals/${at}.eval.ts`]: evalFile(`...${JSON.stringify(options)}`, `suite ${at}`) });
    await here.run(options);
  }
  const whole = await project.vitest();
  for (const index of [1, 2]) expect((await project.vitest(shard(index))).code).toBe(0);

  const merged = await project.vitest(["run", "--merge-reports"], { GITHUB_STEP_SUMMARY: project.path("summary.md") });
  expect([merged.code, merged.calls, merged.report]).toEqual([0, [], whole.report]);
  expect(project.read("summary.md")).toContain(project.read(".agentprism-evals/report.md"));
  expect(merged.report.suites).toHaveLength(2);

  for (const folder of [".vitest-reports", ".vitest/blob"])
    rmSync(project.path(`${folder}/blob-2-2.json`), { force: true });
  const partial = await project.vitest(["run", "--merge-reports"]);
  expect([partial.code, partial.report.complete, partial.report.problems]).toEqual([
    1,
    false,
    [expect.stringContaining("A shard is missing")],
  ]);
});
