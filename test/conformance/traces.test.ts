import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { withSupplied } from "../../src/traces/supplied.js";
import { importFiles } from "../traces/import-of.js";
import { readJsonLines, referencePath } from "./reference-data.js";

const FILES = readdirSync(referencePath("traces"));
const SAMPLES = FILES.filter((name) => name.endsWith(".wire.jsonl")).map((name) => name.replace(".wire.jsonl", ""));

/** What one HTTP exchange held, read without the importer's code. Messages are one line for each part. */
function onTheWire({ traceId, requestBody, responseBody }) {
  const [request, response] = [JSON.parse(requestBody), JSON.parse(responseBody)];
  const lines = (item) => {
    if (item.type === "item_reference") return [["assistant", expect.any(String)]];
    if (item.type === "function_call") return [["call", item.call_id, item.name, JSON.parse(item.arguments)]];
    if (item.type === "function_call_output") return [["result", item.call_id, item.output]];
    if (item.role === "tool") return [["result", item.tool_call_id, item.content]];
    const blocks = typeof item.content === "string" ? [{ text: item.content }] : (item.content ?? []);
    return [
      ...blocks.map((block) => {
        if (block.type === "tool_use") return ["call", block.id, block.name, block.input];
        return block.type === "tool_result" ? ["result", block.tool_use_id, block.content] : [item.role, block.text];
      }),
      ...(item.tool_calls ?? []).map(({ id, function: call }) => ["call", id, call.name, JSON.parse(call.arguments)]),
    ];
  };
  const asked = [
    { role: "system", content: request.system ?? request.instructions },
    ...(request.messages ?? request.input),
  ].flatMap(lines);
  const answered = (response.output ?? [response.choices?.[0].message ?? response]).flatMap(lines);
  const toolCalls = answered
    .filter(([kind]) => kind === "call")
    .map(([, , name, values]) => ({ name, arguments: values }));
  const schema = (request.response_format?.json_schema ?? request.text?.format ?? request.output_config?.format)
    ?.schema;
  const { usage } = response;
  const cached = (usage.prompt_tokens_details ?? usage.input_tokens_details)?.cached_tokens ?? 0;
  return {
    traceId,
    model: `${response.type === "message" ? "anthropic" : "openai"}/${request.model}`,
    lines: asked,
    tools: request.tools?.map((tool) => {
      const { name, description, parameters, input_schema, strict } = tool.function ?? tool;
      return { name, description, parameters: parameters ?? input_schema, strict: strict || undefined };
    }),
    schema,
    settings: {
      temperature: request.temperature,
      maxTokens: request.max_tokens ?? request.max_completion_tokens ?? request.max_output_tokens,
      seed: request.seed,
    },
    result: toolCalls.length > 0 ? { toolCalls } : schema ? JSON.parse(answered[0][1]) : answered[0][1],
    usage: {
      input: (usage.prompt_tokens ?? usage.input_tokens) - cached,
      output: usage.completion_tokens ?? usage.output_tokens,
      cacheRead: cached + (usage.cache_read_input_tokens ?? 0),
      cacheWrite: usage.cache_creation_input_tokens ?? 0,
    },
  };
}

function linesOf({ prompt, options: { instructions, messages } }) {
  const parts = messages?.flatMap(({ role, content }) =>
    content.map((part) => {
      if (part.type === "toolCall") return ["call", part.id, part.name, part.arguments];
      return part.type === "toolResult" ? ["result", part.id, part.content] : [role, part.text];
    }),
  );
  return [...(instructions ? [["system", instructions]] : []), ...(parts ?? [["user", prompt]])];
}

describe.each(SAMPLES)("%s", async (sample) => {
  const wire = readJsonLines(`traces/${sample}.wire.jsonl`)
    .map(onTheWire)
    .sort((a, b) => a.traceId.localeCompare(b.traceId));
  const files = [`${sample}.jsonl`, `${sample}.logs.jsonl`].filter((name) => FILES.includes(name));
  const { baselines } = await importFiles(files.map((name) => referencePath(`traces/${name}`)));
  const calls = baselines.flatMap((baseline) => baseline.calls);
  const isBroken = sample.startsWith("traceloop-openai-responses");

  test("every call is imported once, in order, under its step", () => {
    expect(baselines.flatMap(({ id, calls }) => calls.map(({ step, options }) => [id, step, options.model]))).toEqual(
      wire.map(({ traceId, tools, model }) => [traceId, tools ? "support-agent" : "extract-ticket", model]),
    );
  });

  test("the tokens are those that were billed", () => {
    const hasNoCacheCount = /^(traceloop|opentelemetry)-openai/.test(sample);
    expect(calls.map(({ usage }) => usage)).toMatchObject(
      wire.map(({ usage }) =>
        hasNoCacheCount ? { ...usage, input: usage.input + usage.cacheRead, cacheRead: 0 } : usage,
      ),
    );
  });

  test("the messages and the settings are those that were sent", () => {
    expect(calls.map(linesOf)).toEqual(wire.map(({ lines }) => lines.slice(isBroken ? 1 : 0)));
    for (const [at, { options }] of calls.entries()) expect(wire[at].settings).toMatchObject(options.settings ?? {});
    if (sample.startsWith("openinference"))
      expect(calls.map(({ options }) => options.settings)).toEqual(wire.map(({ settings }) => settings));
  });

  test("a call is a case exactly when it has the tools and the schema that were sent", () => {
    expect(calls.map(({ untestable }) => !untestable)).toEqual(
      calls.map(
        ({ options }, at) => !isBroken && !options.tools === !wire[at].tools && !options.schema === !wire[at].schema,
      ),
    );
  });

  test.skipIf(isBroken)("with what it lacks supplied, every call is whole and has the recorded answer", () => {
    const requests = {
      "support-agent": { tools: wire.find(({ tools }) => tools).tools },
      "extract-ticket": { schema: wire.find(({ schema }) => schema).schema },
    };
    const whole = withSupplied(baselines, requests).flatMap((baseline) => baseline.calls);
    expect(
      whole.map(({ untestable, options: { tools, schema }, result }) => ({ untestable, tools, schema, result })),
    ).toEqual(wire.map(({ tools, schema, result }) => ({ tools, schema, result })));
  });
});

const FRAMEWORKS = readdirSync(referencePath("traces/frameworks")).filter((name) => name.endsWith(".sent.json"));

test.each(FRAMEWORKS)("each request in %s is imported once, with its cached tokens", async (name) => {
  const sent = JSON.parse(readFileSync(referencePath(`traces/frameworks/${name}`), "utf8"));
  const { baselines } = await importFiles([referencePath(`traces/frameworks/${name.replace(".sent.json", ".jsonl")}`)]);
  const found = baselines.flatMap(({ calls }) => calls).map(({ options, usage }) => [options.model, usage.cacheRead]);
  const asked = sent.map(({ model }) =>
    model.startsWith("claude") ? [`anthropic/${model}`, 60] : [`openai/${model}`, 200],
  );
  expect(found.sort()).toEqual(asked.sort());
});
