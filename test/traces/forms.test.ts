import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { importOf } from "./import-of.js";
import { chat, exported, span } from "./spans.js";

// One simulated call, in the form of each vendor.
const MESSAGES = [
  { role: "system", content: "Sort tickets." },
  { role: "user", content: 'My "parcel", ordered in März,\nis late.' },
];
const ANSWER = { role: "assistant", content: "shipping" };
const BODY = { model: "gpt-4.1", messages: MESSAGES, temperature: 0 };
const [START, END] = ["2027-01-15T08:00:01.000Z", "2027-01-15T08:00:02.000Z"];
const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const cell = (value) => `"${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
const csv = (row) => `${Object.keys(row).map(cell)}\n${Object.values(row).map(cell)}\n`;
const snake = (text) =>
  text.replace(/"[a-z]+[A-Z]\w*":/g, (key) => key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`));

const generation = {
  id: "g",
  traceId: "t",
  type: "GENERATION",
  name: "triage",
  startTime: START,
  endTime: END,
  model: "gpt-4.1",
  modelParameters: { temperature: 0, max_tokens: "Infinity", top_p: 1 },
  input: MESSAGES,
  output: ANSWER,
  usageDetails: { input: 40, input_cached_tokens: 60, output: 6, output_reasoning_tokens: 4, total: 110 },
};
const blobRow = {
  id: "g",
  trace_id: "t",
  type: "GENERATION",
  name: "OpenAI-generation",
  trace_name: "triage",
  start_time: "2027-01-15 08:00:01.000000",
  end_time: "2027-01-15 08:00:02.000000",
  provided_model_name: "gpt-4.1",
  model_parameters: '{"temperature":0}',
  input: JSON.stringify(MESSAGES),
  output: JSON.stringify(ANSWER),
  usage_details: { input: 40, input_cached_tokens: 60, output: 10 },
};
const chain = { id: "t", trace_id: "t", run_type: "chain", name: "triage", start_time: "2027-01-15T08:00:01" };
const begun = { ...chain, id: "r", parent_run_id: "t", run_type: "llm", name: "ChatOpenAI", inputs: BODY };
const ended = {
  trace_id: "t",
  dotted_order: "20270115T080001Zt.20270115T080001Zr",
  end_time: Date.parse(END),
  outputs: {
    choices: [{ index: 0, message: ANSWER }],
    usage_metadata: { input_tokens: 100, output_tokens: 10, input_token_details: { cache_read: 60 } },
  },
};
const events = [
  { span_id: "a", root_span_id: "t", span_attributes: { name: "triage" }, input: { trace_id: "x", span_id: "y" } },
  {
    span_id: "b",
    root_span_id: "t",
    span_parents: ["a"],
    span_attributes: { name: "Chat Completion", type: "llm" },
    input: MESSAGES,
    output: [{ index: 0, finish_reason: "stop", message: ANSWER }],
    metadata: { model: "gpt-4.1", temperature: 0, region: "eu" },
    metrics: {
      start: 1800000001,
      end: 1800000002,
      prompt_tokens: 100,
      prompt_cached_tokens: 60,
      completion_tokens: 10,
    },
  },
];
const flat = {
  "llm.model_name": "gpt-4.1",
  "llm.invocation_parameters": '{"temperature":0}',
  "llm.token_count.prompt": 100,
  "llm.token_count.completion": 10,
  "llm.token_count.prompt_details.cache_read": 60,
  "llm.input_messages": MESSAGES.map((message) => ({ message })),
  "llm.output_messages": [{ "message.role": "assistant", "message.content": "shipping" }],
};
const times = { start_time: START, end_time: END };
const parent = { name: "triage", context: { trace_id: "t", span_id: "a" }, span_kind: "CHAIN", ...times };
const child = { name: "llm", parent_id: "a", span_kind: "LLM", ...times };
const columns = Object.fromEntries(Object.entries(flat).map(([key, value]) => [`attributes.${key}`, value]));
const cached = { "llm.token_count.prompt_details.cache_read": 60 };
const spans = [chat({ parent: 9, body: BODY, message: ANSWER, attributes: cached }), span({ id: 9, name: "triage" })];
const otlp = exported(spans);
const jaegerSpan = ({ spanId, parentSpanId, name, attributes }) => ({
  traceID: "t",
  spanID: spanId,
  operationName: name,
  references: parentSpanId ? [{ refType: "CHILD_OF", spanID: parentSpanId }] : [],
  startTime: 1800000001e6,
  duration: 1e6,
  processID: "p",
  tags: attributes.map(({ key, value }) => ({ key, value: Object.values(value)[0] })),
});
const jaeger = { data: [{ traceID: "t", spans: spans.map(jaegerSpan), processes: { p: { serviceName: "shop" } } }] };

