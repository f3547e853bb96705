import { readdirSync, readFileSync } from "node:fs";
import { expect, inject, onTestFinished, test } from "vitest";
import { openSandbox } from "../project.js";
import { openProvider } from "./provider.js";

const sandbox = openSandbox(inject("scratch"));

const ASK = `export async function ask(env, instructions, input) {
  const body = JSON.stringify({ model: "gpt-4.1", instructions, input, max_output_tokens: 20 });
  const headers = { "content-type": "application/json" };
  const { output } = await (await fetch(env.OPENAI_BASE_URL + "/responses", { method: "POST", headers, body })).json();
  return output[0].content[0].text;
}`;
const APP = `import { readFileSync } from "node:fs";
  import { ask } from "./ask.js";
  const { ticket } = JSON.parse(readFileSync(0, "utf8"));
  const team = await ask(process.env, "Name the team.", ticket);
  if (process.env.CRASH === ticket) throw new Error("a private detail");
  console.log(JSON.stringify({ team, tone: await ask(process.env, "Name the tone.", ticket) }));`;
const RECORD = ["record", "--inputs", "inputs.jsonl", "--workflow", "shop"];
const COMMAND = ["--", "node", "app.js", "--json"];

async function projectWith(files) {
  const provider = await openProvider(({ user }) => `for-${user}`);
  onTestFinished(provider.close);
  const inputs = '\uFEFF{"ticket":"a"}\r\n\r\n{"ticket":"b"}\r\n{"ticket":"c"}\r\n';
  return { provider, project: sandbox.project({ "ask.js": ASK, "app.js": APP, "inputs.jsonl": inputs, ...files }) };
}

test("record goes on after a crash without paying twice, and init writes a suite that guards the app", async () => {
  const { provider, project } = await projectWith();
  const first = await project.cli([...RECORD, ...COMMAND], { ...provider.env, CRASH: "b" });
  expect(first.output).toMatch(/^The app's own tools really run.*\[2\/3, \$0.*line 3: .*a private detail/s);
  expect([first.code, provider.requests.length]).toEqual([1, 5]);
  const second = await project.cli([...RECORD, ...COMMAND], provider.env);
  expect(second.stdout).toContain("Recorded 1 of 3 inputs in fixtures/shop, beside 2 recorded before");
  expect([second.code, provider.requests.length]).toEqual([0, 6]);
  for (const name of readdirSync(project.path("fixtures/shop")))
    expect(readFileSync(project.path(`fixtures/shop/${name}`), "utf8")).not.toContain("the-real-key");

  expect((await project.cli(["init"])).stdout).toMatch(/^The app's own tools really run/);
  const suite = project.read("evals/shop.eval.ts");
  expect(suite).toContain('app: { command: ["node", "app.js", "--json"] }');
  project.write({ "evals/shop.eval.ts": suite.replace(/ *(candidates|cascades|judge):.*\n/g, "") });
  const unchanged = await project.vitest();
  expect([unchanged.code, unchanged.report.spend.calls], unchanged.output).toEqual([0, 0]);

  const crashed = await project.vitest(undefined, { CRASH: "c" });
  expect([crashed.code, crashed.output]).toEqual([1, expect.stringContaining("a private detail")]);
  expect(project.read(".agentprism-evals/report.md") + crashed.suite.advice).not.toContain("a private detail");
});

test("a guard runs no app while its tests are listed, or left out by a filter", async () => {
  const { provider, project } = await projectWith({
    "inputs.jsonl": '{"ticket":"a"}',
    "app.js": `${APP} (await import("node:fs")).appendFileSync("calls.log", "1\\n");`,
    "evals/a.eval.ts": `import { describeSubstitution } from "agentprism-evals";
    import { test } from "vitest";
    await describeSubstitution("shop", { baselines: "fixtures/shop", app: { command: ["node", "app.js"] } });
    test("another", () => {});`,
  });
  await project.cli([...RECORD, ...COMMAND], provider.env);
  const listed = await project.vitest(["list", "evals/"]);
  expect([listed.stdout, listed.calls]).toEqual([expect.stringContaining("shop > verdict: the whole workflow"), []]);
  expect((await project.vitest(["run", "evals/", "-t", "another"])).calls).toEqual([]);
  const chosen = await project.vitest(["run", "evals/", "-t", "the whole workflow"]);
  expect([chosen.code, chosen.calls], chosen.output).toEqual([0, [1]]);
});

test("record stops at its budget, and names a bad line before it runs anything", async () => {
  const { provider, project } = await projectWith({ "bad.jsonl": '{"ticket":"a"}\n{ticket}\n' });
  const bad = await project.cli(["record", "--inputs", "bad.jsonl", ...COMMAND], provider.env);
  expect([bad.code, bad.output, provider.requests]).toEqual([1, expect.stringContaining("bad.jsonl:2"), []]);
  const { code, stdout } = await project.cli([...RECORD, "--budget", "0.0045", "--json", ...COMMAND], provider.env);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { left: 2, failed: [{ line: 3, error: expect.stringContaining("Raise --budget") }] },
  ]);
  expect(provider.requests.length).toBe(2);
});

