import { expect, test } from "vitest";
import { z } from "zod";
import { requestsShape, withSupplied } from "../../src/traces/supplied.js";
import { callsOf, importOf } from "./import-of.js";
import { exported, genAi, text } from "./spans.js";

const turn = (trace, output, attributes = {}) =>
  genAi({ trace, output: [output], attributes: { "gen_ai.agent.name": "help", ...attributes } });
const FIND = { type: "tool_call", id: "1", name: "find", arguments: { id: "A" } };
const [calling, prose, facts] = [turn(1, FIND), turn(2, text("Hello.")), turn(3, text('{"id":"A"}'))];
const tools = [{ name: "find", parameters: z.object({ id: z.string() }) }];
const schema = { type: "object", properties: { id: { type: "string" } } };
const baselinesOf = async (spans, limits?) => (await importOf(exported(spans), limits)).baselines;
const supplied = async (spans, help) => withSupplied(await baselinesOf(spans), { help }).flatMap(({ calls }) => calls);

test("every turn of a step that called a tool lacks the tools, even where that trace is not taken", async () => {
  const [{ calls }] = await baselinesOf([calling, { ...prose, startTimeUnixNano: "1900000000000000000" }], {
    latest: 1,
  });
  expect(calls).toMatchObject([
    { result: "Hello.", lacks: ["tools"], untestable: expect.stringContaining('requests: { "help": { tools } }') },
  ]);
});

test("a step's tools that show only in another import make its calls untestable too", async () => {
  const apart = [...(await baselinesOf([prose])), ...(await baselinesOf([calling]))];
  expect([apart[0].calls[0].lacks, withSupplied(apart)[0].calls[0].lacks]).toEqual([undefined, ["tools"]]);
});

test("a dialect that records tools is believed when it shows none", async () => {
  const defined = turn(1, FIND, { "gen_ai.tool.definitions": JSON.stringify([{ name: "find", parameters: schema }]) });
  expect((await callsOf([defined, prose], "gen_ai")).map(({ untestable }) => untestable)).toEqual([
    undefined,
    undefined,
  ]);
});

test("tools that are recorded by name alone are lacking", async () => {
  const named = turn(1, text("Hi."), { "gen_ai.tool.definitions": '[{"type":"function","name":"find"}]' });
  expect((await callsOf([named]))[0].lacks).toEqual(["tools"]);
});

test("supplied tools complete every turn, and leave the given baselines as they were", async () => {
  const baselines = await baselinesOf([calling, prose]);
  const calls = withSupplied(baselines, { help: { tools } }).flatMap((one) => one.calls);
  expect(
    calls.map(({ lacks, untestable, options }) => [lacks, untestable, options.tools[0].parameters.required]),
  ).toEqual(Array(2).fill([undefined, undefined, ["id"]]));
  expect([calls[0].result, baselines[0].calls[0].lacks]).toEqual([
    { toolCalls: [{ name: "find", arguments: { id: "A" } }] },
    ["tools"],
  ]);
});

test("a loop that ends in JSON lacks the schema on every turn, until both parts are given", async () => {
  expect((await supplied([calling, facts], { tools })).map(({ lacks }) => lacks)).toEqual([["schema"], ["schema"]]);
  const calls = await supplied([calling, facts], { tools, schema });
  expect(calls.map(({ untestable, options }) => [untestable, options.schema])).toEqual(
    Array(2).fill([undefined, schema]),
  );
  expect(calls[1].result).toEqual({ id: "A" });
});

test("a call that answered in prose gets no schema, and null says that a JSON answer had none", async () => {
  expect((await supplied([prose, facts], { schema })).map(({ options }) => options.schema)).toEqual([
    undefined,
    schema,
  ]);
  const [{ untestable, result }] = await supplied([facts], { schema: null });
  expect([untestable, result]).toEqual([undefined, '{"id":"A"}']);
});

test.each([
  [calling, { tools: [] }, /find, there is no such tool/],
  [calling, { tools: [{ name: "find", parameters: z.object({ id: z.number() }) }] }, /id must be number/],
  [facts, { schema: z.object({ name: z.string() }) }, /must have the field "name"/],
  [turn(3, text("{}"), { "gen_ai.usage.input_tokens": 900 }), { schema }, /far more tokens/],
  [genAi({ output: null, attributes: { "gen_ai.agent.name": "help" } }), { tools, schema }, /lack of the answer/],
])("a call stays untestable if what is supplied does not make it whole (%#)", async (one, help, reason) => {
  expect((await supplied([one], help))[0].untestable).toMatch(reason);
});

test("a misspelt step or key and an invalid schema are errors", async () => {
  const baselines = await baselinesOf([facts]);
  expect(() => withSupplied(baselines, { halp: { schema } })).toThrow(/requests\["halp"\].*Their steps: help/);
  expect(() => withSupplied(baselines, { help: { schema: { type: "text" } } })).toThrow(/requests\["help"\]: a schema/);
  expect([{ tools, schema }, { tool: tools }].map((help) => requestsShape.safeParse({ help }).success)).toEqual([
    true,
    false,
  ]);
});
