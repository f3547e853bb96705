import { expect, test } from "vitest";
import { callsOf } from "./import-of.js";
import { chat, genAi, span } from "./spans.js";

const stepsOf = async (spans) => (await callsOf(spans)).map(({ step }) => step);
const told = (content, rest) =>
  chat({
    ...rest,
    body: {
      messages: [
        { role: "system", content },
        { role: "user", content: "Hi" },
      ],
    },
  });
const agent = (id, name, parent?) =>
  span({ id, parent, attributes: { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name } });

test("a step has its agent's name, or else that of the app's nearest span", async () => {
  const spans = [span({ id: 9, name: "ticket 4821" }), agent(7, "triage", 9), agent(8, undefined, 9)];
  expect(await stepsOf([...spans, genAi({ id: 1, parent: 7 }), genAi({ id: 2, parent: 8 })])).toEqual([
    "triage",
    "ticket",
  ]);
});

test("a call inside a tool is not a turn of the agent that ran the tool", async () => {
  const tool = span({
    id: 8,
    parent: 9,
    attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "digest" },
  });
  expect(await stepsOf([agent(9, "triage"), tool, genAi({ id: 1, parent: 9 }), genAi({ id: 2, parent: 8 })])).toEqual([
    "triage",
    "digest",
  ]);
});

test("without a name, calls with the same system prompt are one step, whatever its date and whatever else is imported", async () => {
  const steps = await stepsOf([
    told("You are the support agent of Acme. It is 2027-01-02T10:00:00Z.", { trace: 1 }),
    told("You are the support agent of Acme. It is 2027-03-04T11:30:00Z.", { trace: 2 }),
    told("You are the support agent of Acme. Be brief.", { trace: 3 }),
  ]);
  expect(steps[0]).toMatch(/^support-agent-acme-[\da-f]{6}$/);
  expect([steps[1] === steps[0], steps[2] === steps[0]]).toEqual([true, false]);
  expect(await stepsOf([told("You are the support agent of Acme. Be brief.", {})])).toEqual([steps[2]]);
});

test.each([
  ["an incoming request", [span({ id: 9, name: "POST /chat", kind: 2 })]],
  ["a span that holds other work too", [span({ id: 9, name: "handle" }), told("Write a reply.", { id: 2, parent: 9 })]],
])("%s does not name a step", async (_name, spans) => {
  expect((await stepsOf([told("Sort tickets.", { parent: 9 }), ...spans]))[0]).toMatch(/^sort-tickets-/);
});

test("a secret in a system prompt does not reach the step's name", async () => {
  expect(await stepsOf([told(`Use ghp_${"xyz1".repeat(9)}`, {})])).toEqual([expect.not.stringMatching(/xyz|ghp/)]);
});

test.each(["turn", "RunnableSequence", "model_request", "Step 2"])(
  "the framework's span %s is passed over",
  async (name) => {
    const spans = [1, 2].flatMap((trace) => [
      span({ trace, id: 9, name: `agent ${"ab"[trace - 1]}` }),
      span({ trace, id: 8, parent: 9, name }),
      chat({ trace, parent: 8 }),
    ]);
    expect(await stepsOf(spans)).toEqual(["agent a", "agent b"]);
  },
);

test("one name over agents with other prompts and other tools does not merge them, even in separate traces", async () => {
  const spans = ["refund", "search"].flatMap((name, at) => [
    span({ trace: at + 1, id: 9, name: "run" }),
    chat({ trace: at + 1, parent: 9, body: { system: `You ${name}.`, tools: [{ name }] } }),
  ]);
  expect(await stepsOf(spans)).toEqual([expect.stringMatching(/^refund-/), expect.stringMatching(/^search-/)]);
});
