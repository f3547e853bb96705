import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { runDynamicWorkflow } from "../../../src/agentprism/embedded/run-workflow.js";
import { WorkflowError } from "../../../src/data/errors.js";
import { folderWith, homeWith } from "../../folders.js";
import { run, script, usage } from "../scripts.js";

const never = () => new Promise(() => {});
const throwing = (error) => () => Promise.reject(error);

describe("a script", () => {
  test("gets a copy of its args, and gives a result of this realm", async () => {
    const args = { list: [1] };
    const { result } = await run("args.list.push(2); return { list: args.list, meta: typeof meta };", { args });
    expect(result).toStrictEqual({ list: [1, 2], meta: "undefined" });
    expect(args).toEqual({ list: [1] });
  });

  test("has no timers, network or modules, and writes nothing", async () => {
    const [home, cwd] = [homeWith(), folderWith()];
    const { result } = await run(
      `log("a"); console.warn("b"); await agent("c", { isolation: "worktree" });
       return [typeof setTimeout, typeof fetch, typeof require, typeof budget, Object.keys(process), process.cwd(), cwd];`,
      { cwd },
    );
    expect(result).toEqual([...Array(4).fill("undefined"), ["cwd"], cwd, cwd]);
    expect([...readdirSync(home), ...readdirSync(cwd)]).toEqual([]);
  });

  test.each([
    [`throw new Error("boom")`, /^boom$/],
    ["undeclared = 1", /undeclared is not defined/],
    [`import fs from "node:fs"`, /cannot import/],
    ["export const other = 1", /exports only meta/],
    ["const { random } = Math; random()", /Math\.random/],
    ["const D = Date; new D()", /new Date/],
    ["new Date(0).constructor.now()", /Date\.now/],
    [`phase("a", {})`, /only a title/],
  ])("fails the run with SCRIPT_ERROR: %s", async (body, reason) => {
    const ended = await run(body);
    expect(ended).toMatchObject({ status: "failed", errorCode: "SCRIPT_ERROR", reason: expect.stringMatching(reason) });
  });

  test("that cannot be parsed throws, as does a missing runner", async () => {
    await expect(run("const")).rejects.toMatchObject({ code: "SCRIPT_VALIDATION_ERROR" });
    await expect(runDynamicWorkflow(script(""), {})).rejects.toThrow(/needs a runner/);
  });

  test("sees its functions as it wrote them", async () => {
    const functions = ["(a) => a + 1", "() => () => ({ a: 1 })", "function f() { for (;;) break; }", "() => /x/"];
    expect((await run(`return [${functions}].map(String);`)).result).toEqual(functions);
  });

  test.each(["\n", "\r\n"])("has call paths in its own lines and columns, with line ends %j", async (end) => {
    const lines = [`const ask = (p) => agent(p);`, `await ask("a");`, `for (const p of ["b"]) await ask(p);`];
    const { calls } = await run(lines.join(end));
    expect(calls.map(({ path }) => path)).toEqual(["2:20<3:7<5:3", "2:20<4:30"]);
  });

  test("has no call path past 64 frames", async () => {
    const { calls } = await run(`const down = (n) => (n ? down(n - 1) : agent("a")); await down(70);`);
    expect(calls[0]).not.toHaveProperty("path");
  });
});

