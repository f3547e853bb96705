import { randomUUID } from "node:crypto";
import OpenAI from "openai";
import { expect, onTestFinished, test, vi } from "vitest";
import { formatBaseline } from "../../src/baseline/baseline-file.js";
import { modelRouter, openaiRunner, recordApp } from "../../src/core.js";
import { DEFAULTS } from "../../src/vitest/meta.js";
import { projectWith } from "../study/project.js";
import { AGENTS, agentModel, ask, openai, useProvider } from "./apps.js";
import { openProvider } from "./provider.js";

const TEAMS = ["billing", "shipping", "returns"];
const typed = (name, schema) => ({
  response_format: {
    type: "json_schema",
    json_schema: { name, schema: { type: "object", properties: { [name]: schema }, required: [name] } },
  },
});
const TEAM = typed("team", { enum: TEAMS });
const PRIORITY = typed("priority", { type: "integer" });
/** The first runs, which go side by side, are repeated to see that the app makes its id itself. */
const AT_ONCE = DEFAULTS.concurrency;
const ROUTE = "Route this ticket to the right team.";

/** Nano gets every second team wrong, and so does any model that is told to guess. */
function triageModel({ model, system, user }) {
  const n = Number(/Ticket (\d+)/.exec(user)[1]);
  if (system.startsWith("Rate")) return JSON.stringify({ priority: n + user.length });
  const isWrong = (model.includes("nano") || /guess/i.test(system)) && n % 2 === 0;
  return JSON.stringify({ team: TEAMS[(n + Number(isWrong)) % 3] });
}

/** Two steps, a call for embeddings, and a time and an id of its own in its prompts and its result. */
function triage({ route = ROUTE, after = (result) => result } = {}) {
  return vi.fn(async ({ n }, context) => {
    const [id, at] = [randomUUID(), new Date().toISOString()];
    const input = `Ticket ${n}`;
    const embedding = openai(context).embeddings.create({
      model: "text-embedding-3-small",
      input,
      encoding_format: "float",
    });
    const [routed, { data }] = await Promise.all([
      ask(context, `${route} It is ${at}.`, `${input}, request ${id}`, TEAM),
      embedding,
    ]);
    const { team } = JSON.parse(routed);
    const { priority } = JSON.parse(await ask(context, "Rate its priority.", `${input} for ${team}`, PRIORITY));
    return after({ id, at, team, priority, size: data[0].embedding[0] }, n);
  });
}

async function recorded(app, { model = triageModel, inputs = 10, argsOf = (n) => ({ n }) } = {}) {
  const provider = await useProvider(model);
  const project = await projectWith({ baselines: 0 });
  for (let n = 1; n <= inputs; n++) {
    const baseline = await recordApp(app, { workflow: "triage", args: argsOf(n) });
    project.write({ [`fixtures/triage/${n}.json`]: formatBaseline(baseline) });
  }
  return async (options) => {
    const before = provider.requests.length;
    const ended = await project.run({ runner: null, prices: undefined, families: undefined, ...options });
    return { ...ended, sent: provider.requests.slice(before) };
  };
}

