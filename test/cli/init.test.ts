import { expect, onTestFinished, test } from "vitest";
import { openProvider } from "../apps/provider.js";
import { answer, recorder, SCRIPT } from "../shop.js";
import { chat, exported } from "../traces/spans.js";
import { sandbox } from "../vitest/triage-project.js";

const APP = `import { readFileSync } from "node:fs";
  const content = "Reply to ticket " + JSON.parse(readFileSync(0, "utf8")).n;
  const body = JSON.stringify({ model: "gpt-4.1", messages: [{ role: "user", content }] });
  const headers = { "content-type": "application/json" };
  const reply = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body });
  console.log(JSON.stringify((await reply.json()).choices[0].message.content));`;

async function recorded(runs, files) {
  const provider = await openProvider(answer);
  onTestFinished(provider.close);
  const project = sandbox.project({ "workflows/triage.js": SCRIPT, "record.js": recorder(runs), ...files });
  await project.start(`../${project.root.split("/").at(-1)}/record.js`, [], provider.env).ended;
  return { project, env: provider.env };
}

const verdictsIn = ({ steps }) => steps.map(({ candidates }) => [...new Set(candidates.map(({ verdict }) => verdict))]);

test("the suites that init writes for a script, a trace and an app reach their verdicts", async () => {
  const spans = Array.from({ length: 40 }, (_, at) => {
    const user = `Reply to ticket ${at + 1}`;
    const body = { model: "gpt-4.1", messages: [{ role: "user", content: user }] };
    return chat({ trace: at + 1, body, message: { content: answer({ model: body.model, user }) } });
  });
  const inputs = [1, 2, 3, 4, 5].map((n) => JSON.stringify({ n })).join("\n");
  const { project, env } = await recorded(40, { "traces.jsonl": exported(spans), "app.js": APP, inputs });
  await project.cli(["import", "traces.jsonl"]);
  await project.cli(["record", "--inputs", "inputs", "--workflow", "app", "--", "node", "app.js"], env);
  await project.cli(["init"], env);

  const { code, output, report } = await project.vitest(undefined, env);
  expect([code, report?.complete], output).toEqual([0, true]);
  expect(report.suites.map((suite) => [suite.name, verdictsIn(suite), suite.workflow?.verdict])).toEqual([
    ["app", [["promising"]], "promising"],
    ["shop", [["comparable"]], undefined],
    ["triage", [["comparable"], ["comparable"]], "comparable"],
  ]);
});

test("with one maker's key and a config of the user's, the command that init prints decides the typed step", async () => {
  const config = 'export default { test: { setupFiles: "./no-network.js" } };';
  const { project, env } = await recorded(4, { "vitest.config.js": config, "no-network.js": "throw new Error();" });
  const { OPENAI_API_KEY: _, ...anthropic } = env;
  const { command } = JSON.parse((await project.cli(["init", "--json"], anthropic)).stdout);
  const { code, output, suite } = await project.vitest(command.split(" ").slice(2), anthropic);
  expect([code, project.read("vitest.config.js")], output).toEqual([0, config]);
  expect(verdictsIn(suite)).toEqual([["promising"]]);
});