describe("agent()", () => {
  test("hands the runner the request and its identity, without the engine's own options", async () => {
    const cwd = folderWith();
    const { asked, calls, runId } = await run(
      `await agent("p", { label: " l ", cwd: "api", mode: "plan", schema: { type: "string" }, retries: 1, odd: 1 })`,
      { cwd, meta: { backends: { mine: { command: "mine" } } } },
    );
    const { hash, path, inputsHash } = calls[0];
    expect(JSON.parse(JSON.stringify({ ...asked[0], signal: undefined }))).toEqual({
      ...{ prompt: "p", label: "l", cwd: join(cwd, "api"), mode: "plan", schema: { type: "string" } },
      ...{ runId, callIndex: 0, callHash: hash, callPath: path, callInputsHash: inputsHash },
    });
  });

  test("numbers default labels over calls, checkpoints and nested calls", async () => {
    const { asked } = await run(
      `await agent("a"); await checkpoint("?"); await workflow("child"); phase("Fix"); await agent("c", { label: " " });`,
      { workflows: { child: script(`await agent("b")`) } },
    );
    expect(asked.map(({ label }) => label)).toEqual(["agent 1", "agent 3", "Fix agent 4"]);
  });

  test.each([
    [{}, {}, 1],
    [{}, { agentRetries: 1 }, 2],
    [{ retries: 0 }, { agentRetries: 2 }, 1],
    [{ retries: 9 }, {}, 4],
  ])("with %j and %j makes %i attempts, then gives null", async (options, exec, attempts) => {
    const { result, calls, asked } = await run(`return agent("soft", ${JSON.stringify(options)})`, { exec });
    expect([result, calls[0].outcome, calls[0].attempts, asked.length]).toEqual([null, "null", attempts, attempts]);
  });

  test.each([
    ["a plain error", throwing(Object.assign(new Error("reset"), { code: "ECONNRESET" })), "AGENT_EXECUTION_ERROR"],
    ["an error about a timeout", throwing(new Error("socket timeout")), "AGENT_TIMEOUT"],
    ["blank text", () => " \n", "AGENT_EMPTY_OUTPUT"],
  ])("gives null on %s", async (_name, answer, code) => {
    const { result, calls } = await run(`return agent("a")`, { answer });
    expect([result, calls[0].error.code]).toEqual([null, code]);
  });

  test("rejects catchably, without a retry, on another package's non-recoverable error", async () => {
    const answer = throwing({ message: "no", code: "SCHEMA_NONCOMPLIANCE", recoverable: false });
    const { result, asked } = await run(`return agent("a", { retries: 3 }).catch((e) => e.code)`, { answer });
    expect([result, asked.length]).toEqual(["SCHEMA_NONCOMPLIANCE", 1]);
  });

  test.each([[undefined], [Number.NaN], [{ at: new Date(0) }], [[undefined]], [new Map()], [1n]])(
    "fails the run on an answer that is not JSON: %o",
    async (value) => {
      expect((await run(`await agent("a")`, { answer: () => value })).reason).toMatch(/JSON cannot hold/);
    },
  );

  test("gives a copy of the answer, unchecked against the schema", async () => {
    const stored = JSON.parse(`{ "__proto__": 1, "list": [] }`);
    const body = `const a = await agent("a", { schema: { type: "string" } }); a.list.push(1); return Object.keys(a);`;
    expect((await run(body, { answer: () => stored })).result).toEqual(["__proto__", "list"]);
    expect(stored.list).toEqual([]);
  });

  test.each([
    [5, 1e6],
    [1e6, 5],
  ])("times out at the lower of its limit %i and the host's %i", async (timeoutMs, agentTimeoutMs) => {
    const body = `return agent("a", { timeoutMs: ${timeoutMs} })`;
    const { calls, asked } = await run(body, { answer: never, exec: { agentTimeoutMs } });
    expect(calls[0]).toMatchObject({ outcome: "null", error: { code: "AGENT_TIMEOUT" } });
    expect(asked[0].signal.aborted).toBe(true);
  });

  test("sums each attempt's last whole usage report, and estimates tokens without one", async () => {
    const reports = [[usage(1), usage(10, 1)], [usage(20, 2), { total: 5 }], []];
    const answer = (_prompt, { onUsage }) => {
      for (const report of reports.shift()) onUsage(report);
      return reports.length > 0 ? "" : "123456";
    };
    const { calls, tokenUsage } = await run(`await agent("12", { retries: 2 })`, { answer });
    expect(calls[0]).toMatchObject({ usage: usage(30, 3), budgetDebit: 33 });
    expect(tokenUsage).toEqual({ ...usage(30, 3), total: 33 });
  });

  test.each(["{ cwd: 1 }", `{ configOptions: { model: "x" } }`])("refuses %s before any call", async (options) => {
    const { errorCode, asked } = await run(`await agent("a", ${options})`);
    expect([errorCode, asked]).toEqual(["SCRIPT_VALIDATION_ERROR", []]);
  });
});