function withoutKeys() {
  for (const name of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"]) vi.stubEnv(name, undefined);
}

test("a survey confirms its plan on the app, with another provider's model, and is free the second time", async () => {
  const run = await recorded(triage(), { inputs: 40 });
  const candidates = ["openai/gpt-4.1-nano", "anthropic/claude-haiku-4-5"];
  const app = triage();
  const { suite, sent } = await run({ app, candidates });
  expect(suite.advice).toMatch(
    /^Move route-ticket-right-\w+ to anthropic\/claude-haiku-4-5, and rate-its-priority-\w+ to openai\/gpt-4.1-nano/,
  );
  expect(suite.workflow.verdict).toBe("comparable");
  expect(sent.filter(({ path }) => path.includes("embeddings"))).toEqual([]);
  expect(app.mock.calls.length).toBeLessThanOrEqual(40 + AT_ONCE);

  withoutKeys();
  const again = await run({ app, candidates });
  expect([again.suite.advice.slice(0, 90), again.sent]).toEqual([suite.advice.slice(0, 90), []]);
});

test("a bad swap flows on into later calls, whose answers are found again at another time", async () => {
  const run = await recorded(triage());
  const first = await run({ app: triage(), plan: "openai/gpt-4.1-nano" });
  expect(first.suite.workflow.verdict).toBe("not-comparable");
  const again = await run({ app: triage(), plan: "openai/gpt-4.1-nano" });
  expect([again.suite.workflow.verdict, again.sent]).toEqual(["not-comparable", []]);
});

test.each(AGENTS)("%s gets the tool calls and the text of another provider's model", async (name, app) => {
  const model = (asked) => (asked.results.length > 0 ? "Shipped." : { calls: agentModel(asked).calls });
  const spy = vi.fn(app);
  const run = await recorded(app, {
    inputs: 1,
    argsOf: (n) => `A${n}`,
    model: (asked) =>
      /mini|haiku/.test(asked.model) ? model(asked) : asked.results.length > 0 ? "Shipped" : agentModel(asked),
  });
  const plan = /Messages|anthropic/.test(name) ? "openai/gpt-4.1-mini" : "anthropic/claude-haiku-4-5";
  await run({ app: spy, plan, fields: {}, control: false });
  expect(await spy.mock.results[0].value).toBe("Shipped.");
  const { problems, sent } = await run({ app });
  expect([problems, sent]).toEqual([[], []]);
});

test("a swapped step that never reaches the proxy is an error that names the variables", async () => {
  const run = await recorded(triage(), { inputs: 3 });
  const { problems } = await run({ app: () => ({ team: "billing" }), plan: "openai/gpt-4.1-mini" });
  expect(JSON.stringify(problems)).toMatch(/was never seen.*OPENAI_BASE_URL/);
});

test("a dry run never runs the app", async () => {
  const run = await recorded(triage(), { inputs: 3 });
  const app = triage();
  for (const options of [{ candidates: ["openai/gpt-4.1-mini"] }, { plan: "openai/gpt-4.1-mini" }, {}]) {
    const { sent } = await run({ app, dryRun: true, ...options });
    expect([sent, app.mock.calls]).toEqual([[], []]);
  }
});

test("an unchanged app passes its guard with one run of each input, no call and no key", async () => {
  const after = ({ id: _id, ...rest }) => rest;
  const run = await recorded(triage({ after }));
  withoutKeys();
  const app = triage({ after });
  const { problems, sent, suite } = await run({ app });
  expect([problems, sent, app.mock.calls.length]).toEqual([[], [], 10]);
  expect(suite.workflow.changedSteps).toEqual([]);
});

test("a harmless edit passes the guard under the name of the step that it replaces, and is then free", async () => {
  const run = await recorded(triage());
  const app = triage({ route: "Pick whichever desk should handle the message below." });
  const { problems, suite, sent } = await run({ app });
  expect(problems).toEqual([]);
  expect(suite.workflow.changedSteps).toEqual([expect.stringMatching(/^route-ticket-right-/)]);
  expect(sent.map(({ body }) => body.messages[0].content.slice(0, 4))).toEqual(Array(10).fill("Pick"));
  expect((await run({ app })).sent).toEqual([]);
});

test("a harmful edit fails the guard, against the recorded request", async () => {
  const run = await recorded(triage());
  const { suite, sent } = await run({ app: triage({ route: "Guess a team." }) });
  expect(suite.workflow.verdict).toBe("not-comparable");
  expect(sent.some(({ body }) => body.messages[0].content.startsWith(ROUTE))).toBe(true);
});

test.each([
  ["loses a field", ({ team: _team, ...rest }) => rest],
  ["crashes on some inputs", (result, n) => (n % 3 ? result : result.no.such)],
])("code that %s fails the guard, with or without an edited prompt", async (_name, after) => {
  const run = await recorded(triage());
  for (const route of [ROUTE, "Pick a team."])
    expect((await run({ app: triage({ after, route }) })).suite.workflow.verdict).toBe("not-comparable");
});

test("an edit of a tool loop's prompt is tried on the whole loop, with the recorded results", async () => {
  const model = ({ system, user, results }) =>
    results.length < 2
      ? { calls: [["lookup", { order: user, page: results.length }]] }
      : JSON.stringify({ team: system.includes("Guess") ? "returns" : TEAMS[user % 2] });
  const tools = [{ type: "function", function: { name: "lookup", parameters: { type: "object" } } }];
  const agent = (system) =>
    vi.fn(async ({ n }, context) => {
      const messages = [
        { role: "system", content: system },
        { role: "user", content: `${n}` },
      ];
      for (;;) {
        const { choices } = await openai(context).chat.completions.create({
          model: "gpt-4.1",
          messages,
          tools,
          ...TEAM,
        });
        const { message } = choices[0];
        if (!message.tool_calls) return JSON.parse(message.content);
        messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: `seen ${Date.now()}` });
      }
    });
  const run = await recorded(agent(ROUTE), { model, inputs: 12 });
  const harmless = agent("Choose a desk.");
  const { problems, sent } = await run({ app: harmless });
  expect(problems).toEqual([]);
  expect(sent.map(({ body }) => body.messages[0].content)).toEqual(Array(36).fill("Choose a desk."));
  expect(harmless.mock.calls.length).toBeLessThan(24);
  expect((await run({ app: agent("Guess a desk.") })).suite.workflow.verdict).toBe("not-comparable");
});

test("a date in the result may move with the clock, and no further", async () => {
  const due = (days) => (result) => ({
    ...result,
    due: new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10),
    until: Date.now() + days * 1e6,
  });
  const run = await recorded(triage({ after: due(30) }), { inputs: 3 });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 5 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect((await run({ app: triage({ after: due(30) }) })).problems).toEqual([]);
  expect((await run({ app: triage({ after: due(31) }) })).suite.workflow.verdict).toBe("not-comparable");
});

