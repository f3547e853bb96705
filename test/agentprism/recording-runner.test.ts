import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadBaseline, recordingRunner, runDynamicWorkflow } from "../../src/core.js";
import { folderWith } from "../folders.js";
import { checkout, codingAgent, inTurn, META, trials } from "../workspace/trials.js";
import { storedRun } from "./stored-run.js";

const LONG = "A long answer. ".repeat(9);
const STEPS = {
  fix: ({ write }) => write("sum.js", "a + b") ?? LONG,
  review: ({ read }) => read("sum.js") + read("notes"),
};
const CHILD = `${META} return agent("Fix it", { label: "fix", mode: "edit" })`;

async function production(body, options = {}) {
  const [cwd, root] = [checkout({ "sum.js": "a - b", "flows/child.workflow.js": CHILD }), folderWith()];
  writeFileSync(join(cwd, "notes"), "!");
  const runner = recordingRunner(codingAgent(STEPS), { persistenceRoot: root });
  const file = await storedRun(`${META} ${body}`, { runner, root, cwd, workflows: { child: CHILD }, ...options });
  const [name] = readdirSync(join(root, "agentprism-evals"));
  return { cwd, file, log: join(root, "agentprism-evals", name) };
}

test("an imported run has its nested calls, its files and its latency", async () => {
  const { cwd, file } = await production(`await workflow("child"); ${inTurn("review")}`);
  const baseline = await loadBaseline(file, { project: cwd });
  expect(baseline.calls).toMatchObject([
    { label: "fix", result: LONG, options: { mode: "edit" }, wrote: true, durationMs: expect.any(Number) },
    { label: "review", tools: [{ args: { path: "sum.js" } }, {}] },
  ]);
  const agent = codingAgent(STEPS);
  expect([(await trials(cwd).rerun(baseline, "review", agent)).result, agent.calls]).toEqual([
    ["a + b!"],
    ["review sim/small"],
  ]);
});

test("without the child's script its calls are still cases, and the run cannot be rerun", async () => {
  const { file } = await production(`await workflow("child"); ${inTurn("review")}`);
  const { calls, unreplayable } = await loadBaseline(file, { project: folderWith() });
  expect([calls.map(({ untestable }) => untestable), calls[0].options.mode]).toEqual([[undefined, undefined], "edit"]);
  expect(unreplayable).toMatch(/script of a nested workflow/);
});

test("the log holds no credential, and one that is damaged is named", async () => {
  const mcpServers = [{ name: "db", env: [{ name: "DB_PASSWORD", value: "made-up-4-this-test" }] }];
  const { file, log } = await production('return agent("Go", { label: "review", mcpServers: args })', {
    args: mcpServers,
  });
  expect(readFileSync(log, "utf8")).not.toContain("made-up-4-this-test");
  appendFileSync(log, '{"event":"cut sh');
  expect((await loadBaseline(file)).format).toBe(3);
  appendFileSync(log, "\n");
  await expect(loadBaseline(file)).rejects.toThrow(/calls\.jsonl: line \d+ is damaged/);
});

test("a fault of the recording, or of its handler, leaves the run as it would have been", async () => {
  const onError = vi.fn(() => Promise.reject(new Error("The handler fails too")));
  const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const runner = recordingRunner(codingAgent(STEPS), {
    persistenceRoot: join(folderWith({ file: "" }), "file"),
    onError,
  });
  const { result } = await runDynamicWorkflow(`${META} ${inTurn("fix", "review")}`, { runner, cwd: checkout() });
  expect([result, onError.mock.calls.length > 0]).toEqual([[LONG, "a + bnone"], true]);
  warning.mockRestore();
});

test("the runner's errors, reports and other members pass through", async () => {
  const failure = new Error("No");
  class Runner {
    #process = 7;
    async run(_prompt, { onSessionOpen }) {
      onSessionOpen({ backendId: "claude", sessionId: "1" });
      throw failure;
    }
    forceKill() {
      return this.#process;
    }
  }
  const [runner, onSessionOpen] = [recordingRunner(new Runner(), { persistenceRoot: folderWith() }), vi.fn()];
  await expect(runner.run("Go", { runId: "r", cwd: folderWith(), onSessionOpen })).rejects.toBe(failure);
  expect(onSessionOpen).toHaveBeenCalledWith({ backendId: "claude", sessionId: "1" });
  expect(["forceKill" in runner, runner.forceKill(), "dispose" in runner, runner.on]).toEqual([
    true,
    7,
    false,
    undefined,
  ]);
});
