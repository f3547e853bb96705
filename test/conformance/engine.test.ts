import { readdirSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { runDynamicWorkflow } from "../../src/agentprism/embedded/run-workflow.js";
import { WorkflowError } from "../../src/data/errors.js";
import { readJson, referencePath } from "./reference-data.js";

const BUILT_IN = /^(verify \d+|judge \d+\.\d+|completeness critic)$/;
const routing = {
  tiers: { small: "claude/haiku", big: "claude/opus[1m]" },
  agents: { "sql-expert": { tools: ["Read", "Bash"], model: "claude/opus", prompt: "You tune PostgreSQL queries." } },
};

const recordings = readdirSync(referencePath("agentprism/recordings"))
  .map((file) => [file, readJson(`agentprism/recordings/${file}`)])
  .filter(([, recording]) => recording.calls);

/** Runs the recorded script, and releases each recorded outcome in its recorded turn. */
async function rerun(recording) {
  const waiting = new Map();
  const serve = (row) =>
    new Promise((resolve, reject) => {
      const result = recording.journal.find(({ index }) => index === row.index)?.result;
      const { message, code, recoverable } = row.error ?? {};
      const fail = () => reject(new WorkflowError(message, code, { recoverable }));
      waiting.set(row, row.error ? fail : () => resolve(result));
    });
  const checkpoints = recording.calls.filter(({ origin }) => origin === "confirm");
  const child = `export const meta = { name: "child", description: "Stands in for the script that was not recorded" };
    await checkpoint("one call");
    return ${JSON.stringify(recording.result?.lint)};`;
  let finished = false;
  const running = runDynamicWorkflow(recording.script, {
    ...routing,
    args: recording.args,
    cwd: recording.effectiveCwd,
    mainModel: recording.mainModel,
    workflows: { "lint-service": child },
    exec: { ...recording.limits, confirm: checkpoints.length > 0 ? () => serve(checkpoints.shift()) : undefined },
    runner: { run: (_prompt, { callIndex }) => serve(recording.calls.find(({ index }) => index === callIndex)) },
  }).finally(() => {
    finished = true;
  });
  while (!finished) {
    await nextTurn();
    const [next] = [...waiting.keys()].sort((a, b) => a.settlementOrdinal - b.settlementOrdinal);
    if (!next || next.origin === "engine") continue;
    waiting.get(next)();
    waiting.delete(next);
  }
  return running;
}

test("29 recordings have a call manifest", () => {
  expect(recordings).toHaveLength(29);
});

test.each(recordings)("%s: hashes, paths, indexes, labels and the result are reproduced", async (_file, recording) => {
  const identity = (row) => ({
    index: row.index,
    kind: row.kind,
    label: row.label,
    path: row.path,
    hash: BUILT_IN.test(row.label) ? "worded differently" : row.hash,
    inputsHash: recording.runtime.inputsFormat === 2 ? row.inputsHash : "an older format",
    modelRequested: row.modelRequested,
    isolation: row.isolation,
    outcome: row.outcome,
    code: row.error?.code,
    settlementOrdinal: row.settlementOrdinal,
  });
  const manifest = ({ calls }) => calls.map(identity).sort((a, b) => a.index - b.index);

  const run = await rerun(recording);

  expect(manifest(run)).toEqual(manifest(recording));
  expect(run).toMatchObject({ status: recording.status });
  expect([run.result, run.reason, run.errorCode]).toEqual([recording.result, recording.reason, recording.errorCode]);
});
