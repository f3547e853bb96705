import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runsFolder } from "../../../src/agentprism/run-store.js";
import { cascadeRunner } from "../../../src/cascade.js";
import {
  agentprism,
  loadBaseline,
  recordBaseline,
  recordingRunner,
  runDynamicWorkflow,
  runPropagation,
  WorkflowError,
} from "../../../src/core.js";
import { folderWith, git, homeWith } from "../../folders.js";
import { SCRIPT, simulated, USAGE } from "../../simulated.js";
import { verdicts } from "../../study/project.js";
import { HEAD, sandbox } from "../../vitest/triage-project.js";
import { checkout, codingAgent, record, trials } from "../../workspace/trials.js";

const meta = (more = "") => `export const meta = { name: "notes", description: "d", ${more} };`;
const AGENT = { command: process.execPath, args: [fileURLToPath(new URL("simulated-acp-agent.js", import.meta.url))] };

describe("by shape", () => {
  class WorkflowManager {
    constructor({ agent, cwd }) {
      this.runSync = (script, args, exec) => runDynamicWorkflow(script, { runner: agent, cwd, args, exec });
    }
    dispose() {}
  }
  const stub = { WorkflowManager, WorkflowError, createAcpRunner: () => ({ ...simulated(), dispose() {} }) };

  test("anything but the SDK is refused", () => {
    expect(() => agentprism({})).toThrow("import * as sdk");
  });

  test("a mistyped prefix is not sent to the default backend", async () => {
    await expect(agentprism(stub).runner.run("Hi", { model: "cluade/haiku" })).rejects.toThrow(
      'no backend for "cluade/haiku"',
    );
  });

  test("Codex's tokens are summed from its events, and are not priced as if its last request were all", async () => {
    let listener = (_event) => {};
    const session = { backendId: "codex", sessionId: "1" };
    async function run(_prompt, { runId, onSessionOpen, onUsage }) {
      onSessionOpen(session);
      for (const used of [400, 400, 1000]) listener({ runId, update: { sessionUpdate: "usage_update", used } });
      listener({ runId: "another", update: { sessionUpdate: "usage_update", used: 7 } });
      onUsage(USAGE);
      return "ok";
    }
    const on = (_event, given) => {
      listener = given;
    };
    const [onUsage, onSessionOpen] = [vi.fn(), vi.fn()];
    const { runner } = agentprism({ ...stub, createAcpRunner: () => ({ run, on }) });
    await runner.run("Hi", { model: "codex", onUsage, onSessionOpen });
    expect(onUsage).toHaveBeenCalledWith({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 1400, cost: 0 });
    expect(onSessionOpen).toHaveBeenCalledWith(session);
  });

  test("a word in the arguments does not choose the engine", async () => {
    homeWith();
    const started = vi.fn();
    class Counted extends WorkflowManager {
      dispose = started;
    }
    const options = { runner: simulated(), args: { topic: "frontier" }, tiers: { small: "sim/small" } };
    const engine = agentprism({ ...stub, WorkflowManager: Counted });
    await engine.run(`${meta()} return agent(args.topic)`, options);
    await engine.run(`${meta()} return agent(args.topic, { tier: "small" })`, options);
    expect(started).toHaveBeenCalledTimes(1);
  });

  test("a script's own backend needs approval", async () => {
    const script = `${meta('backends: { mine: { command: "mine" } }')} return 1`;
    await expect(agentprism(stub).run(script, { runner: simulated() })).rejects.toThrow("allowScriptBackends");
    expect((await agentprism(stub, { allowScriptBackends: true }).run(script, { runner: simulated() })).result).toBe(1);
  });
});

const built = process.env.AGENTPRISM_SDK;
const entry = built && pathToFileURL(built.endsWith(".js") ? built : join(built, "dist/index.js")).href;

