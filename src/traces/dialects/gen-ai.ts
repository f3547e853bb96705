import { canonicalJson, isRecord } from "../../data/json.js";
import { usageOf } from "../../model/providers/token-counts.js";
import { type Dialect, isLost, lost, type TracedCall, type TracedMessage } from "../traced-call.js";
import { type Attributes, asFields, asList, asNumber, asText, parsed, under } from "../values.js";
import { contentOf, withDetails } from "./gen-ai-content.js";
import { readAnswer, readMessages, readSystem } from "./messages.js";
import { readRequestBody } from "./request-body.js";
import { grouped } from "./settings.js";
import { readToolChoice, readTools } from "./tools.js";

const MODEL_CALLS = ["chat", "generate_content", "text_completion"];
const TRACELOOP_OPENAI = "@traceloop/instrumentation-openai";
const TRACELOOP_ANTHROPIC = "@traceloop/instrumentation-anthropic";
const REQUEST =
  /^((gen_ai\.)?(openai|anthropic)\.request|gen_ai\.request|llm\.request|anthropic(?=\.(thinking|output_config)))\./;
const AZURE = /\.(openai|cognitiveservices)\.azure\.com\b/;
const TIER = /(response|usage|message)\.service_tier$/;
/** The scopes known to record a call's tools whenever it has any. The first is the AI SDK's. */
const RECORDS_TOOLS = ["gen_ai", TRACELOOP_OPENAI];

/** OpenTelemetry's GenAI conventions: its own instrumentation, Traceloop's, the AI SDK 7 and Anthropic's SDK. */
export const genAi: Dialect = (span, ancestors) => {
  const operation = span.attributes["gen_ai.operation.name"] ?? span.attributes["llm.request.type"];
  if (!MODEL_CALLS.includes(String(operation))) return undefined;
  const attributes = withDetails(span);
  const { input, output, tools: given } = contentOf(attributes, span.logs);
  const agent = ancestors.slice(0, 2).find((one) => one.attributes["gen_ai.operation.name"] === "invoke_agent");
  const extra = (name: string): unknown =>
    attributes[name] ?? ancestors[0]?.attributes[name] ?? agent?.attributes[name];
  const asked = readRequestBody(
    {
      thinking_budget: attributes["gen_ai.usage.experimental.reasoning_tokens_limit"],
      ...grouped(under(attributes, REQUEST)),
    },
    true,
  );
  const pydantic = pydanticRequest(attributes);
  const format = asFields(
    parsed(
      extra("ai.schema") ?? attributes["gen_ai.request.structured_output_schema"] ?? pydantic.schema ?? asked.schema,
    ),
  );
  const schema = isRecord(format.schema) ? format.schema : format;
  const strict = readTools(pydantic.tools).flatMap((tool) => (!isLost(tool) && tool.strict ? tool.name : []));
  const tools = readTools(asList(parsed(given)).length > 0 ? given : pydantic.tools).map((tool) =>
    !isLost(tool) && strict.includes(tool.name) ? { ...tool, strict: true } : tool,
  );
  // The conventions allow tools to be recorded by their names alone.
  const areNames = tools.every((tool) => !isLost(tool) && !tool.description && !hasProperties(tool.parameters));
  const isKept = RECORDS_TOOLS.includes(span.scope) || pydantic.tools !== undefined;
  const hasAllTools = isKept && !span.overflowed && parsed(given) !== undefined;
  const reasons = attributes["gen_ai.response.finish_reasons"] ?? attributes["anthropic.message.stop_reason"];
  const finish = asText(output[0]?.finish_reason) ?? asText([parsed(reasons) ?? reasons].flat()[0]);
  const address = attributes["server.address"] ?? attributes["gen_ai.openai.api_base"];
  const call: TracedCall = {
    provider: AZURE.test(String(address))
      ? "azure"
      : asText(attributes["gen_ai.provider.name"] ?? attributes["gen_ai.system"]),
    model: asText(attributes["gen_ai.request.model"] ?? attributes["gen_ai.response.model"]),
    modelResolved: asText(attributes["gen_ai.response.model"]),
    responseId: asText(attributes["gen_ai.response.id"]),
    messages: withSystem(attributes["gen_ai.system_instructions"], readMessages(input)),
    tools: areNames && !hasAllTools ? [] : tools,
    toolChoice: readToolChoice(extra("ai.prompt.toolChoice")) ?? asked.toolChoice ?? pydantic.toolChoice,
    schema: Object.keys(schema).length > 0 ? schema : undefined,
    settings: asked.settings,
    otherSettings: asked.otherSettings,
    answer: readAnswer(output.slice(0, 1)),
    // Traceloop keeps only the text of Anthropic's streams, and neither their tool calls' arguments nor their end.
    lostArguments: span.scope === TRACELOOP_ANTHROPIC && !finish,
    finish,
    usage: usageOf(under(attributes, /^(gen_ai|llm)\.usage\./), span.scope === TRACELOOP_ANTHROPIC),
    tier: asText(attributes[Object.keys(attributes).find((key) => TIER.test(key)) ?? ""]) ?? asked.tier,
    cost: asNumber(attributes["gen_ai.usage.cost"] ?? attributes["operation.cost"]),
    unrecorded: hasAllTools ? ["schema"] : ["tools", "schema"],
    hadTools: tools.length > 0,
    lost:
      span.overflowed && !attributes["gen_ai.input.messages"]
        ? ["a part of the request, which the tracer cut off"]
        : [],
    dropsContent: span.scope === "@opentelemetry/instrumentation-openai",
  };
  return span.scope === TRACELOOP_OPENAI && call.responseId?.startsWith("resp_") ? traceloopResponses(call) : call;
};

