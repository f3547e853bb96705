import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { git } from "../folders.js";
import { serve } from "../model/providers/loopback.js";
import { findings, projectWith } from "../study/project.js";
import { codingAgent, inTurn, META } from "../workspace/trials.js";
import { HEAD, sandbox, triageProject } from "./triage-project.js";

const SURVEY = { candidates: ["sim/sloppy", "sim/wordy"], steps: ["extract", "reply"], judge: "sim/judge" };
const slowly = (more = "") => `...${JSON.stringify(SURVEY)}, runner: simulated({ log, delayMs: 15, ${more} })`;
const until = (holds) => vi.waitUntil(holds, { timeout: 60_000, interval: 10 });

/** The same suite on the same folder, in this process. */
const runHere = async ({ root }) => (await projectWith({ baselines: 0, root })).run(SURVEY);

function answerFiles({ root }) {
  const folder = join(root, "fixtures/answers");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".jsonl")).map((name) => join(folder, name));
}

/** The keys of all whole records in a project's stored answers. */
function storedKeys(project) {
  const lines = answerFiles(project).flatMap((file) => readFileSync(file, "utf8").split("\n").slice(0, -1));
  return lines.filter(Boolean).map((line) => JSON.parse(line).key);
}

test("after kill -9 in the midst of calls, no stored answer is lost or bought again, and the report is the same", async () => {
  // The run's own process group is killed so many milliseconds after so many calls, however slow the machine is.
  const project = await triageProject(
    slowly(
      'change() { if (--process.env.CALLS === 0) setTimeout(() => process.kill(0, "SIGKILL"), +process.env.MS); }',
    ),
  );
  const counts = [0];
  for (const moment of [
    { CALLS: "9", MS: "0" },
    { CALLS: "40", MS: "8" },
  ]) {
    const kept = storedKeys(project);
    const { code, report } = await project.vitest(undefined, moment);
    expect([code, report.complete]).toEqual([null, false]);
    expect(storedKeys(project)).toEqual(expect.arrayContaining(kept));
    counts.push(storedKeys(project).length);
  }
  const [last, calm] = [await runHere(project), await runHere(await triageProject())];
  expect(new Set([...counts, calm.calls.length]).size).toBe(4);
  expect([last.calls.length, storedKeys(project).length]).toEqual([calm.calls.length - counts[2], calm.calls.length]);
  expect(findings(last.suite)).toEqual(findings(calm.suite));
});

test("two runs at once on one folder of answers corrupt nothing", async () => {
  const project = await triageProject(slowly());
  const [first, second] = await Promise.all([project.vitest(), project.vitest()]);
  const third = await runHere(project);
  expect([first.code, second.code, third.problems, third.calls]).toEqual([0, 0, [], []]);
  expect(findings(third.suite)).toEqual(findings({ ...first.suite, file: "" }));
});

test("a disk that fills up midway stops the spending", async () => {
  const project = await projectWith();
  let lost = 0;
  const answers = () => {
    if (answerFiles(project).length > 0) lost++;
    for (const file of answerFiles(project)) {
      rmSync(file);
      symlinkSync("/dev/full", file);
    }
  };
  const { problems } = await project.run({ candidates: ["sim/small"], steps: ["classify", "extract"], answers });
  expect(problems.join()).toMatch(/cannot be stored \(ENOSPC.*Free some space/);
  // Only the calls that were under way together, of the 60 that the suite wants.
  expect(lost).toBeLessThanOrEqual(6);
});

/** Starts the evals of a step that writes files, and waits until its trial is in a call that is never answered. */
async function startHanging() {
  const open = new Set();
  const { url } = await serve((response) => open.add(response.on("close", () => open.delete(response))));
  const project = sandbox.project({
    "evals/a.eval.ts": `${HEAD} import { appendFileSync } from "node:fs";
      const server = evals.openaiRunner({ baseURL: "${url}" });
      const runner = { id: "agent", run(prompt, { cwd, model, signal }) {
        appendFileSync(log, JSON.stringify(cwd) + "\\n");
        return server.run(prompt, { model, signal });
      } };
      await describeSubstitution("fix", { baselines: "fixtures/fix.json", candidates: ["sim/small"], runner, check: () => true });`,
  });
  git(project.root, "init", "-q");
  git(project.root, "add", "-A");
  git(project.root, "commit", "-qm", "First");
  const recording = { runner: codingAgent({ fix: ({ write }) => write("sum.js", "a + b") }), cwd: project.root };
  await saveBaseline(project.path("fixtures/fix.json"), await recordBaseline(`${META} ${inTurn("fix")}`, recording));
  const running = project.startVitest();
  await until(() => open.size > 0);
  return {
    ...running,
    open,
    copy: project.calls()[0],
    report: () => JSON.parse(project.read(".agentprism-evals/report.json")),
  };
}

test.each([
  ["SIGINT", "interrupted"],
  ["SIGKILL", "did not finish"],
])("%s ends the live calls, removes the copies, and leaves a report marked incomplete", async (name, problem) => {
  const { signal, ended, open, copy, report } = await startHanging();
  expect(existsSync(join(copy, "simulated.js"))).toBe(true);
  signal(name);
  expect((await ended).code).not.toBe(0);
  await until(() => open.size === 0 && !existsSync(copy));
  expect(report()).toMatchObject({
    complete: false,
    problems: expect.arrayContaining([expect.stringContaining(problem)]),
  });
});
