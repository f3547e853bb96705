import { beforeEach, expect, it } from "vitest";
import { piecesOf } from "../../../src/model/providers/cache-marks.js";
import { requestFor } from "../../../src/replay/candidate.js";
import { anthropic, attempt, clearEnvironment, openai, responses } from "./loopback.js";

beforeEach(clearEnvironment);

const sent = async (api, request) => (await attempt(api, [api.answer("Hi")], request)).body;
const text = (text, more) => ({ type: "text", text, ...more });
const mark = { cache_control: { type: "ephemeral" } };
const breakpoint = { prompt_cache_breakpoint: { mode: "explicit" } };
const tools = ["a", "b"].map((name) => ({ name, parameters: { type: "object" } }));
const marked = { instructions: "Rules. Today", cacheMarks: [{ after: "instructions", characters: 7 }] };

it("marks tools, instructions and messages at Anthropic", async () => {
  const messages = [
    { role: "user", content: [text("Long"), text("Short")] },
    { role: "assistant", content: [{ type: "toolCall", id: "c", name: "a", arguments: {} }] },
    { role: "tool", content: [{ type: "toolResult", id: "c", content: "Here" }] },
  ];
  const cacheMarks = [
    { after: "tools", ttl: "1h" },
    ...marked.cacheMarks,
    { after: "message", message: 0, part: 0 },
    { after: "prompt" },
  ];
  const body = await sent(anthropic, { ...marked, tools, messages, cacheMarks });
  expect(body.tools.map(({ cache_control }) => cache_control)).toEqual([undefined, { type: "ephemeral", ttl: "1h" }]);
  expect(body.system).toEqual([text("Rules. ", mark), text("Today")]);
  expect(body.messages[0].content).toEqual([text("Long", mark), text("Short")]);
  expect(body.messages[2].content).toEqual([{ type: "tool_result", tool_use_id: "c", content: "Here", ...mark }]);
});

it("marks for the models of OpenAI that take marks, and changes nothing for the others", async () => {
  expect((await sent(openai, { ...marked, model: "gpt-5.6-luna" })).messages[0].content).toEqual([
    text("Rules. ", breakpoint),
    text("Today"),
  ]);
  expect((await sent(responses, { ...marked, model: "gpt-5.6-luna" })).input[0].content[0]).toMatchObject(breakpoint);
  expect(await sent(openai, { ...marked, model: "gpt-5.4" })).toEqual(
    await sent(openai, { instructions: marked.instructions, model: "gpt-5.4" }),
  );
});

it("does without marks that a server refuses, and reports no loss", async () => {
  const replies = [anthropic.error(400, "cache_control: Extra inputs are not permitted"), anthropic.answer("Hi")];
  const { body, leftOut } = await attempt(anthropic, replies, marked);
  expect([body.system, leftOut]).toEqual(["Rules. Today", []]);
});

it("loses no text and makes no blank piece, wherever two marks fall", () => {
  const whole = " a😀 b \n";
  for (let at = 0; at < 100; at++) {
    const marks = [at % 10, Math.floor(at / 10)].map((characters) => ({ after: "prompt", characters }));
    const texts = piecesOf(whole, marks, "prompt").map((piece) => piece.text);
    expect(texts.join("")).toBe(whole);
    expect(texts.filter((one) => !one.trim() || !one.isWellFormed())).toEqual([]);
  }
});

it("marks the tools and system prompt of a call whose usage shows the cache, and of no other", async () => {
  const asked = (options, usage) =>
    requestFor({ prompt: "Hi", options, usage }, { model: "anthropic/claude-haiku-4-5" }).options;
  expect((await sent(anthropic, asked({ instructions: "Rules" }, { cacheRead: 9000 }))).system).toEqual([
    text("Rules", mark),
  ]);
  expect((await sent(anthropic, asked({ tools }, { cacheWrite: 9000 }))).tools[1]).toMatchObject(mark);
  expect((await sent(anthropic, asked({ instructions: "Rules" }, { cacheRead: 0 }))).system).toBe("Rules");
  expect(asked(marked, { cacheRead: 9000 }).cacheMarks).toEqual(marked.cacheMarks);
});
