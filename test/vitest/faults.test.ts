import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test, vi } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { git } from "../folders.js";
import { generator } from "../random.js";
import { findings } from "../study/project.js";
import { codingAgent, inTurn, META } from "../workspace/trials.js";
import { HEAD, sandbox, triageProject } from "./triage-project.js";

const SLOW =
  'candidates: ["sim/small", "sim/sloppy", "sim/wordy"], judge: "sim/judge", runner: simulated({ log, delayMs: 15 })';
const until = (holds) => vi.waitUntil(holds, { timeout: 60_000, interval: 2 });

/** The keys of all whole records in a project's stored answers. */
function storedKeys(project) {
  const files = existsSync(project.path("fixtures/answers")) ? readdirSync(project.path("fixtures/answers")) : [];
  return files.flatMap((file) =>
    project
      .read(`fixtures/answers/${file}`)
      .split("\n")
      .slice(0, -1)
      .filter(Boolean)
      .map((line) => JSON.parse(line).key),
  );
}

test("after kill -9 at 4 moments, no stored answer is lost or bought again, and the report is the same", async () => {
  const calm = await (await triageProject(SLOW, { baselines: 12 })).vitest();
  // The run's own process group is killed so many milliseconds after so many calls, however slow the machine is.
  const change =
    'change() { if (--process.env.CALLS === 0) setTimeout(() => process.kill(0, "SIGKILL"), +process.env.MS); }';
  const project = await triageProject(SLOW.replace("delayMs: 15", `delayMs: 15, ${change}`), { baselines: 12 });
  const random = generator(7);
  for (let kill = 0; kill < 4; kill++) {
    const kept = storedKeys(project);
    const { code, report } = await project.vitest(undefined, {
      CALLS: `${1 + Math.floor(random() * 80)}`,
      MS: `${random() * 15}`,
    });
    expect([code, report.complete]).toEqual([null, false]);
    expect(storedKeys(project)).toEqual(expect.arrayContaining(kept));
  }
  const kept = storedKeys(project).length;
  const last = await project.vitest();
  expect([last.calls.length, storedKeys(project).length]).toEqual([calm.calls.length - kept, calm.calls.length]);
  expect(findings(last.report)).toEqual(findings(calm.report));
});

test("two runs at once on one folder of answers corrupt nothing", async () => {
  const project = await triageProject(SLOW);
  const [first, second] = await Promise.all([project.vitest(), project.vitest()]);
  const third = await project.vitest();
  expect([first.code, second.code, third.code, third.calls]).toEqual([0, 0, 0, []]);
  expect(findings(third.report)).toEqual(findings(first.report));
});

test("a disk that fills up midway stops the spending", async () => {
  const fill = `async change() {
    const fs = await import("node:fs");
    const [file] = fs.existsSync("fixtures/answers") ? fs.readdirSync("fixtures/answers") : [];
    if (file) { fs.rmSync("fixtures/answers/" + file); fs.symlinkSync("/dev/full", "fixtures/answers/" + file); }
  }`;
  const { code, calls, report } = await (
    await triageProject(
      `candidates: ["sim/small"], steps: ["classify", "extract"], runner: simulated({ log, ${fill} })`,
    )
  ).vitest();
  expect([code, report.problems.join()]).toEqual([
    1,
    expect.stringMatching(/cannot be stored \(ENOSPC.*Free some space/),
  ]);
  expect(calls.length).toBeLessThanOrEqual(9);
});

test("Ctrl-C ends the live calls, and leaves a report marked incomplete", async ({ onTestFinished }) => {
  const open = new Set();
  const server = createServer((_request, response) => open.add(response.on("close", () => open.delete(response))));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const project = await triageProject(
    `candidates: ["sim/small"], steps: ["extract"], runner: evals.openaiRunner({ baseURL: "http://127.0.0.1:${server.address().port}" })`,
  );
  const running = project.startVitest();
  await until(() => open.size > 0);
  running.signal("SIGINT");
  expect((await running.ended).code).not.toBe(0);
  await until(() => open.size === 0);
  expect(JSON.parse(project.read(".agentprism-evals/report.json"))).toMatchObject({
    complete: false,
    problems: expect.arrayContaining([expect.stringContaining("interrupted")]),
  });
});

test.each(["SIGINT", "SIGKILL"])("a trial's copy of the checkout is removed after %s", async (signal) => {
  const project = sandbox.project({
    "evals/a.eval.ts": `${HEAD} import { appendFileSync } from "node:fs";
      const hanging = { id: "agent", run: (_prompt, { cwd }) => new Promise(() => appendFileSync(log, JSON.stringify(cwd) + "\\n")) };
      await describeSubstitution("fix", { baselines: "fixtures/fix.json", candidates: ["sim/small"], runner: hanging, check: () => true });`,
  });
  git(project.root, "init", "-q");
  git(project.root, "add", "-A");
  git(project.root, "commit", "-qm", "First");
  const runner = codingAgent({ fix: ({ write }) => write("sum.js", "a + b") });
  await saveBaseline(
    project.path("fixtures/fix.json"),
    await recordBaseline(`${META} ${inTurn("fix")}`, { runner, cwd: project.root }),
  );
  const running = project.startVitest();
  const copy = await until(() => project.calls()[0]);
  expect(existsSync(`${copy}/simulated.js`)).toBe(true);
  running.signal(signal);
  await until(() => !existsSync(copy));
});
