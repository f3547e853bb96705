import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { recordBaseline, runPropagation, trajectory, WorkflowError } from "../../src/core.js";
import { PRICES, SCRIPT, simulated } from "../simulated.js";

const meta = 'export const meta = { name: "w", description: "d", model: "sim/big" };';
const record = (body, answer, options = {}) =>
  recordBaseline(`${meta} ${body}`, { runner: simulated({ change: answer }), ...options });
const small = (step) => [{ step, model: "sim/small" }];

async function rerun(baseline, live, change, options = {}) {
  const runner = simulated({ change, ...options.traits });
  const outcome = await runPropagation({ baseline, live, runner, cwd: "/w", ...options });
  return { ...outcome, asked: runner.calls.map(({ label, model }) => `${label} ${model}`) };
}

const triage = await recordBaseline(SCRIPT, { runner: simulated(), args: { n: 1 } });

test("an equal answer leaves everything downstream served", async () => {
  expect(await rerun(triage, small("extract"))).toMatchObject({ result: triage.result, asked: ["extract sim/small"] });
});

test("a changed answer flows on, and only the calls that it changes run live, on their own model", async () => {
  const { result, asked } = await rerun(triage, [{ step: "classify", model: "sim/small" }], (_p, { label }) =>
    label === "classify" ? { kind: "billing" } : undefined,
  );
  expect([result.reply, asked]).toEqual([
    "Thanks for this: Reply to billing 1 about 10",
    ["classify sim/small", "reply sim/big"],
  ]);
});

test("a changed script runs live only what changed", async () => {
  expect((await rerun(triage, [], undefined, { script: SCRIPT.replace("Extract from", "Read") })).asked).toEqual([
    "extract sim/big",
  ]);
  expect((await rerun(triage, [], undefined, { script: `// A comment\n${SCRIPT}` })).asked).toEqual([]);
});

test("a wider fan-out runs its new members live", async () => {
  const body =
    'const items = await agent("find", { label: "find", schema: {} }); return parallel(items.map((x) => () => agent("check " + x, { label: "check:" + x })))';
  const answer = (items) => (prompt) => (prompt === "find" ? items : prompt);
  const outcome = await rerun(await record(body, answer(["a", "b"])), small("find"), answer(["b", "c", "a"]));
  expect(outcome).toMatchObject({
    result: ["check b", "check c", "check a"],
    asked: ["find sim/small", "check:c sim/big"],
  });
  expect(trajectory(outcome, { prices: PRICES }).cost("check")).toBeCloseTo(0.03);
});

test("identical calls each get their own recorded answer", async () => {
  let count = 0;
  const baseline = await record(
    'return parallel([1, 2, 3].map(() => () => agent("vote", { label: "vote" })))',
    () => `vote ${++count}`,
  );
  expect(await rerun(baseline, [])).toMatchObject({ result: ["vote 1", "vote 2", "vote 3"], asked: [] });
});

test("answers reach the script in recorded order, however fast they come", async () => {
  const body =
    'const seen = []; await parallel(["a", "b"].map((x) => async () => seen.push(await agent(x, { label: x })))); return seen';
  const slow = (late) => async (prompt) => (prompt === late ? sleep(20, prompt) : prompt);
  expect((await rerun(await record(body, slow("a")), small("b"), slow("b"))).result).toEqual(["b", "a"]);
});

test("an answer that crashes the script is the candidate's fault", async () => {
  const baseline = await record('return (await agent("a", { label: "a", schema: {} })).list.length', () => ({
    list: [],
  }));
  expect(await rerun(baseline, small("a"), () => ({}))).toMatchObject({
    status: "failed",
    error: { outcome: "fault" },
  });
});

test.each([true, false])(
  "a provider's error (recoverable: %s) that the script swallows is an error, and buys nothing more",
  async (recoverable) => {
    const baseline = await record(
      'const a = await agent("a", { label: "a" }).catch(() => null); return agent("b " + a, { label: "b" }).catch(() => "fine")',
      () => "ok",
    );
    const outcome = await rerun(baseline, small("a"), () =>
      Promise.reject(new WorkflowError("503", "AGENT_EXECUTION_ERROR", { recoverable })),
    );
    expect(outcome).toMatchObject({ status: "error", error: { message: "503" }, asked: ["a sim/small"] });
  },
);

test("an error that a retry mends is none", async () => {
  const baseline = await record('return agent("a", { label: "a", retries: 1 })', () => "ok");
  const flaky = (_prompt, { retry }) => (retry ? "ok" : Promise.reject(new Error("503")));
  expect(await rerun(baseline, small("a"), flaky)).toMatchObject({ status: "completed", result: "ok" });
});

test("a checkpoint gets its recorded answer, and a new one is reported and gets its default", async () => {
  const body = 'return checkpoint("Ship " + (await agent("a", { label: "a" })) + "?", { default: "no" })';
  const baseline = await record(body, () => "v1", { exec: { confirm: () => "yes" } });
  expect(await rerun(baseline, small("a"), () => "v1")).toMatchObject({ result: "yes", report: { notes: [] } });
  expect(await rerun(baseline, small("a"), () => "v2")).toMatchObject({
    result: "no",
    report: { notes: [expect.stringContaining("Ship v2?")] },
  });
});

test("everything from the first writing call runs live, unless nothing changes at all", async () => {
  const body = 'for (const label of ["plan", "edit", "test"]) await agent(label, { label })';
  const baseline = await record(body, (prompt, { onHistory }) => {
    onHistory(prompt === "edit" ? [{ role: "tool", kind: "toolCall", text: "a.ts", toolName: "Edit" }] : []);
    return "ok";
  });
  expect((await rerun(baseline, small("test"), () => "ok", { traits: { tools: true } })).asked).toEqual([
    "edit sim/big",
    "test sim/small",
  ]);
  expect((await rerun(baseline, [])).asked).toEqual([]);
});

test("a trajectory answers by step, label, phase, order and round", async () => {
  const body = `phase("Hunt"); for (const round of [1, 2, 3]) await parallel(["x", "y"].map((area) => () => agent("hunt", { label: "hunt " + round + ":" + area })));
    phase("Write"); await agent("sum up", { label: "report" })`;
  const run = trajectory(await record(body, () => "ok"));
  expect([run.steps(), run.count({ label: "hunt *:x" }), run.count({ phase: "Write" }), run.rounds("hunt")]).toEqual([
    ["hunt", "report"],
    3,
    1,
    3,
  ]);
  expect([run.inOrder("hunt", "report"), run.inOrder("report", "hunt"), run.inOrder("hunt", "absent")]).toEqual([
    true,
    false,
    false,
  ]);
  expect(() => run.count({ lable: "x" })).toThrow('no "lable"');
});

test.each([false, true])(
  "an answer waits its turn, and the wait is no part of its timeoutMs (nested: %s)",
  async (nested) => {
    const body = `const order = [];
    const ask = async (label, options) => order.push(await agent(label, { label, ...options }));
    await parallel([() => ask("slow"), () => ask("quick", { timeoutMs: 50 })]);
    return order;`;
    const workflows = { child: `${meta} ${body}` };
    const baseline = await record(nested ? 'return workflow("child")' : body, (prompt) => prompt, { workflows });
    const { result } = await rerun(baseline, small("slow"), (prompt) => sleep(150, prompt));
    expect(result).toEqual(["slow", "quick"]);
  },
);