test("a date that a model got wrong is not taken for a timestamp", async () => {
  const model = ({ model, system, user }) =>
    system.startsWith("Find")
      ? JSON.stringify({ day: `2024-0${model.includes("nano") ? 2 : 1}-1${user}` })
      : JSON.stringify({ late: user.includes("-02-") });
  const app = async ({ n }, context) => {
    const step = { headers: { "x-agentprism-step": "find" } };
    const { day } = JSON.parse(
      await ask(context, "Find the day.", `${n % 10}`, typed("day", { type: "string" }), step),
    );
    return JSON.parse(await ask(context, "Is it late?", day, typed("late", { type: "boolean" })));
  };
  const run = await recorded(app, { model });
  const { suite } = await run({ app, plan: { find: "openai/gpt-4.1-nano" } });
  expect(suite.workflow.verdict).toBe("not-comparable");
});

test("a served answer has today's id in place of the recorded one, for each of several calls side by side", async () => {
  const app = (_args, context) =>
    Promise.all(
      [30, 0, 15].map(async (wait, at) => {
        const id = randomUUID();
        await new Promise((resolve) => setTimeout(resolve, wait * Math.random()));
        return (await ask(context, "Repeat.", `${at} ${id}`)) === `${at} ${id}` ? at : "another id";
      }),
    );
  const run = await recorded(app, { model: ({ user }) => user, inputs: 3 });
  const { problems, sent } = await run({ app });
  expect([problems, sent]).toEqual([[], []]);
});

test("a field that we do not know reaches a candidate of the same provider, and its change is a change", async () => {
  const withKnob = (new_knob) => (args, context) =>
    ask(context, ROUTE, `Ticket ${args.n}`, { ...TEAM, new_knob }).then(JSON.parse);
  const run = await recorded(withKnob(1), { inputs: 3 });
  const { sent, suite } = await run({ candidates: ["openai/gpt-4.1-mini", "anthropic/claude-haiku-4-5"] });
  expect(new Set(sent.map(({ body }) => `${body.model} ${body.new_knob}`))).toEqual(
    new Set(["gpt-4.1-mini 1", "claude-haiku-4-5 undefined"]),
  );
  expect(JSON.stringify(suite)).toContain("new_knob");
  expect((await run({ app: withKnob(2) })).sent.map(({ body }) => body.new_knob)).toEqual([2, 2, 2]);
});

test("a lower output cap is tried as the app wrote it, also on a model that may think", async () => {
  const capped = (max_completion_tokens) => (args, context) =>
    ask(context, ROUTE, `Ticket ${args.n}`, { ...TEAM, model: "gpt-5.4", max_completion_tokens }).then(JSON.parse);
  const run = await recorded(capped(900), { inputs: 2 });
  expect((await run({ app: capped(16) })).sent.map(({ body }) => body.max_completion_tokens)).toEqual([16, 16]);
});

test("a UUID that the app looks up is compared, and one that it makes is not", async () => {
  const desks = Object.fromEntries(TEAMS.map((team) => [team, randomUUID()]));
  const lookingUp = (table) => triage({ after: ({ id, team }) => ({ id, desk: table[team] }) });
  const run = await recorded(lookingUp(desks), { inputs: 6 });
  const unchanged = await run({ app: lookingUp(desks) });
  expect([unchanged.problems, unchanged.sent]).toEqual([[], []]);
  const miswired = await run({ app: lookingUp({ ...desks, billing: desks.returns }) });
  expect([miswired.suite.workflow.verdict, miswired.sent]).toEqual(["not-comparable", []]);

  const failsOn = async (plan) => (await run({ app: lookingUp(desks), plan })).suite.workflow.trials.fail;
  expect(await failsOn("openai/gpt-4.1-mini")).toBe(0);
  expect(await failsOn("openai/gpt-4.1-nano")).toBeGreaterThan(0);
});

test("a guard fails, and spends nothing, once one of a function's clients reads process.env", async () => {
  const run = await recorded(triage(), { inputs: 2 });
  const client = new OpenAI({ maxRetries: 0 });
  const after = async (result) => {
    await client.responses.create({ model: "gpt-4.1", input: "Ticket 1" }).catch(() => {});
    return result;
  };
  const { problems, sent } = await run({ app: triage({ after }) });
  expect([problems.join(), sent]).toEqual([expect.stringMatching(/went past the proxy.*OPENAI_BASE_URL/), []]);
});

test("a candidate on a compatible server gets the app's system prompt, with no schema added to it", async () => {
  const app = async ({ n }, context) => JSON.parse(await ask(context, ROUTE, `Ticket ${n}`, TEAM));
  const run = await recorded(app, { inputs: 3 });
  const server = await openProvider(triageModel);
  onTestFinished(server.close);
  const runner = modelRouter({ openai: openaiRunner(), local: openaiRunner({ baseURL: server.env.OPENAI_BASE_URL }) });
  await run({ app, runner, candidates: ["local/small"], prices: { small: { input: 0.1, output: 0.1 } } });
  expect(new Set(server.requests.map(({ body }) => body.messages[0].content))).toEqual(new Set([ROUTE]));
});
