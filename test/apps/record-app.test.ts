import { readFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI, { toFile } from "openai";
import { expect, test, vi } from "vitest";
import { loadBaseline, recordApp, saveBaseline, trajectory } from "../../src/core.js";
import { folderWith } from "../folders.js";
import { AGENTS, anthropic, ask, openai, useProvider } from "./apps.js";

const record = (app, options = {}) => recordApp(app, { workflow: "shop", args: "A7", ...options });
const node = (code) => ({ command: [process.execPath, "-e", code] });
const isAlive = (pid) => {
  try {
    return process.kill(pid, 0) && !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
};

test.each(AGENTS)("records a tool loop of %s", async (_name, app) => {
  const provider = await useProvider();
  const { result, calls } = await record(app);
  expect(result).toMatch(/ saw order A7 shipped$/);
  expect(calls.map((call) => call.result)).toEqual([
    { toolCalls: [{ name: "lookup", arguments: { order: "A7" } }] },
    result,
  ]);
  expect(calls.map(({ untestable, usage }) => [untestable, usage.total])).toEqual(Array(2).fill([undefined, 1020]));
  expect(calls[1].options.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  expect(calls[0].step).toMatch(/^track-parcels-[\da-f]{6}$/);
  expect(calls[1].step).toBe(calls[0].step);
  expect(calls.map(({ body }) => body)).toEqual(provider.requests.map(({ body }) => body));
});

test("the provider gets the request whole with the real key, which reaches neither the app nor the file", async () => {
  const provider = await useProvider(() => '{ "kind": "cat" }');
  vi.stubEnv("MY_KEY", provider.env.OPENAI_API_KEY);
  vi.stubEnv("GEMINI_API_KEY", "the-real-key-for-google");
  const schema = { type: "object", properties: { kind: { type: "string", pattern: "^c" }, age: { type: "number" } } };
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,iVBORw0K", detail: "low" } };
  const more = {
    response_format: { type: "json_schema", json_schema: { name: "pet", schema } },
    new_knob: [1],
    user: "u",
  };
  const headers = { "x-agentprism-step": "name pet", "x-gateway": "a-header-secret" };
  let env = {};
  const baseline = await record((_args, context) => {
    env = context.env;
    return ask(context, "Name it.", [{ type: "text", text: "What?" }, image], more, { headers });
  });

  const [sent] = provider.requests;
  expect(sent.body).toMatchObject({ ...more, messages: [{}, { content: [{}, image] }] });
  expect(sent.headers).toMatchObject({
    authorization: "Bearer the-real-key-for-openai",
    "x-gateway": "a-header-secret",
  });
  expect(sent.headers).not.toHaveProperty("x-agentprism-step");
  expect(JSON.stringify(env)).not.toContain("the-real-key");
  expect(baseline.result).toBe('{ "kind": "cat" }');
  expect(baseline.calls[0]).toMatchObject({
    step: "name pet",
    result: { kind: "cat" },
    options: { schema, images: [{ data: "iVBORw0K" }], extra: { fields: { new_knob: [1] } } },
  });
  const file = join(folderWith(), "run.json");
  await saveBaseline(file, baseline);
  expect(readFileSync(file, "utf8")).not.toMatch(/the-real-key|a-header-secret|placeholder/);
  expect(await loadBaseline(file)).toEqual(baseline);
});

test("a request that no other model could take is sent as written, and is untestable", async () => {
  const provider = await useProvider(() => "Sunny.");
  const body = { model: "claude-opus-4-6", max_tokens: 9, messages: [{ role: "user", content: "Weather?" }] };
  const tools = [{ type: "web_search_20250305", name: "web_search" }];
  const { calls } = await record((_args, context) =>
    anthropic(context).beta.messages.create({ ...body, tools, betas: ["b1"] }, { query: { beta: true } }),
  );
  expect(provider.requests[0]).toMatchObject({
    path: "/v1/messages?beta=true",
    body: { tools },
    headers: { "anthropic-beta": "b1", authorization: "Bearer the-real-key-for-anthropic" },
  });
  expect(calls[0].untestable).toContain("web_search");
});

test("calls that are no step are passed on, files and sound included", async () => {
  const provider = await useProvider(() => "Fine.");
  const { result, calls, app } = await record(async (input, context) => {
    const client = openai(context);
    const { data } = await client.embeddings.create({
      model: "text-embedding-3-small",
      input,
      encoding_format: "float",
    });
    const file = await toFile(Buffer.from([1, 2, 200]), "a.wav");
    const sound = await client.audio.transcriptions.create({ model: "whisper-1", file }).asResponse();
    return [data[0].embedding, [...new Uint8Array(await sound.arrayBuffer())], await ask(context, "Reply.", input)];
  });
  expect(result).toEqual([[2, 0.5], [255, 0, 254], "Fine."]);
  expect(provider.requests[1].bytes.includes(Buffer.from([1, 2, 200]))).toBe(true);
  expect([calls.length, app.others.map(({ call }) => call)]).toEqual([
    1,
    ["post /embeddings", "post /audio/transcriptions"],
  ]);
});

test("the proxy answers only at its run's address, and the app's fetch leaves other services alone", async () => {
  const provider = await useProvider(() => "Fine.");
  const { result } = await record(async (input, context) => {
    const guessed = context.env.OPENAI_BASE_URL.replace(/[\da-f]{32}/, "0".repeat(32));
    const wrong = await fetch(`${guessed}/chat/completions`, { method: "POST", body: "{}" });
    const other = await context.fetch(`${provider.url}/sms/messages`, { method: "POST", body: '{"to":"1"}' });
    return [wrong.status, other.status, await ask(context, "Reply.", input)];
  });
  expect(result).toEqual([404, 200, "Fine."]);
  expect(provider.requests.map(({ path, headers }) => [path, Boolean(headers.authorization)])).toEqual([
    ["/sms/messages", false],
    ["/v1/chat/completions", true],
  ]);
});

test("a run is no baseline if a provider's error was swallowed, or the budget ran out", async () => {
  const provider = await useProvider(() => ({ status: 401 }));
  const app = (input, context) => ask(context, "Reply.", input, { max_tokens: 5000 }).catch(() => "a fallback");
  await expect(record(app, { budget: { usd: 0.001 } })).rejects.toThrow("The budget of $0.001 is used up");
  expect(provider.requests).toEqual([]);
  await expect(record(app)).rejects.toThrow("refused the key");
});

test("an app that misses the proxy is told which variables were set", async () => {
  await useProvider();
  await expect(record(() => "done")).rejects.toThrow(/No model call was seen.*OPENAI_BASE_URL.*ANTHROPIC_BASE_URL/);
});

test.each([
  ["OpenAI", () => new OpenAI().chat.completions],
  ["Anthropic", () => new Anthropic().messages],
])(
  "a function whose %s client reads process.env is stopped before it spends, retries included",
  async (_name, apiOf) => {
    const provider = await useProvider(() => "Fine.");
    const api = apiOf();
    const body = { model: "any", max_tokens: 9, messages: [{ role: "user", content: "Hello" }] };
    const app = vi.fn(() => api.create(body, { maxRetries: 1 }).catch(() => "a fallback"));
    await expect(record(app)).rejects.toThrow(/went past the proxy, and was not sent.*OPENAI_BASE_URL/);
    expect([await app.mock.results[0].value, provider.requests]).toEqual(["a fallback", []]);
    await api.create(body);
    expect(provider.requests.length).toBe(1);
  },
);

test("a function's client may have the real key if its calls go to the proxy", async () => {
  await useProvider(() => "Fine.");
  const { result } = await record(async (input, { env, fetch }) => {
    const clients = [new OpenAI({ fetch }), new OpenAI({ baseURL: env.OPENAI_BASE_URL })];
    const replies = await Promise.all(clients.map(({ responses }) => responses.create({ model: "gpt-4.1", input })));
    return replies.map(({ output_text }) => output_text);
  });
  expect(result).toEqual(["Fine.", "Fine."]);
});

test("no app is run in a dry run", async () => {
  await useProvider();
  vi.stubEnv("AGENTPRISM_EVALS_DRY_RUN", "1");
  const app = vi.fn();
  await expect(record(app)).rejects.toThrow("dry run");
  expect(app).not.toHaveBeenCalled();
});

test("a command gets its arguments on standard input, and may log before its result", async () => {
  await useProvider(({ user }) => `Hello ${user}`);
  const baseline = await record(
    node(`const body = JSON.stringify({ model: "gpt-4.1", input: JSON.parse(fs.readFileSync(0, "utf8")) });
      console.log("starting");
      fetch(process.env.OPENAI_BASE_URL + "/responses", { method: "POST", body, headers: { "content-type": "application/json" } })
        .then((reply) => reply.json()).then(({ output }) => console.log(JSON.stringify({ said: output[0].content[0].text })));`),
  );
  expect(baseline.result).toEqual({ said: "Hello A7" });
  expect(trajectory(baseline).cost()).toBeCloseTo(0.00216);
});

test.each([
  ["crashes", "process.exit(3)", "it ended with the code 3"],
  ["hangs", "setInterval(() => {}, 100)", "it did not end in 1500 ms"],
  ["gives no result", "process.exit(0)", "it wrote no JSON"],
])("a command that %s fails with the end of its standard error, and leaves no process", async (_name, ending, said) => {
  const app = node(`const { pid } = child_process.spawn("sleep", ["60"], { stdio: "inherit" });
    console.error("x".repeat(5000), "pids", process.pid, pid); ${ending}`);
  const { message } = await record(app, { timeoutMs: 1500 }).catch((error) => error);
  expect(message).toContain(said);
  expect(message.length).toBeLessThan(2600);
  const [, ...pids] = /pids (\d+) (\d+)/.exec(message);
  await expect.poll(() => pids.map(Number).filter(isAlive)).toEqual([]);
});

test("a command that does not exist, and a misspelt option, are named", async () => {
  await expect(record({ command: ["./no-such-app"] })).rejects.toThrow(/cannot be started.*no-such-app/);
  await expect(record({ command: "node app.js" })).rejects.toThrow("app");
  await expect(record(() => 1, { arguments: 1 })).rejects.toThrow("arguments");
});
