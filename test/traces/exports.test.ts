import { expect, test } from "vitest";
import { trajectory } from "../../src/replay/trajectory.js";
import { nonFiniteRemover } from "../../src/traces/values.js";
import { callsOf, importOf } from "./import-of.js";
import { chat, exported, genAi } from "./spans.js";

// A simulated row of Langfuse's export to blob storage.
const row = {
  id: "g",
  trace_id: "t",
  type: "GENERATION",
  provided_model_name: "gpt-4.1",
  input: JSON.stringify([{ role: "user", content: "Is NaN a number?" }]),
  output: JSON.stringify({ role: "assistant", content: "No." }),
};
const baselineOf = async (fields) => (await importOf(JSON.stringify({ ...row, ...fields }))).baselines[0];
const csv = "id,trace_id,type,model,input,output\ng,t,GENERATION,gpt-4.1,Hi,Hello\n";

test("Langfuse's tool definitions and dotted metadata are read", async () => {
  const parameters = { type: "object", properties: { id: { type: "string" } } };
  const lookup = JSON.stringify({ description: "Find it.", parameters: JSON.stringify(parameters) });
  const metadata = { "resourceAttributes.service.name": "shop", "scope.name": "sdk", plan: "pro" };
  const { workflow, attributes, calls } = await baselineOf({ tool_definitions: { lookup }, metadata });
  expect({ workflow, attributes }).toEqual({ workflow: "shop", attributes: { plan: "pro" } });
  expect(calls[0].options.tools).toEqual([{ name: "lookup", description: "Find it.", parameters }]);
});

test("a request is found among a Python function's arguments, and an answer that the vendor parsed is JSON", async () => {
  const input = { args: [], kwargs: { messages: [{ role: "user", content: "Sort" }], seed: 3 } };
  const { calls } = await baselineOf({ input, output: { role: "assistant", content: { kind: "a" } } });
  expect(calls).toMatchObject([{ prompt: "Sort", options: { settings: { seed: 3 } }, result: '{"kind":"a"}' }]);
});

test("Python's NaN and Infinity lose nothing else, in a file or in a field's JSON text", async () => {
  const text = JSON.stringify({ ...row, model_parameters: '{"max_tokens": Infinity, "stop": ["NaN"]}' });
  const { baselines } = await importOf(text.replace("{", '{"latency": NaN, "range": [-Infinity, Infinity], '));
  expect(baselines[0].calls).toMatchObject([{ prompt: "Is NaN a number?", options: { settings: { stop: ["NaN"] } } }]);
});

test("they are found wherever a text is cut into pieces", () => {
  const text = String.raw`["\\", NaN, "\" NaN -Infinity", -Infinity, -1]`;
  for (let at = 0; at <= text.length; at++) {
    const pieces = [text.slice(0, at), text.slice(at)].map(nonFiniteRemover());
    expect(JSON.parse(pieces.join(""))).toEqual(["\\", null, '" NaN -Infinity', null, -1]);
  }
});

test("a CSV may have blank lines, but no row that was cut short", async () => {
  expect((await importOf(`${csv}  \n\t\r\n,,\n`)).baselines[0].calls).toMatchObject([{ prompt: "Hi" }]);
  await expect(importOf(`${csv}h,t,GENERATION\n`)).rejects.toThrow("not valid CSV at line 3");
  await expect(importOf(`${csv}h,t,"GENER`)).rejects.toThrow("not valid CSV at line 3");
});

test.each([
  ["MAX_TOKENS", "cut short"],
  ["max_output_tokens", "cut short"],
  ["RECITATION", "refused"],
  ["guardrail_intervened", "refused"],
  ["MALFORMED_FUNCTION_CALL", "malformed"],
])("an answer that ended as %s is no reference", async (reason, why) => {
  const [call] = await callsOf([genAi({ attributes: { "gen_ai.response.finish_reasons": [reason] } })]);
  expect(call.untestable).toContain(why);
});

test.each([
  [{ strict: true }, undefined],
  [{ strict: false }, ["a schema's strict: false"]],
  [{ description: "In French." }, ["a schema's strict: false", "a schema's description"]],
])("of a schema with %j, what is not sent is named", async (given, unsent) => {
  const response_format = { type: "json_schema", json_schema: { name: "a", schema: { type: "object" }, ...given } };
  const [call] = await callsOf([chat({ body: { response_format }, message: { content: "{}" } })]);
  expect(call.unsent).toEqual(unsent);
});

test("so is the name on a user's message", async () => {
  const [call] = await callsOf([chat({ body: { messages: [{ role: "user", name: "critic", content: "Hi" }] } })]);
  expect(call.unsent).toEqual(["a message's name"]);
});

test("a tool that Pydantic AI made strict stays so", async () => {
  const tools = ["a", "b"].map((name) => ({ name, description: name, parameters: { type: "object" } }));
  const function_tools = tools.map((tool, at) => ({ ...tool, strict: at === 0 }));
  const attributes = {
    "gen_ai.tool.definitions": JSON.stringify(tools),
    model_request_parameters: JSON.stringify({ function_tools }),
  };
  const [call] = await callsOf([genAi({ attributes })]);
  expect(call.options.tools).toEqual([{ ...tools[0], strict: true }, tools[1]]);
});

test("tokens that are called uncached are not cached, and zeros under another API's names are no count", async () => {
  const usage_details = { input_tokens: 0, prompt_tokens: 50, completion_tokens: 5, cached: 10, uncached: 40 };
  expect((await baselineOf({ usage_details })).calls[0].usage).toMatchObject({ input: 40, cacheRead: 10, output: 5 });
});

test("a trajectory prices an Azure deployment as the model that answered", async () => {
  const attributes = {
    "gen_ai.provider.name": "azure.ai.openai",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.response.model": "gpt-4.1-2025-04-14",
  };
  const { baselines } = await importOf(exported([genAi({ attributes })]));
  expect(trajectory(baselines[0]).cost()).toBeCloseTo((100 * 2 + 10 * 8) / 1e6, 9);
});