/** Pydantic AI gets a typed answer from a tool that it forces, or from a schema. Only this attribute says which. */
function pydanticRequest(attributes: Attributes): { tools?: unknown[]; toolChoice?: "required"; schema?: unknown } {
  const given = parsed(attributes.model_request_parameters);
  if (!isRecord(given)) return {};
  const isForced = asList(given.output_tools).length > 0 && given.allow_text_output === false;
  return {
    tools: [given.function_tools, given.output_tools].flatMap(asList),
    toolChoice: isForced ? "required" : undefined,
    schema: given.output_mode === "tool" ? undefined : asFields(given.output_object).json_schema,
  };
}

function hasProperties(schema: Attributes): boolean {
  return Object.keys(asFields(schema.properties)).length > 0;
}

/** The system prompt is a list of parts or plain text, and may stand among the messages as well. */
function withSystem(given: unknown, messages: TracedMessage[]): TracedMessage[] {
  const parts = asList(parsed(given));
  const isParts = parts.length > 0 && parts.every((part) => asFields(part).type);
  // A list of parts that a limit on length cut short is not JSON, and must not pass for plain text.
  if (!isParts && asText(given)?.startsWith('[{"'))
    return [{ role: "system", content: [lost("the system prompt")] }, ...messages];
  const system = readSystem(isParts ? parts : asText(given === "[]" ? "" : given));
  return messages[0]?.role === "system" && canonicalJson(system[0]?.content) === canonicalJson(messages[0].content)
    ? messages
    : [...system, ...messages];
}

/** For OpenAI's Responses API, Traceloop writes the input's items as the JSON text of one user message. */
function traceloopResponses(call: TracedCall): TracedCall {
  const [part] = call.messages[0]?.content ?? [];
  const items = asList(parsed(part?.type === "text" ? part.text : undefined));
  return {
    ...call,
    messages: items.length > 0 ? readMessages(items) : call.messages,
    lost: [
      "the instructions, tools, schema and returned tool calls, none of which Traceloop records for the Responses API",
    ],
  };
}
