// Simulated spans in OTLP JSON.

function anyValue(value) {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number") return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  return Array.isArray(value)
    ? { arrayValue: { values: value.map(anyValue) } }
    : { kvlistValue: { values: keyValues(value) } };
}

const keyValues = (fields) =>
  Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : [{ key, value: anyValue(value) }]));
const nanoseconds = (seconds) => `${1_800_000_000 + seconds}000000000`;
const spanId = (id) => id?.toString(16).padStart(16, "0");
export const traceId = (trace) => trace.toString(16).padStart(32, "0");

/** A span starts at `at` seconds, which is its id unless given. */
export const span = ({ trace = 1, id = 1, parent, name = "span", at = id, attributes = {}, ...rest }) => ({
  traceId: traceId(trace),
  spanId: spanId(id),
  parentSpanId: spanId(parent),
  name,
  startTimeUnixNano: nanoseconds(at),
  endTimeUnixNano: nanoseconds(at + 1),
  attributes: keyValues(attributes),
  ...rest,
});

export const log = (name, body, { id = 1, at = 0 } = {}) => ({
  traceId: traceId(1),
  spanId: spanId(id),
  timeUnixNano: nanoseconds(at),
  eventName: name,
  body: anyValue(body),
});

export const resource = (service = "shop") => ({ attributes: keyValues({ "service.name": service }) });

/** One export, as a line. */
export const exported = (spans, { scope = "app", service } = {}) =>
  `${JSON.stringify({ resourceSpans: [{ resource: resource(service), scopeSpans: [{ scope: { name: scope }, spans }] }] })}\n`;

export const exportedLogs = (logRecords) => `${JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] })}\n`;

/** An OpenInference span around Chat Completions. `message` is the answer. */
export const chat = ({ body = {}, message = { content: "Done." }, finish = "stop", attributes, ...rest } = {}) =>
  span({
    ...rest,
    attributes: {
      "openinference.span.kind": "LLM",
      "llm.system": "openai",
      "input.mime_type": "application/json",
      "input.value": JSON.stringify({ model: "gpt-4.1", messages: [{ role: "user", content: "Hello" }], ...body }),
      "output.mime_type": "application/json",
      "output.value": JSON.stringify({
        choices: [{ finish_reason: finish, message: { role: "assistant", ...message } }],
      }),
      "llm.token_count.prompt": 100,
      "llm.token_count.completion": 10,
      ...attributes,
    },
  });

export const text = (content) => ({ type: "text", content });

/** A span of the GenAI conventions. `input` is its messages, and `output` the parts of its answer. */
export const genAi = ({
  input = [{ role: "user", parts: [text("Hello")] }],
  output = [text("Done.")],
  attributes,
  ...rest
} = {}) =>
  span({
    ...rest,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "anthropic",
      "gen_ai.request.model": "claude-sonnet-4-5",
      "gen_ai.input.messages": input ? JSON.stringify(input) : undefined,
      "gen_ai.output.messages": output ? JSON.stringify([{ role: "assistant", parts: output }]) : undefined,
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.output_tokens": 10,
      ...attributes,
    },
  });
