import { readFileSync } from "node:fs";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { formatBaseline } from "../../src/baseline/baseline-file.js";
import { cascadeFetch } from "../../src/cascade.js";
import { recordApp } from "../../src/core.js";
import { useProvider } from "../apps/apps.js";
import { runCommand } from "../cli/run-command.js";
import { numberIn, projectWith, shape } from "../study/project.js";
import { importOf } from "../traces/import-of.js";
import { chat, exported } from "../traces/spans.js";

const [DEAR, CHEAP] = ["gpt-4.1", "gpt-4.1-nano"];
const NUMBERS = Array.from({ length: 52 }, (_, at) => at + 1);
const schema = shape({ kind: { enum: ["bug", "billing"] } });
const lookup = { name: "lookup", parameters: shape({ ticket: { type: "number" } }) };
const kindOf = (n) => JSON.stringify({ kind: n % 3 ? "bug" : "billing" });

/** Every fourth ticket is long, and the cheap model gets those wrong. */
const requestFor = (n, more = {}) => ({
  model: DEAR,
  messages: [
    { role: "system", content: "Classify this ticket." },
    { role: "user", content: `Ticket ${n}${" and so on".repeat(n % 4 ? 0 : 50)}` },
  ],
  response_format: { type: "json_schema", json_schema: { name: "kind", schema } },
  ...more,
});
function models({ model, user, tools, results }) {
  const n = numberIn(user);
  if (tools && results.length === 0) return { calls: [["lookup", { ticket: n }]] };
  return kindOf(model === CHEAP && n % 4 === 0 ? Number(n % 3 === 0) : n);
}

const appWith =
  (more) =>
  async ({ n }, { env, fetch }) => {
    const { completions } = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY, fetch }).chat;
    const request = requestFor(n, more);
    for (;;) {
      const { message } = (await completions.create(request)).choices[0];
      if (!message.tool_calls) return JSON.parse(message.content);
      request.messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "Open." });
    }
  };

async function traces() {
  const spans = NUMBERS.map((n) => chat({ trace: n, body: requestFor(n), message: { content: kindOf(n) } }));
  return (await importOf(exported(spans))).baselines;
}

async function runsOf(app) {
  const baselines = [];
  for (const n of NUMBERS) baselines.push(await recordApp(app, { workflow: "triage", args: { n } }));
  return baselines;
}

test.for([
  ["traces", appWith(), /^Comparable step by step/, 1],
  ["an app", appWith(), /^Move/, 1],
  ["an app with a tool loop", appWith({ tools: [{ type: "function", function: lookup }] }), /^Move/, 2],
])("the policy that is found on %s, and that apply writes, runs in the client", async ([name, app, advice, turns]) => {
  const { env, requests } = await useProvider(models);
  const { root, write, run } = await projectWith({ baselines: 0 });
  const isTraced = name === "traces";
  const baselines = await (isTraced ? traces() : runsOf(app));
  write(Object.fromEntries(baselines.map((one, at) => [`fixtures/triage/${at}.json`, formatBaseline(one)])));
  const options = { runner: null, prices: undefined, families: undefined, app: isTraced ? undefined : app };
  const { suite, problems } = await run({ ...options, candidates: [`openai/${CHEAP}`], cascades: true });
  expect([suite.advice, problems]).toEqual([expect.stringMatching(advice), []]);

  const report = { format: 3, complete: true, problems: [], suites: [suite], agentSuites: [] };
  write({ ".agentprism-evals/report.json": JSON.stringify(report) });
  const [file] = JSON.parse((await runCommand(root, ["apply", "--json"])).stdout).written;
  const fetch = cascadeFetch(JSON.parse(readFileSync(file, "utf8")));
  requests.length = 0;
  for (const n of [3, 4]) expect(await app({ n }, { env, fetch })).toEqual(JSON.parse(kindOf(n)));
  expect(requests.map(({ body }) => body.model)).toEqual([CHEAP, DEAR].flatMap((model) => Array(turns).fill(model)));
});
