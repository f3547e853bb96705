// The body of a request to OpenAI's Chat Completions or Responses API, Anthropic's Messages API or Gemini.
import { isRecord } from "../../data/json.js";
import { cacheMarkOf, type TracedCall } from "../traced-call.js";
import { type Attributes, asFields, asList, asNumber, asText, snakeKeys, unpacked } from "../values.js";
import { readMessages, readSystem } from "./messages.js";
import { readSettings } from "./settings.js";
import { fromGoogleSchema, readToolChoice, readTools } from "./tools.js";

const CANNOT_BE_SENT = {
  conversation: "the earlier turns, which the provider stored",
  cached_content: "the earlier turns, which the provider stored",
  prompt: "a prompt that the provider stored",
  functions: "functions in OpenAI's retired form",
  mcp_servers: "tools that the provider runs",
  web_search_options: "tools that the provider runs",
  logit_bias: "the setting logit_bias",
  audio: "audio",
};
const CARRIED = `model messages input system instructions tools tool_choice response_format text output_config
  output_format text_format temperature top_p top_k max_tokens max_output_tokens max_completion_tokens stop stop_sequences seed
  frequency_penalty presence_penalty parallel_tool_calls reasoning reasoning_effort thinking previous_response_id
  contents system_instruction tool_config thinking_config response_schema response_json_schema response_mime_type
  service_tier speed cache_control effort thinking_budget thinking_level`;
const WITHOUT_EFFECT = `stream stream_options user metadata store include safety_identifier prompt_cache_key
  prompt_cache_retention logprobs top_logprobs background timeout extra_headers extra_query http_options labels`;
/** Where clients and frameworks group some of a request's fields. */
const GROUPS = `config generation_config extra_body model_kwargs additional_kwargs params invocation_params
  model_call_settings additional_model_request_fields`.split(/\s+/);
const KNOWN = new Set([...`${CARRIED} ${WITHOUT_EFFECT}`.split(/\s+/), ...GROUPS, ...Object.keys(CANNOT_BE_SENT)]);
/** Settings that can change an answer, for telling them from whatever else a framework logs beside them. */
const CHANGE_ANSWERS = new Set(
  `n candidate_count verbosity text_verbosity truncation min_p top_a typical_p repetition_penalty repeat_penalty
  safety_settings prediction context_management max_tool_calls chat_template_kwargs enable_thinking guided_json
  guided_choice guided_regex media_resolution betas`.split(/\s+/),
);
const DEFAULTS: Attributes = { n: 1, candidate_count: 1, verbosity: "medium", truncation: "disabled" };

/** Reads a request's body. With `isMixed`, fields that are no known setting are taken for a framework's own. */
export function readRequestBody(given: Attributes, isMixed = false): Omit<TracedCall, "answer" | "unrecorded"> {
  const body = ungrouped(given);
  const text = asFields(body.text);
  const formats = [
    body.response_format,
    text.format,
    asFields(body.output_config).format,
    body.output_format,
    body.text_format,
  ];
  const format = asFields(formats.find(isRecord));
  const schema = schemaIn(format) ?? body.response_json_schema ?? fromGoogleSchema(body.response_schema);
  const choice = body.tool_choice ?? snakeKeys(body.tool_config).function_calling_config;
  const toolChoice = readToolChoice(choice);
  const isJson =
    ["json_object", "json"].includes(String(format.type)) || body.response_mime_type === "application/json";
  const system = body.system ?? body.instructions ?? body.system_instruction;
  const turns = body.messages ?? body.input ?? body.contents;
  const toolsMark = asList(body.tools).map(cacheMarkOf).findLast(Boolean);
  const promptMark = cacheMarkOf(body);
  return {
    model: asText(body.model ?? body.model_name ?? body.model_id),
    continues: asText(body.previous_response_id),
    messages: [...readSystem(asFields(system).parts ?? system), ...readMessages(turns)],
    tools: readTools(body.tools),
    toolChoice,
    schema: isRecord(schema) ? schema : undefined,
    // Python's clients take a class for a schema, and only its name is recorded.
    hadSchema: format.type === "json_schema" || [...formats, schema].some(isClassName),
    settings: { ...readSettings(body), ...(isJson && !schema && { json: true }) },
    cacheMarks: [
      ...(toolsMark ? [{ after: "tools" as const, ...toolsMark }] : []),
      ...(promptMark ? [{ after: "prompt" as const, ...promptMark }] : []),
    ],
    tier: body.speed === "fast" ? "fast" : asText(body.service_tier),
    lost: [
      ...Object.entries(CANNOT_BE_SENT).flatMap(([name, what]) =>
        (name === "prompt" && isMixed ? asFields(body.prompt).id : isSet(body[name])) ? [what] : [],
      ),
      ...(choice && !toolChoice ? ["its tool choice"] : []),
    ],
    otherSettings: [
      ...otherSettings({ ...body, verbosity: text.verbosity ?? body.verbosity }, isMixed),
      ...unsentOf(format),
    ],
  };
}

function otherSettings(body: Attributes, isMixed: boolean): string[] {
  return Object.keys(body)
    .filter((name) => (isMixed ? CHANGE_ANSWERS.has(name) : !KNOWN.has(name)))
    .filter((name) => isSet(body[name]) && (asNumber(body[name]) ?? body[name]) !== DEFAULTS[name]);
}

/** A schema is sent bare and enforced. OpenAI's have a name, and are enforced only if they say so. */
function unsentOf(format: Attributes): string[] {
  const { name, strict, description } = asFields(format.json_schema ?? format);
  if (format.type !== "json_schema" || !name) return [];
  return [...(strict ? [] : ["a schema's strict: false"]), ...(description ? ["a schema's description"] : [])];
}

/** A request's fields at one level, by their names in snake case. */
function ungrouped(given: Attributes): Attributes {
  const body = snakeKeys(given);
  const groups = [...GROUPS.map((name) => unpacked(body[name])), ...Object.values(asFields(body.provider_options))];
  return Object.assign({}, ...groups.filter(isRecord).map(ungrouped), body);
}

function schemaIn(format: Attributes): unknown {
  const inner = asFields(format.json_schema ?? format);
  // OpenAI's client for Python calls it `schema_`, and a vendor may keep a bare schema.
  return inner.schema ?? inner.schema_ ?? (inner.properties ? inner : undefined);
}

function isClassName(value: unknown): boolean {
  return typeof value === "string" ? value.startsWith("<class ") : asFields(value).type === "not_implemented";
}

function isSet(value: unknown): boolean {
  return value != null && value !== "" && (typeof value !== "object" || Object.keys(value).length > 0);
}