const FORMS = {
  "Langfuse's trace": JSON.stringify({
    trace: { id: "t", timestamp: START, projectId: "p" },
    observations: [generation],
  }),
  "Langfuse's API": JSON.stringify({ data: [generation], meta: { page: 1 } }, null, 2),
  "Langfuse's blob export": lines([blobRow]),
  "Langfuse's CSV": csv(generation),
  "Langfuse's CSV, saved on Windows": `\uFEFF${csv(blobRow).replaceAll('"\n', '"\r\n')}`,
  "LangSmith's runs": lines([chain, { ...begun, ...ended }]),
  "LangSmith's tree": JSON.stringify([
    { ...chain, child_runs: [{ ...begun, ...ended, trace_id: null, dotted_order: null }] },
  ]),
  "LangSmith's batch": JSON.stringify({ patch: [ended], post: [chain, begun] }),
  "Braintrust's list": JSON.stringify(events),
  "Braintrust's query": JSON.stringify({ data: events }),
  "Phoenix's spans": lines([parent, { ...child, context: { trace_id: "t", span_id: "b" }, attributes: flat }]),
  "Phoenix's data frame": lines([parent, { ...child, "context.trace_id": "t", "context.span_id": "b", ...columns }]),
  Jaeger: JSON.stringify(jaeger),
  Tempo: otlp.replace("resourceSpans", "batches").replace("scopeSpans", "instrumentationLibrarySpans"),
  "OTLP in snake case": snake(otlp),
  "OTLP with no resource": snake(JSON.stringify({ data: spans })),
};

describe.each(Object.entries(FORMS))("%s", (_name, text) => {
  test.each([
    ["plain", text],
    ["gzipped", gzipSync(text)],
  ])("gives the call, %s", async (_how, file) => {
    const { baselines } = await importOf(file);
    expect(baselines).toMatchObject([{ recordedAt: START }]);
    expect(baselines[0].calls).toEqual([
      expect.objectContaining({
        step: "triage",
        prompt: MESSAGES[1].content,
        options: { model: "openai/gpt-4.1", instructions: "Sort tickets.", settings: { temperature: 0 } },
        result: "shipping",
        usage: { input: 40, cacheRead: 60, cacheWrite: 0, output: 10, total: 110, cost: 0 },
        durationMs: 1000,
      }),
    ]);
    expect(baselines[0].calls[0].untestable).toBeUndefined();
  });
});

test.each(["Jaeger", "Tempo", "OTLP in snake case"])("%s names the workflow after the service", async (form) => {
  expect((await importOf(FORMS[form])).baselines[0].workflow).toBe("shop");
});

test.each([
  ["gzip", gzipSync(otlp).subarray(0, 200), /not valid gzip/],
  ["CSV", csv(generation).slice(0, -5), /not valid CSV at line \d/],
])("%s that was cut short is an error", async (_name, file, message) => {
  await expect(importOf(file)).rejects.toThrow(message);
});

const callsIn = async (...rows) => (await importOf(lines(rows))).baselines.flatMap(({ calls }) => calls);

test("failed generations, embeddings, wrappers and a scorer's calls are not cases", async () => {
  const rows = [
    { ...generation, id: "1", level: "ERROR" },
    { ...generation, id: "2", model: "text-embedding-3-small" },
    { ...generation, id: "3", model: null, usageDetails: {} },
    { ...events[1], span_attributes: { type: "llm", purpose: "scorer" } },
  ];
  expect(await callsIn(...rows)).toEqual([]);
});

test.each([
  ["its own", {}, 0.5],
  ["none for another tier", { modelParameters: { service_tier: "flex" } }, 0],
  ["none from estimated tokens", { output: ended.outputs, usageDetails: { input: 70, output: 9 } }, 0],
])("of a vendor's cost, a call has %s", async (_name, fields, cost) => {
  const [call] = await callsIn({ ...generation, costDetails: { total: 0.5 }, ...fields });
  expect(call.usage.cost).toBe(cost);
});

test.each([['{"choices":[{"text":"A"}]}'], ['{"type":"ai"}'], ["42"]])("the answer %s is a text", async (output) => {
  expect((await callsIn({ ...generation, output }))[0].result).toBe(output);
});

test.each([
  ["a function's arguments", { ticket: 7 }],
  ["a transcript", "system: Sort tickets.\nuser: Hi"],
  ["messages as Python prints them", ["content='Sort tickets.'", "content='Hi'"]],
])("%s is not taken for a request", async (_name, input) => {
  expect((await callsIn({ ...generation, input }))[0].untestable).toMatch(/lack of the messages/);
});

test("Langfuse's record of a LangChain loop gives the tools and the result", async () => {
  const tool = { name: "find", parameters: { type: "object", properties: {} } };
  const input = [
    MESSAGES[1],
    { role: "assistant", content: "", tool_calls: [{ id: "c", name: "find", args: {} }] },
    { role: "find", content: "Sent" },
    { role: "tool", content: { type: "function", function: tool } },
  ];
  const [{ options, untestable }] = await callsIn({ ...generation, input });
  expect(untestable).toBeUndefined();
  expect(options.tools).toEqual([tool]);
  expect(options.messages.at(-1).content).toEqual([{ type: "toolResult", id: "c", content: "Sent" }]);
});

test("a baseline keeps the metadata and tags that runs may share, and no id or key", async () => {
  const metadata = {
    plan: "pro",
    tenantId: "acme",
    user_id: "u1",
    api_key: "k",
    at: START,
    ls_provider: "openai",
    deep: {},
  };
  const trace = { id: "t", timestamp: START, projectId: "p", tags: ["eu", "seq:step:1"], metadata };
  const [{ attributes, args }] = (await importOf(lines([trace, generation]))).baselines;
  expect(attributes).toEqual({ plan: "pro", tenantId: "acme", "tag:eu": true });
  expect(args).toEqual({ trace: "t" });
});
