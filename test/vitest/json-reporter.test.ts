import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VerdictJsonReporter } from "../../src/vitest/reporting/json-reporter.js";
import { folderWith } from "../folders.js";

test("in the JSON that vitest-evals serves, what did not hold has failed, and the run's success is its own", async () => {
  const root = folderWith();
  const verdict = (avgScore) => ({ agentprismEvals: { verdict: "ended" }, eval: { avgScore } });
  const metas = [
    verdict(1),
    verdict(0),
    { agentprismEvals: { agentTrial: { outcome: "fail" } } },
    { eval: { avgScore: 0 } },
  ];
  const reporter = new VerdictJsonReporter({ outputFile: "results.json" });
  reporter.onInit({ config: { root }, logger: { log() {} }, snapshot: {} });
  const tasks = metas.map((meta) => ({ type: "test", result: { state: "pass" }, meta }));
  await reporter.onTestRunEnd([{ task: { type: "suite", result: { state: "pass" }, tasks } }]);
  const { success, testResults } = JSON.parse(readFileSync(join(root, "results.json"), "utf8"));
  expect([success, testResults[0].assertionResults.map(({ status }) => status)]).toEqual([
    true,
    ["passed", "failed", "failed", "passed"],
  ]);
});
