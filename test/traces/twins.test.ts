import { expect, test } from "vitest";
import { importOf } from "./import-of.js";
import { chat, exported, genAi, span } from "./spans.js";

const MODEL = "claude-sonnet-4-5";
const root = span({ id: 9, name: "reply" });
const asking = (content) => ({ model: MODEL, messages: [{ role: "user", content }] });
const framework = (rest = {}) => chat({ parent: 9, at: 1, body: asking("Hello"), ...rest });
const sdk = (rest = {}) => genAi({ id: 5, parent: 9, at: 1, input: null, output: null, ...rest });
const callsIn = async (outer, inner) => {
  const { baselines } = await importOf(
    exported([root, ...outer], { scope: "framework" }) + exported(inner, { scope: "sdk" }),
  );
  return baselines.flatMap(({ calls }) => calls);
};

test("a call that two instrumentations recorded with no shared id counts once, with what each knew", async () => {
  const attributes = { "anthropic.thinking.type": "disabled", "gen_ai.usage.cache_read.input_tokens": 60 };
  expect(await callsIn([framework()], [sdk({ attributes })])).toMatchObject([
    { prompt: "Hello", result: "Done.", options: { settings: { thinking: "disabled" } }, usage: { cacheRead: 60 } },
  ]);
});

test("it counts once when the SDK's span lands in a trace of its own", async () => {
  const stray = sdk({ trace: 2, parent: undefined, attributes: { "anthropic.thinking.type": "disabled" } });
  expect(await callsIn([framework()], [stray])).toMatchObject([
    { step: "reply", prompt: "Hello", options: { settings: { thinking: "disabled" } } },
  ]);
});

test("it counts once when only their dialects tell the two records apart", async () => {
  const { baselines } = await importOf(exported([root, framework(), sdk()]));
  expect(baselines[0].calls).toHaveLength(1);
});

test("three equal calls at once, each recorded twice, are three", async () => {
  const calls = await callsIn(
    [1, 2, 3].map((id) => framework({ id })),
    [4, 5, 6].map((id) => sdk({ id })),
  );
  expect(calls.map(({ result }) => result)).toEqual(["Done.", "Done.", "Done."]);
});

test.each([
  ["at another time", { at: 3 }],
  ["to another model", { attributes: { "gen_ai.request.model": `${MODEL}-mini` } }],
  ["of another length", { attributes: { "gen_ai.usage.output_tokens": 11 } }],
  ["with another prompt", { input: [{ role: "user", content: "Bye" }] }],
  ["with another answer", { output: [{ type: "text", content: "No." }] }],
])("a call %s is a call of its own", async (_name, difference) => {
  expect(await callsIn([framework()], [sdk(difference)])).toHaveLength(2);
  expect(await callsIn([framework()], [sdk({ ...difference, trace: 2, parent: undefined })])).toHaveLength(2);
});
