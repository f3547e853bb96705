import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, it } from "vitest";
import { openAnswers } from "../../../src/model/answers/answer-store.js";
import { storedAnswers } from "../../../src/model/answers/stored-answers.js";
import { callModel } from "../../../src/model/calls/call-facts.js";
import { createBudget } from "../../../src/model/money/budget.js";
import { priceList } from "../../../src/model/money/prices.js";
import { folderWith } from "../../folders.js";
import { anthropic, attempt, clearEnvironment, openai, responses, serve, sse } from "../providers/loopback.js";

beforeEach(clearEnvironment);

const tokensOf = (...texts) => texts.map((token) => ({ token, logprob: -0.5 }));
const sure = (...texts) => ({
  body: {
    choices: [
      { message: { content: texts.join("") }, finish_reason: "stop", logprobs: { content: tokensOf(...texts) } },
    ],
  },
});

/** Each call opens the folder anew, as a later run would. */
async function open(api, ...replies) {
  const { url, requests } = await serve(...replies);
  const folder = folderWith();
  const ask = (logprobs, prompt = "Hello") => {
    const runner = storedAnswers(api.runner({ baseURL: url }), {
      store: openAnswers(folder, { mode: "auto" }),
      scope: { role: "candidate", sample: "s", trial: 1 },
      budget: createBudget(),
      prices: priceList(),
      estimate: () => ({ usd: 0.001, priced: true }),
    });
    return callModel(runner, prompt, { model: "any/m", logprobs });
  };
  return { ask, requests, folder };
}

it("serves both kinds of request from one answer with log-probabilities", async () => {
  const { ask, requests } = await open(openai, sure("Y", "es"));
  for (const logprobs of [true, false, true])
    expect(await ask(logprobs)).toMatchObject({ answer: "Yes", logprobs: tokensOf("Y", "es") });
  expect(requests.map(({ body }) => body.logprobs)).toEqual([true]);
});

it("buys one more answer for them, and keeps the first", async () => {
  const { ask, requests } = await open(openai, openai.answer("First"), sure("Second"));
  const answers = [];
  for (const logprobs of [false, true, true, false]) answers.push((await ask(logprobs)).answer);
  expect(answers).toEqual(["First", "Second", "Second", "First"]);
  expect(requests.map(({ body }) => body.logprobs)).toEqual([undefined, true]);
});

it.each([
  [400, "Unsupported parameter: 'logprobs'"],
  [403, "You are not allowed to request logprobs from this model"],
  [400, "Request contains an invalid argument."],
])("answers without them after %i %s, and buys no other answer again", async (status, message) => {
  const [hi, refusal] = [openai.answer("Hi"), openai.error(status, message)];
  const { ask, requests } = await open(openai, hi, hi, refusal, hi);
  for (const prompt of ["One", "Two"]) await ask(false, prompt);
  for (const prompt of ["One", "Two", "One"])
    expect(await ask(true, prompt)).toMatchObject({ answer: "Hi", logprobs: [] });
  expect(requests).toHaveLength(4);
});

it("buys nothing again from Anthropic, which has none", async () => {
  const { ask, requests } = await open(anthropic, anthropic.answer("Hi"));
  await ask(false);
  expect(await ask(true)).toMatchObject({ answer: "Hi", logprobs: [] });
  expect(requests).toHaveLength(1);
});

it("stores no tokens that spell a secret", async () => {
  const { ask, folder } = await open(openai, sure("sk-", "abcdefghij1", "klmnopqrst2"));
  expect((await ask(true)).logprobs).toEqual(tokensOf("", "", ""));
  expect(readFileSync(join(folder, readdirSync(folder)[0]), "utf8")).not.toContain("abcdefghij1");
});

it("reads them from a stream and from the Responses API", async () => {
  const seen = [];
  const request = { logprobs: true, onLogprobs: (tokens) => seen.push(tokens) };
  const chunks = tokensOf("Y", "es").map((one) => ({
    choices: [{ delta: { content: one.token }, logprobs: { content: [one] }, finish_reason: "stop" }],
  }));
  await attempt(openai, [sse(chunks)], request, { timeoutMs: 600_000 });
  const output = [{ type: "message", content: [{ type: "output_text", text: "Yes", logprobs: tokensOf("Y", "es") }] }];
  const { body } = await attempt(responses, [{ body: { status: "completed", output } }], request);
  expect(body.include).toEqual(["message.output_text.logprobs"]);
  expect(seen).toEqual([tokensOf("Y", "es"), tokensOf("Y", "es")]);
});
