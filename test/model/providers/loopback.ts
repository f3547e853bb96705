import { createServer } from "node:http";
import { onTestFinished, vi } from "vitest";
import { anthropicRunner } from "../../../src/model/providers/anthropic.js";
import { openaiRunner } from "../../../src/model/providers/openai.js";

/** Serves `replies` in order, repeating the last. A reply is `{ status?, headers?, body }`, or a raw handler. */
export async function listen(...replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const reply = replies[Math.min(requests.length, replies.length - 1)];
    requests.push({ path: request.url, headers: request.headers, body });
    if (typeof reply === "function") return reply(response, body);
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(reply.body));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

/** Listens until the current test ends. */
export async function serve(...replies) {
  const server = await listen(...replies);
  onTestFinished(server.close);
  return server;
}

/** Hides the developer's own provider settings from the current test. */
export function clearEnvironment() {
  for (const name of Object.keys(process.env))
    if (/^(ANTHROPIC|OPENAI|GEMINI|GOOGLE|AZURE|OPENROUTER)_/.test(name)) vi.stubEnv(name, undefined);
  onTestFinished(() => vi.unstubAllEnvs());
}

export const sse = (events) => (response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(
    events.map((data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`).join(""),
  );
};

/** What each provider's simulated answer is billed as. */
export const BILLED = { input: 60, output: 7, cacheRead: 30, cacheWrite: 10, total: 107, cost: 0 };

const anthropicUsage = {
  input_tokens: 60,
  output_tokens: 7,
  cache_read_input_tokens: 30,
  cache_creation_input_tokens: 10,
};
const openaiUsage = {
  prompt_tokens: 100,
  completion_tokens: 7,
  total_tokens: 107,
  prompt_tokens_details: { cached_tokens: 30, cache_write_tokens: 10 },
  completion_tokens_details: { reasoning_tokens: 4 },
};

export const anthropic = {
  name: "anthropic",
  runner: anthropicRunner,
  env: "ANTHROPIC",
  cutShort: "max_tokens",
  refusal: "refusal",
  schemaOf: (body) => body.output_config?.format.schema,
  systemOf: (body) => body.system,
  answer: (text, stop_reason = "end_turn") => ({
    body: {
      type: "message",
      model: "served",
      content: [
        { type: "thinking", thinking: "Hm." },
        { type: "text", text },
      ],
      stop_reason,
      usage: anthropicUsage,
    },
  }),
  stream: (text, stop_reason = "end_turn") =>
    sse([
      {
        type: "message_start",
        message: { role: "assistant", content: [], usage: { ...anthropicUsage, output_tokens: 1 } },
      },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 7 } },
      { type: "message_stop" },
    ]),
  error: (status, message, code) => ({
    status,
    body: { type: "error", error: { type: "api_error", message, details: code && { error_code: code } } },
  }),
  spent: "enforced_spend_limit_reached",
};

export const openai = {
  name: "openai",
  runner: openaiRunner,
  env: "OPENAI",
  cutShort: "length",
  refusal: "content_filter",
  schemaOf: (body) => body.response_format?.json_schema.schema,
  systemOf: (body) => body.messages.find(({ role }) => role === "system")?.content,
  answer: (content, finish_reason = "stop") => ({
    body: {
      model: "served",
      choices: [{ message: { role: "assistant", content }, finish_reason }],
      usage: openaiUsage,
    },
  }),
  stream: (content, finish_reason = "stop") =>
    sse([
      { id: "1", choices: [{ index: 0, delta: { role: "assistant", content } }] },
      { id: "1", choices: [{ index: 0, delta: {}, finish_reason }] },
      { id: "1", choices: [], usage: openaiUsage },
    ]),
  error: (status, message, code) => ({ status, body: { error: { message, code } } }),
  spent: "insufficient_quota",
};

const response = (text, reason) => ({
  model: "served",
  status: reason ? "incomplete" : "completed",
  incomplete_details: reason ? { reason } : null,
  output: [
    { type: "reasoning", summary: [{ type: "summary_text", text: "Hm." }] },
    { type: "message", content: [{ type: "output_text", text }] },
  ],
  usage: { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 30, cache_write_tokens: 10 } },
});

export const responses = {
  ...openai,
  name: "responses",
  runner: (options) => openaiRunner({ ...options, api: "responses" }),
  cutShort: "max_output_tokens",
  schemaOf: (body) => body.text?.format.schema,
  systemOf: (body) => body.instructions,
  answer: (text, reason) => ({ body: response(text, reason) }),
  stream: (text, reason) =>
    sse([
      { type: "response.output_text.delta", delta: text },
      { type: reason ? "response.incomplete" : "response.completed", response: response(text, reason) },
    ]),
};

/** Makes one call through `api`'s runner against `replies`, and gives all that came of it. */
export async function attempt(api, replies, call = {}, options = {}) {
  const { url, requests } = await serve(...replies);
  vi.stubEnv(`${api.env}_BASE_URL`, url);
  const runner = api.runner({ apiKey: "a-key-for-this-test", ...options });
  const seen = { usage: undefined, leftOut: [] };
  const onUsage = (usage) => Object.assign(seen, { usage });
  const onLeftOut = (leftOut) => Object.assign(seen, { leftOut });
  const outcome = await runner.run("Hello", { model: "any/m", onUsage, onLeftOut, ...call }).then(
    (answer) => ({ answer }),
    (error) => ({ error }),
  );
  return { ...outcome, ...seen, runner, requests, body: requests.at(-1)?.body };
}