describe("a run", () => {
  test.each([
    [undefined, 8],
    [2, 2],
    [99, 16],
  ])("with concurrency %s has %i calls open, first come first served", async (concurrency, most) => {
    const open = [0];
    const answer = async () => {
      open.push(open.at(-1) + 1);
      await nextTurn();
      open.push(open.at(-1) - 1);
      return "ok";
    };
    const body = `await parallel([...Array(20).keys()].map((n) => () => agent(String(n))))`;
    const { asked } = await run(body, { answer, exec: { concurrency } });
    expect(Math.max(...open)).toBe(most);
    expect(asked.map(({ prompt }) => Number(prompt))).toEqual([...Array(20).keys()]);
  });

  test("stops at 1000 calls, checkpoints included", async () => {
    const { errorCode, asked } = await run(`await checkpoint("?"); for (;;) await agent("a");`, { answer: () => "ok" });
    expect([errorCode, asked.length]).toEqual(["AGENT_LIMIT_EXCEEDED", 999]);
  });

  test.each([
    ["PROVIDER_USAGE_LIMIT", "paused", "usage_limit"],
    ["AUTH_REQUIRED", "paused", "auth_required"],
    ["SCHEMA_NONCOMPLIANCE", "failed", "why"],
  ])("with an uncaught %s is %s", async (errorCode, status, reason) => {
    const answer = throwing(new WorkflowError("why", errorCode));
    expect(await run(`await agent("a")`, { answer })).toMatchObject({ status, errorCode, reason });
  });

  test("that is aborted cancels its open call and starts no other, whatever the script catches", async () => {
    const controller = new AbortController();
    const answer = () => {
      controller.abort();
      return never();
    };
    const body = `agent("a").catch(() => {}); for (;;) await agent("b").catch(() => {});`;
    const { status, asked, calls } = await run(body, { answer, exec: { signal: controller.signal, concurrency: 1 } });
    await nextTurn();
    expect([status, asked.length, asked[0].signal.aborted]).toEqual(["aborted", 1, true]);
    expect(calls.map(({ error }) => error.code)).toEqual(["WORKFLOW_ABORTED", "WORKFLOW_ABORTED"]);
  });

  test("that was aborted beforehand calls nothing", async () => {
    const ended = await run(`await agent("a")`, { exec: { signal: AbortSignal.abort() } });
    expect(ended).toMatchObject({ status: "aborted", asked: [] });
  });

  test("completes without a call that the script did not await, and cancels it", async () => {
    const { result, asked } = await run(`agent("a"); return 1;`, { answer: never });
    expect([result, asked[0].signal.aborted]).toEqual([1, true]);
  });
});

describe("checkpoint()", () => {
  test("gets the host's answer", async () => {
    const confirm = (text, { choices }) => `${text} ${choices[1]}`;
    const { result, calls } = await run(`return checkpoint("Which?", { choices: ["a", "b"] })`, { exec: { confirm } });
    expect([result, calls[0].origin]).toEqual(["Which? b", "confirm"]);
  });

  test.each([
    ["{}", { result: true }],
    ["{ default: false }", { result: false }],
    [`{ headless: "abort" }`, { status: "failed", errorCode: "WORKFLOW_ABORTED" }],
    [`{ headless: "pause" }`, { status: "paused", errorCode: "CHECKPOINT_REQUIRED" }],
  ])("without a host follows %s", async (options, expected) => {
    expect(await run(`return checkpoint("?", ${options})`)).toMatchObject(expected);
  });
});

describe("workflow()", () => {
  const workflows = { child: script("return agent(args)"), deep: script(`return workflow("child", "x")`) };

  test("runs a saved or inline script in its own scope, and shares usage", async () => {
    const answer = (prompt, { onUsage }) => onUsage(usage(5)) ?? prompt;
    const body = `return [await agent("a"), await workflow("child", "b"), await workflow(args, "c")]`;
    const { result, asked, calls, runId, tokenUsage } = await run(body, { workflows, answer, args: workflows.child });
    expect([result, calls.length, tokenUsage.total]).toEqual([["a", "b", "c"], 1, 15]);
    expect(asked.map((call) => `${call.runId.replace(runId, "")}#${call.callIndex}`)).toEqual([
      "#0",
      "-nested1#0",
      "-nested2#0",
    ]);
  });

  test.each([
    [`await workflow("deep")`, /one level/],
    [`await Promise.all([workflow("child", "a"), workflow("child", "b")])`, /one child at a time/],
    [`await workflow("constructor")`, /no workflow has that name/],
  ])("refuses %s", async (body, reason) => {
    expect((await run(body, { workflows })).reason).toMatch(reason);
  });
});