describe.skipIf(!built)("on the real SDK (set AGENTPRISM_SDK to a built @automatalabs/workflows)", async () => {
  const sdk = built && (await import(entry));
  const engineWith = (options = {}) => {
    const engine = agentprism(sdk, options);
    onTestFinished(() => engine.dispose());
    return engine;
  };

  /** A git project in whose store the SDK itself has recorded one run of `script`. */
  async function recorded(script, runner, args = undefined) {
    const HOME = homeWith();
    const ignored = "calls.log\nevals\nfixtures\nnode_modules\n";
    const project = sandbox.project({ "notes.txt": "committed-notes", ".gitignore": ignored });
    git(project.root, "init", "-q");
    git(project.root, "add", "-A");
    git(project.root, "commit", "-qm", "First");
    const { runId } = await sdk.runDynamicWorkflow(script, { runner, args, cwd: project.root });
    const store = () => globSync("**", { cwd: HOME, dot: true, onlyFiles: false }).sort();
    return { ...project, HOME, store, file: join(runsFolder(project.root), `${runId}.json`) };
  }

  test("a baseline is the same from either engine, replays on either, and leaves the store alone", async () => {
    const { file, store } = await recorded(SCRIPT, simulated(), { n: 1 });
    const [before, engine] = [store(), engineWith()];
    const baseline = await loadBaseline(file, { engine });
    expect(baseline).toEqual(await loadBaseline(file));
    const runner = simulated();
    const { result } = await runPropagation({
      baseline,
      engine,
      runner,
      live: [{ step: "extract", model: "sim/sloppy" }],
    });
    expect([result.amount, runner.calls.map(({ label }) => label), store()]).toEqual([1, ["extract", "reply"], before]);
  });

  test("the built-in helpers of a real recording are testable, and are served on both engines", async () => {
    const script = `${meta('model: "sim/big"')} return (await verify("a claim")).real`;
    const baseline = await loadBaseline((await recorded(script, { run: async () => ({ real: true }) })).file);
    expect(baseline.calls.map(({ untestable }) => untestable)).toEqual([undefined, undefined]);
    for (const engine of [undefined, engineWith()]) {
      const { result, report } = await runPropagation({ baseline, engine, runner: simulated() });
      expect([result, report.calls.map(({ mode }) => mode)]).toEqual([true, ["served", "served"]]);
    }
  });

  test("a cascade runs inside the SDK, which counts the tokens of both its calls", async () => {
    homeWith();
    const keep = { rule: "outcome", field: "kind", values: ["bug"] };
    const policy = {
      format: 1,
      step: "classify",
      recorded: "sim/big",
      first: { model: "sim/small" },
      keep,
      timeoutMs: 9000,
    };
    const asked = async (n) => {
      const inner = simulated();
      const run = await sdk.runDynamicWorkflow(SCRIPT, {
        runner: cascadeRunner(policy, inner),
        args: { n },
        cwd: folderWith(),
      });
      return [run.result.kind, inner.calls.map(({ model }) => model.slice(4)).join(), run.tokenUsage.total];
    };
    expect(await asked(1)).toEqual(["bug", "small,big,big", 3 * USAGE.total]);
    expect(await asked(2)).toEqual(["billing", "small,big,big,big", 4 * USAGE.total]);
  });

  test("the SDK's own runner takes over from a cheap agent that dies", async () => {
    const agents = sdk.createAcpRunner({
      backends: { reader: AGENT, cheap: { command: process.execPath, args: ["-e", ""] } },
    });
    const keep = { rule: "small", atMost: 99 };
    const policy = { format: 1, step: "read", recorded: "reader", first: { model: "cheap" }, keep, timeoutMs: 9000 };
    const [onDecision, onSessionOpen] = [vi.fn(), vi.fn()];
    const runner = cascadeRunner(policy, agents, { onDecision });
    onTestFinished(() => runner.dispose());
    const options = { label: "read", model: "reader", cwd: folderWith({ "notes.txt": "hello" }) };
    expect(await runner.run("Read", { ...options, onSessionOpen })).toBe(await agents.run("Read", options));
    expect(onDecision.mock.calls).toMatchObject([[{ kept: false, reason: "failed" }]]);
    expect(onSessionOpen.mock.calls).toMatchObject([[{ backendId: "reader", sessionId: expect.any(String) }]]);
  });

  test("our errors keep their meaning inside the SDK", async () => {
    homeWith();
    const runner = { run: () => Promise.reject(new WorkflowError("Off schema.", "SCHEMA_NONCOMPLIANCE")) };
    expect(await engineWith().run(SCRIPT, { runner, args: {} })).toMatchObject({
      status: "failed",
      errorCode: "SCHEMA_NONCOMPLIANCE",
    });
  });

  test("an ACP agent's tool calls arrive with their arguments, and its refusal is its own fault", async () => {
    homeWith();
    const engine = engineWith({ acp: { backends: { reader: AGENT } } });
    const cwd = folderWith({ "notes.txt": "hello" });
    const { calls } = await recordBaseline(`${meta('model: "reader"')} return agent("Read")`, {
      engine,
      runner: engine.runner,
      cwd,
    });
    expect(calls).toMatchObject([
      { result: "hello", backend: "reader", tools: [{ name: "read", args: { path: "notes.txt" } }] },
    ]);
    await expect(engine.runner.run("forbidden", { model: "reader", cwd })).rejects.toMatchObject({
      code: "AGENT_REFUSED",
    });
  });

  test("a run through recordingRunner is imported with its nested call, its tool arguments and its files", async () => {
    const runner = recordingRunner(sdk.createAcpRunner({ backends: { reader: AGENT } }));
    onTestFinished(() => runner.dispose());
    const child = `${meta('model: "reader"')} return agent("Read", { label: "read" })`;
    const { file, root } = await recorded(`${meta()} return workflow(${JSON.stringify(child)})`, runner);
    const { format, unreplayable, calls } = await loadBaseline(file, { project: root });
    expect([format, unreplayable, calls]).toMatchObject([
      3,
      undefined,
      [{ label: "read", result: "committed-notes", saw: 0, tools: [{ args: { path: "notes.txt" } }] }],
    ]);
  });

  test("a call that the SDK isolates in a worktree saw only committed files, and so does its trial", async () => {
    homeWith();
    const cwd = checkout();
    const steps = { fix: ({ write }) => write("sum.js", "edited"), apart: ({ read }) => read("sum.js") };
    const body = 'await agent("a", { label: "fix" }); return agent("b", { label: "apart", isolation: "worktree" })';
    const baseline = await record(body, steps, { cwd, engine: engineWith() });
    const { answer } = await trials(cwd).isolate(baseline, "apart", codingAgent(steps));
    expect([baseline.result, answer]).toEqual(["a - b\n", "a - b\n"]);
  });

  test("from the store to a verdict on another harness, in a copy at the recorded commit", async () => {
    const acp = { backends: { first: AGENT, second: AGENT } };
    const project = await recorded(
      `${meta('model: "first"')} return agent("Read", { label: "read" })`,
      engineWith({ acp }).runner,
    );
    const env = { HOME: project.HOME };
    expect((await project.cli(["import", "notes"], env)).code).toBe(0);
    project.write({
      "notes.txt": "edited-since",
      "evals/a.eval.ts": `${HEAD} import * as sdk from "${entry}";
        await describeSubstitution("notes", { baselines: "fixtures/notes", engine: evals.agentprism(sdk, { acp: ${JSON.stringify(acp)} }),
          candidates: ["second"], trials: 3, margin: 0.7, prices: { first: PRICES["sim/big"], second: PRICES["sim/small"] } });`,
    });
    const before = project.store();
    const { code, suite } = await project.vitest(undefined, env);
    expect([code, verdicts(suite), project.store()]).toEqual([0, { "read second": "promising" }, before]);
    expect(suite.workflow).toMatchObject({
      verdict: "promising",
      swaps: { read: "second" },
      cost: { crossHarness: true },
    });
  });

  test("native isolation scores an answer whose run diverges later, and explains a refusal", async () => {
    const script = SCRIPT.replace("const reply", 'if (amount < 5) await agent("Never recorded"); const reply');
    const project = await recorded(script, simulated(), { n: 1 });
    project.write({
      "evals/a.eval.ts": `${HEAD} import * as sdk from "${entry}";
        await describeSubstitution("native", { baselines: ${JSON.stringify(project.file)}, engine: evals.agentprism(sdk, { isolation: "native" }),
          runner: simulated({ log }), candidates: ["sim/small", "sim/sloppy"], steps: ["extract"], trials: 5, margin: 0.5, confirm: false });`,
    });
    const [env, before] = [{ HOME: project.HOME }, project.store()];
    const { suite } = await project.vitest(undefined, env);
    expect([verdicts(suite), project.store()]).toEqual([
      { "extract sim/small": "promising", "extract sim/sloppy": "not-comparable" },
      before,
    ]);

    project.write({ "untracked.txt": "" });
    const { code, report } = await project.vitest(undefined, env);
    expect([code, report.problems.join(), existsSync(project.file)]).toEqual([
      1,
      expect.stringMatching(/checkout has changed.*Leave out isolation/),
      true,
    ]);
  });
});
