// A call that was kept as an input and an output: by Langfuse, LangSmith or Braintrust, or by Google's ADK.
import { isRecord } from "../../data/json.js";
import { usageOf } from "../../model/providers/token-counts.js";
import { generationOf } from "../forms/langfuse.js";
import type { Logged } from "../span.js";
import { type Dialect, lost, type TracedCall } from "../traced-call.js";
import { type Attributes, asFields, asList, asText, fieldsIn, parsed, under, unpacked } from "../values.js";
import { readParts } from "./parts.js";
import { readRequestBody } from "./request-body.js";
import { readResponseBody } from "./response-body.js";
import { costFor, fuller } from "./usage.js";

/** Some instrumentations join all the messages into one text. */
const TRANSCRIPT = /^(system|developer|user|human): /i;

export const logged: Dialect = (span) => {
  const record = span.logged ?? inAttributes(span.attributes);
  // LangSmith's row for the end of a run does not say its type.
  if (!record || (span.attributes["langsmith.span.kind"] ?? "llm") !== "llm") return undefined;
  const input = unpacked(record.input);
  const isBody = isRecord(input) && typeof input.model === "string" && !input.config;
  const asked = readRequestBody(bodyOf(input, record), true);
  const answered = readResponseBody(unpacked(record.output)) ?? { answer: textOf(record.output) };
  const model = asked.model ?? record.model ?? answered.modelResolved;
  const counted = usageOf(record.tokens);
  const usage = fuller(answered.usage, counted);
  // A vendor marks the spans around a call as generations too, and calls that only embed a text.
  if ((!model && !usage) || /embed/i.test(model ?? "") || isWrapper(span.attributes)) return undefined;
  const isWhole = isBody || record.isWhole;
  return {
    ...asked,
    ...answered,
    messages: record.provider === "anthropic" ? withSystemFirst(asked.messages) : asked.messages,
    provider: record.provider,
    model,
    modelResolved: answered.modelResolved ?? record.model,
    usage,
    tier: answered.tier ?? asked.tier,
    cost: answered.cost ?? costFor(usage, { cost: record.cost, usage: counted }),
    // A wrapper may leave out a schema that was given as a class.
    unrecorded: isWhole ? (isBody ? [] : ["schema"]) : ["tools", "schema"],
    // An app that logs one text may have left out the rest.
    dropsContent: typeof input === "string",
    lost: [...asked.lost, ...(hasLostMedia(record.output, asked.messages) ? ["an image or a file"] : [])],
  };
};

/** The same, where a vendor's SDK or the ADK writes it to OpenTelemetry. */
function inAttributes(attributes: Attributes): Logged | undefined {
  const tokens = under(attributes, /^gen_ai\.usage\./);
  const model = asText(attributes["gen_ai.request.model"]);
  const [request, response] = [attributes["gcp.vertex.agent.llm_request"], attributes["gcp.vertex.agent.llm_response"]];
  if (request && (model || fieldsIn(request).contents))
    return { input: request, output: fieldsIn(response).content ? response : undefined, model, tokens };
  const own = under(attributes, /^langfuse\.observation\./);
  if (own.type === "generation") {
    const row = { ...own, model: own["model.name"], model_parameters: own["model.parameters"] };
    return generationOf(row, under(own, /^metadata\./));
  }
  const [input, output] = [attributes["gen_ai.prompt"], attributes["gen_ai.completion"]];
  const parameters = under(attributes, /^langsmith\.metadata\./);
  return input && model ? { input, output, parameters, model, tokens } : undefined;
}

/** The ADK leaves images and files out of its record of a request, but Google counts their tokens apart. */
function hasLostMedia(output: unknown, messages: TracedCall["messages"]): boolean {
  const counts = asList(asFields(fieldsIn(output).usage_metadata).prompt_tokens_details);
  const hasImage = messages.some(({ content }) => content.some(({ type }) => type === "image"));
  return !hasImage && counts.some((count) => /IMAGE|AUDIO|VIDEO|DOCUMENT/.test(String(asFields(count).modality)));
}

function isWrapper(attributes: Attributes): boolean {
  return (
    /^ai\.\w+$/.test(String(attributes["ai.operationId"])) ||
    /agent|tool|embed/.test(String(attributes["gen_ai.operation.name"]))
  );
}

function bodyOf(input: unknown, { parameters = {} }: Logged): Attributes {
  // These names mean something else beside a request than within one.
  const { input: _input, messages: _messages, system: _system, ...rest } = parameters;
  // A vendor may keep each value as JSON text.
  const isJson = (name: string, value: unknown): boolean =>
    !/instruction/.test(name) && /^(true$|false$|null$|[[{])/.test(asText(value) ?? "");
  const beside = Object.fromEntries(
    Object.entries(rest).map(([name, value]) => [name, isJson(name, value) ? parsed(value) : value]),
  );
  // A decorator in Python keeps the arguments of the function that it wraps.
  const given = asFields(asFields(input).args ? asFields(input).kwargs : input);
  const body = { ...beside, ...given };
  const turns = given.messages ?? given.input ?? given.contents ?? given.prompts ?? given.prompt ?? input;
  const listed = isRecord(turns) ? (turns.role ? [turns] : []) : [turns ?? []].flat(2);
  const isTranscript = listed.length === 1 && TRANSCRIPT.test(asText(listed[0]) ?? "");
  // Langfuse's handler for LangChain lists the tools as if they were messages.
  const isTool = (one: unknown): boolean => {
    const { role, content, tool_call_id } = asFields(one);
    const { function: named, input_schema, parameters } = fieldsIn(content);
    return role === "tool" && !tool_call_id && Boolean(asFields(named).name ?? input_schema ?? parameters);
  };
  const structured = asFields(beside.ls_structured_output_format);
  const isNative = asFields(structured.kwargs).method === "json_schema" && isRecord(structured.schema);
  return {
    ...body,
    ...(isNative && !isRecord(body.response_format) && { response_format: schemaFormat(asFields(structured.schema)) }),
    messages: isTranscript ? [] : listed.filter((one) => !isTool(one)),
    ...(listed.some(isTool) && { tools: listed.filter(isTool).map((one) => asFields(one).content) }),
  };
}

/** LangChain keeps a schema as it is, or as the parameters of a function. */
function schemaFormat(schema: Attributes): Attributes {
  return { type: "json_schema", schema: asFields(schema.function).parameters ?? schema };
}

/** An answer with no message around it. A vendor may have parsed the JSON that the model wrote, or quoted its text. */
function textOf(output: unknown): TracedCall["answer"] {
  const isQuoted = typeof output === "string" && /^".*"$/s.test(output);
  const value = isQuoted ? unpacked(output) : output;
  if (value == null) return [];
  if (value === "None") return [lost("the answer")];
  return readParts(typeof value === "string" ? value : JSON.stringify(value));
}

/** Braintrust puts the system prompt of a call to Anthropic after its messages. */
function withSystemFirst(messages: TracedCall["messages"]): TracedCall["messages"] {
  return messages.at(-1)?.role === "system" ? [...messages.slice(-1), ...messages.slice(0, -1)] : messages;
}
