import { expect, test } from "vitest";
import { callsOf, importOf } from "./import-of.js";
import { chat, exported, genAi, resource, span, traceId } from "./spans.js";

const TRACE = [chat({ id: 1, parent: 9 }), chat({ id: 2, parent: 9 }), span({ id: 9, name: "reply" })];

test("a trace is a baseline with no script and one call for each model call", async () => {
  const { baselines } = await importOf(exported([chat({ parent: 9 }), span({ id: 9, name: "reply" })]));
  expect(baselines).toEqual([
    {
      format: 3,
      workflow: "shop",
      id: traceId(1),
      recordedAt: "2027-01-15T08:00:01.000Z",
      args: { trace: traceId(1) },
      result: "Done.",
      calls: [
        {
          index: 0,
          kind: "agent",
          label: "reply",
          step: "reply",
          prompt: "Hello",
          options: { model: "openai/gpt-4.1" },
          occurrence: 0,
          outcome: "result",
          result: "Done.",
          usage: { input: 100, output: 10, cacheRead: 0, cacheWrite: 0, total: 110, cost: 0 },
          durationMs: 1000,
          settled: 1,
        },
      ],
    },
  ]);
});

const base64 = (id) => id && Buffer.from(id, "hex").toString("base64");
test.each([
  ["in several files, last first", TRACE.toReversed().map((one) => exported([one]))],
  ["exported twice", [exported(TRACE), exported(TRACE)]],
  ["indented", JSON.stringify(JSON.parse(exported(TRACE)), null, 2)],
  ["as a list of exports", `[${TRACE.map((one) => exported([one]))}]`],
  [
    "with a byte-order mark and CRLF",
    `\ufeff${TRACE.map((one) => exported([one]).replace("\n", "\r\n\r\n")).join("")}`,
  ],
  [
    "with the resource last",
    JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: TRACE }], resource: resource() }] }),
  ],
  [
    "with ids in base64",
    exported(
      TRACE.map((one) => ({
        ...one,
        traceId: base64(one.traceId),
        spanId: base64(one.spanId),
        parentSpanId: base64(one.parentSpanId),
      })),
    ),
  ],
])("a trace %s gives the same baseline", async (_name, texts) => {
  const { baselines } = await importOf(exported(TRACE));
  expect(baselines[0].calls).toHaveLength(2);
  expect((await importOf(texts)).baselines).toEqual(baselines);
});

test.each([
  ["cut short", `${exported(TRACE)}${exported(TRACE).slice(0, 300)}`],
  ["cut short between two values", `${exported(TRACE)}{"resourceSpans":[`],
  ["with a stray line", `${exported(TRACE)}password=hunter2\n${exported(TRACE)}`],
])("a file %s is refused by its line, without quoting it", async (_name, text) => {
  const { message } = await importOf(text).catch((error) => error);
  expect(message).toMatch(/0\.jsonl: not valid JSON at line 2\./);
  expect(message).not.toContain("hunter2");
});

test("failed calls are counted and left out, and their retry is the case", async () => {
  const { baselines, failedCalls } = await importOf(
    exported([
      chat({ id: 1, status: { code: 2 } }),
      chat({ id: 2, status: { code: "STATUS_CODE_ERROR" } }),
      genAi({ id: 3, output: null, attributes: { "error.type": "RateLimitError" } }),
      chat({ id: 4 }),
      chat({ trace: 2, status: { code: 2 } }),
    ]),
  );
  expect([failedCalls, baselines.map(({ calls }) => calls.length)]).toEqual([4, [1]]);
});

test("a call that two instrumentations recorded is one call, with the fuller request and the cached tokens", async () => {
  const inner = { input: null, output: null, parent: 1, attributes: { "gen_ai.usage.cache_read.input_tokens": 60 } };
  const calls = await callsOf([
    chat({ id: 1 }),
    genAi({ ...inner, id: 2, status: { code: 2 } }),
    genAi({ ...inner, id: 3 }),
  ]);
  expect(calls).toMatchObject([{ prompt: "Hello", result: "Done.", usage: { input: 40, cacheRead: 60 } }]);
});

test("two instrumentations that do not nest are joined by the response's id", async () => {
  const twin = (id, scope) => exported([genAi({ id, attributes: { "gen_ai.response.id": "msg_1" } })], { scope });
  expect((await importOf([twin(1, "one"), twin(2, "other")])).baselines[0].calls).toHaveLength(1);
});

test("a span around several model calls is not a call", async () => {
  expect(await callsOf([genAi({ id: 1 }), chat({ id: 2, parent: 1 }), chat({ id: 3, parent: 1 })])).toHaveLength(2);
});

const many = (count) => Array.from({ length: count }, (_, at) => chat({ trace: at + 1, at }));
const idsOf = async (spans, limits) => (await importOf(exported(spans), limits)).baselines.map(({ id }) => id);

test("latest goes by the time of the calls, for each service", async () => {
  const texts = [exported(many(5).toReversed()), exported([chat({ trace: 9, at: 0 })], { service: "other" })];
  expect((await importOf(texts, { latest: 2 })).baselines.map(({ id }) => id)).toEqual([4, 5, 9].map(traceId));
});

test("a sample does not depend on the order of the traces, and a larger one includes it", async () => {
  const sample = await idsOf(many(20), { sample: 4 });
  expect(sample).toHaveLength(4);
  expect(await idsOf(many(20).toReversed(), { sample: 4 })).toEqual(sample);
  expect(await idsOf(many(20), { sample: 8 })).toEqual(expect.arrayContaining(sample));
});