test("an app does not outlive a record command that is killed", async () => {
  const app =
    'import { writeFileSync } from "node:fs"; setInterval(() => writeFileSync("beat", String(Date.now())), 20);';
  const { project } = await projectWith({ "app.js": app, beat: "" });
  const started = project.start("agentprism-evals/dist/cli/main.js", [...RECORD, ...COMMAND], {});
  await expect.poll(() => project.read("beat"), { timeout: 20_000 }).not.toBe("");
  started.signal("SIGKILL");
  const isStill = async (before) => new Promise((done) => setTimeout(() => done(project.read("beat") === before), 500));
  await expect.poll(() => isStill(project.read("beat")), { timeout: 10_000 }).toBe(true);
});

test("agents and workflowHarness get their cost and stored answers from the proxy", async () => {
  const { provider, project } = await projectWith({
    "evals/a.eval.ts": `import { agentHarness, describeAgent, expectation, trajectory, workflowHarness } from "agentprism-evals";
    import { describeEval } from "vitest-evals";
    import OpenAI from "openai";
    import { ask } from "../ask.js";
    const agent = agentHarness(async (text, { env }) => ({ finalText: await ask(env, "It is " + Date.now(), text) }));
    const cases = ["a", "b"].map((name) => ({ name, instruction: name, expect: [expectation.finalTextEquals("for-" + name)] }));
    await describeAgent("agent", { agents: { agent }, cases, trials: 2 });
    describeEval("by hand", { harness: agent }, (it) => it("answers", async ({ run, expect }) => expect((await run("c")).output).toBe("for-c")));
    const direct = agentHarness(async (text) => {
      const { output_text } = await new OpenAI().responses.create({ model: "gpt-4.1", input: text });
      return { finalText: output_text };
    });
    if (process.env.OPENAI_API_KEY)
      describeEval("past the proxy", { harness: direct }, (it) => it("is allowed", async ({ run, expect }) => expect((await run("e")).output).toBe("for-e")));
    const app = ({ ticket }, { env }) => ask(env, "Name the team.", ticket);
    describeEval("app", { harness: workflowHarness({ app }) }, (it) =>
      it("runs", async ({ run, expect }) => {
        const ran = await run({ args: { ticket: "d" } });
        expect([ran.output, trajectory(ran).steps()[0].slice(0, 9), trajectory(ran).cost() > 0]).toEqual(["for-d", "name-team", true]);
      }));`,
  });
  const first = await project.vitest(undefined, provider.env);
  expect([first.code, provider.requests.length, first.report.spend.calls], first.output).toEqual([0, 7, 7]);
  const [{ results }] = first.report.agentSuites[0].agents[0].cases;
  expect(results).toMatchObject(Array(2).fill({ tokens: 1020, cost: expect.closeTo(0.00216, 5) }));
  const second = await project.vitest();
  expect([second.code, second.report.spend.calls], second.output).toEqual([0, 0]);
});
