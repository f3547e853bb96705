import { beforeEach, describe, expect, it } from "vitest";
import { anthropic, attempt, clearEnvironment, openai, responses } from "../model/providers/loopback.js";
import { readJsonLines } from "./reference-data.js";

/** One app's HTTP bodies, as the official SDKs sent them to each API. */
const wire = (name) => readJsonLines(`traces/openinference-${name}.wire.jsonl`).filter(({ status }) => status === 200);
const SAMPLES = [
  { api: anthropic, calls: wire("anthropic-0.2.8") },
  { api: openai, calls: wire("openai-4.4.6") },
  { api: responses, calls: wire("openai-responses-4.4.6") },
];

/** The third turn of the app's tool loop, from its Chat Completions body. */
function recordedTurn() {
  const body = JSON.parse(SAMPLES[1].calls[2].requestBody);
  const [system, ...rest] = body.messages;
  const messages = rest.map(({ role, content, tool_calls = [], tool_call_id: id }) => ({
    role,
    content: [
      ...(id ? [{ type: "toolResult", id, content }] : content ? [{ type: "text", text: content }] : []),
      ...tool_calls.map(({ id, function: f }) => ({
        type: "toolCall",
        id,
        name: f.name,
        arguments: JSON.parse(f.arguments),
      })),
    ],
  }));
  const settings = { temperature: body.temperature, maxTokens: body.max_completion_tokens, seed: body.seed };
  return { instructions: system.content, messages, tools: body.tools.map((tool) => tool.function), settings };
}

/** Without ids, and without what the app only echoed from a reply or marked for the cache. */
const essence = (text) =>
  JSON.parse(text.replace(/"(call|toolu)_[\da-f]{20}"/g, '"id"'), (key, value) => {
    if (
      ["stream", "store", "refusal", "status"].includes(key) ||
      /^(fc|msg)_/.test(typeof value === "string" ? value : "")
    )
      return undefined;
    if (value?.type === "message") return { role: value.role, content: value.content[0].text };
    return key === "system" && Array.isArray(value) ? value[0].text : value;
  });

beforeEach(clearEnvironment);

describe.each(SAMPLES)("$api.name", ({ api, calls }) => {
  it("is sent a turn recorded on Chat Completions as the app itself sent it there", async () => {
    const own = essence(calls[2].requestBody);
    const turn = recordedTurn();
    const tools = turn.tools.map((tool) => ({ ...tool, strict: api === anthropic ? undefined : true }));
    const { body } = await attempt(api, [api.answer("Hi")], { ...turn, tools, model: own.model });
    expect(essence(JSON.stringify(body))).toEqual(own);
  });

  it("has every sample reply read, with its usage", async () => {
    for (const { contentType, responseBody } of calls) {
      const reply = (response) => response.writeHead(200, { "content-type": contentType }).end(responseBody);
      const { answer, usage } = await attempt(api, [reply], { tools: recordedTurn().tools }, { timeoutMs: 600_000 });
      const called = [...responseBody.matchAll(/"name":"(lookup_order|issue_refund)"/g)].map(([, name]) => name);
      expect(answer.toolCalls?.map(({ name }) => name) ?? []).toEqual(called);
      expect(responseBody).toMatch(new RegExp(`"(output|completion)_tokens":${usage.output}\\b`));
    }
  });
});
