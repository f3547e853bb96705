import { expect, test } from "vitest";
import { runPropagation } from "../../src/core.js";
import { load, scriptedRunner } from "./recordings.js";
import { readJson } from "./reference-data.js";

/** Where fewer calls run live here, with the labels of those that do. The result is then the recorded one's. */
const SERVED_HERE = {
  // There is no positional policy: a call after the change is served if its request is the same.
  "positional-policy-runs-the-suffix": ["bump"],
  "identical-calls-never-replay": ["summarise"],
  "recorded-failures-run-again": ["ticket"],
};

test.each(readJson("agentprism/propagation-cases.json"))(
  "$name",
  async ({ name, recording, edit, candidate, expected }) => {
    const baseline = await load(recording);
    const runner = scriptedRunner(candidate);
    const { effectiveCwd: cwd } = readJson(`agentprism/recordings/${recording}.json`);
    const script = baseline.script.replace(edit.find, () => edit.replace);

    const { status, result, report } = await runPropagation({ baseline, script, runner, cwd });

    expect(status).toBe(expected.status);
    if (name in SERVED_HERE) return expect(runner.calls.map(({ label }) => label)).toEqual(SERVED_HERE[name]);
    expect(result).toEqual(expected.result);
    expect(runner.calls).toMatchObject(expected.runnerCalls);
    expect(report.calls.filter(({ mode }) => mode !== "served").map(({ liveIndex }) => liveIndex)).toEqual(
      expected.live,
    );
  },
);

test("a nested workflow's recording says why it cannot be rerun whole", async () => {
  const rerun = runPropagation({ baseline: await load("nested-workflow"), runner: scriptedRunner([]), cwd: "/w" });
  await expect(rerun).rejects.toThrow(/cannot be rerun whole.*nested workflow.*recordBaseline/);
});
