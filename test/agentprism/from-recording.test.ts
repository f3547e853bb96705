import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadBaseline, recordBaseline, runIsolation, runPropagation, trajectory } from "../../src/core.js";
import { folderWith } from "../folders.js";
import { PRICES, simulated, USAGE } from "../simulated.js";
import { checkout, inTurn, META } from "../workspace/trials.js";
import { storedRun } from "./stored-run.js";

const CHILD = `${META} return agent("Hunt", { label: "hunt", schema: { type: "object" } })`;
const PARENT = `${META} const { wins } = await workflow("child");
await parallel(wins.map((win) => () => agent("Check " + win.name, { label: "check:" + win.name, schema: { type: "object" } })));
return agent("Sum up " + wins.length, { label: "report", mode: "plan" });`;

const hunter = (name) =>
  simulated({
    change: (_prompt, { label }) => (label === "hunt" ? { wins: [{ name }, { name: "b" }] } : { ok: true }),
  });

async function imported(script, runner, { files = {}, cwd = folderWith(files) } = {}) {
  const file = await storedRun(script, { runner, root: folderWith(), cwd, workflows: { child: CHILD } });
  return loadBaseline(file, { project: cwd });
}

const history = (...tools) => tools.map(([toolName, text]) => ({ role: "tool", kind: "toolCall", toolName, text }));

test("a nested workflow's calls are counted and named, and the parent's later calls are testable", async () => {
  const baseline = await imported(PARENT, hunter("a".repeat(90)));
  expect(trajectory(baseline, { prices: PRICES }).cost()).toBeCloseTo(0.04);
  expect(
    baseline.calls.map(({ step, untestable, options }) => [step, untestable, options.schema ?? options.mode]),
  ).toEqual([
    ["hunt", expect.stringContaining("nested workflow"), undefined],
    ["check", undefined, { type: "object" }],
    ["check", undefined, { type: "object" }],
    ["report", undefined, "plan"],
  ]);
  expect(baseline.unreplayable).toMatch(/<name>\.workflow\.js/);
});

test.each([
  ["are served if their answers are short enough to be recorded", "a", []],
  ["are otherwise made again", "a".repeat(90), ["hunt"]],
])("with the child's script the workflow is rerun, and its calls %s", async (_name, win, live) => {
  const baseline = await imported(PARENT, hunter(win), { files: { "flows/child.workflow.js": CHILD } });
  const runner = hunter(win);
  const { result } = await runPropagation({ baseline, runner, cwd: "/w" });
  expect([result, runner.calls.map(({ label }) => label)]).toEqual([baseline.result, live]);
});

test("a shell whose command is not recorded may have written, even beside an editor", async () => {
  const cwd = checkout();
  const tools = { format: ["Bash", "Terminal"], test: ["Bash", "npm test"], edit: ["Edit", "Edit sum.js"] };
  const change = (label, { onHistory }) => {
    onHistory(history(tools[label]));
    writeFileSync(join(cwd, "sum.js"), label);
  };
  const { calls } = await imported(`${META} ${inTurn("format", "test", "edit")}`, simulated({ change }), { cwd });
  expect(calls.map(({ wrote }) => wrote)).toEqual([true, undefined, true]);
});

test.each(["mcp__structured_output__StructuredOutput", "structured_output_StructuredOutput"])(
  "a step whose only tool is %s, of the kind other, can go to an API model",
  async (title) => {
    const change = (_prompt, { onHistory }) => void onHistory(history(["other", title]));
    const baseline = await imported(`${META} ${inTurn("reply")}`, simulated({ change }));
    const asStoredBefore = { ...baseline, calls: [{ ...baseline.calls[0], tools: [{ name: "other", title }] }] };
    expect(baseline.calls[0].tools).toEqual([]);
    const live = [{ step: "reply", model: "sim/small" }];
    expect((await runIsolation({ baseline: asStoredBefore, runner: simulated(), live, cwd: "/w" })).status).toBe(
      "completed",
    );
  },
);

test.each([
  ["codex", [["read", "Read a"]], 0, null],
  ["codex", [], 0, 0.01],
  ["opencode", [["read", "Read a"]], 0.5, 0.5],
  ["claude", [["Read", "Read a"]], 0, 0.01],
])("a call on %s with the tools %j and a reported cost of %d costs %s", async (backendId, tools, cost, expected) => {
  async function run(_prompt, { onSessionOpen, onUsage, onHistory }) {
    onSessionOpen({ backendId });
    onUsage({ ...USAGE, cost });
    onHistory(history(...tools));
    return "ok";
  }
  const script = `${META} ${inTurn("look")}`;
  for (const baseline of [
    await imported(script, { run }),
    await recordBaseline(script, { runner: { run, tools: false } }),
  ])
    expect(trajectory(baseline, { prices: PRICES }).cost()).toBe(expected);
});

test("an option of agent() that no engine knows is kept on its call", async () => {
  const script = `${META} const more = { temperature: 0 }; await agent("a", { label: "a", ...more, system: "Be brief" }); ${inTurn("b")}`;
  for (const { calls } of [await imported(script, simulated()), await recordBaseline(script, { runner: simulated() })])
    expect(calls.map(({ unknownOptions }) => unknownOptions)).toEqual([["temperature", "system"], undefined]);
});
