// The body of a request to OpenAI's Chat Completions or Responses API, or to Anthropic's Messages API.
import { isRecord } from "../../data/json.js";
import { samplingOf, type TracedCall } from "../traced-call.js";
import { asFields, asNumber, asText, type Fields } from "../values.js";
import { readMessages, readSystem } from "./messages.js";
import { readToolChoice, readTools } from "./tools.js";

type Asked = Pick<
  TracedCall,
  "continues" | "messages" | "tools" | "toolChoice" | "schema" | "settings" | "lost" | "otherSettings"
>;

const CANNOT_BE_SENT = {
  conversation: "the earlier turns, which the provider stored",
  prompt: "a prompt that the provider stored",
  functions: "functions in OpenAI's retired form",
  mcp_servers: "tools that the provider runs",
  web_search_options: "tools that the provider runs",
  logit_bias: "the setting logit_bias",
  audio: "audio",
};
const CARRIED = `model messages input system instructions tools tool_choice response_format text output_config
  output_format temperature top_p top_k max_tokens max_output_tokens max_completion_tokens stop stop_sequences seed
  frequency_penalty presence_penalty parallel_tool_calls reasoning reasoning_effort thinking previous_response_id`;
const WITHOUT_EFFECT = `stream stream_options user metadata store include service_tier safety_identifier
  prompt_cache_key prompt_cache_retention cache_control logprobs top_logprobs background`;
const KNOWN = new Set([...`${CARRIED} ${WITHOUT_EFFECT}`.split(/\s+/), ...Object.keys(CANNOT_BE_SENT)]);

export function readRequestBody(body: Fields): Asked {
  const [text, config, thinking] = [asFields(body.text), asFields(body.output_config), asFields(body.thinking)];
  const format = asFields(body.response_format ?? text.format ?? config.format ?? body.output_format);
  const schema = asFields(format.json_schema).schema ?? format.schema;
  const toolChoice = readToolChoice(body.tool_choice);
  const isSerial = asFields(body.tool_choice).disable_parallel_tool_use;
  const parallel = typeof isSerial === "boolean" ? !isSerial : body.parallel_tool_calls;
  const input = typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input;
  return {
    continues: asText(body.previous_response_id),
    messages: [...readSystem(body.system ?? body.instructions), ...readMessages(body.messages ?? input)],
    tools: readTools(body.tools),
    toolChoice,
    schema: isRecord(schema) ? schema : undefined,
    settings: {
      ...samplingOf((name) => body[name]),
      parallelToolCalls: typeof parallel === "boolean" ? parallel : undefined,
      reasoningEffort: asText(body.reasoning_effort ?? asFields(body.reasoning).effort ?? config.effort),
      thinkingBudget: asNumber(thinking.budget_tokens),
      json: format.type === "json_object" || undefined,
    },
    lost: [
      ...Object.entries(CANNOT_BE_SENT).flatMap(([name, what]) => (body[name] ? [what] : [])),
      ...(body.tool_choice && !toolChoice ? ["its tool choice"] : []),
    ],
    otherSettings: [
      ...Object.keys(body).filter((name) => !KNOWN.has(name) && body[name] !== null && !(name === "n" && body.n === 1)),
      ...(text.verbosity ? ["verbosity"] : []),
      ...(thinking.type === "adaptive" ? ["thinking"] : []),
    ],
  };
}
