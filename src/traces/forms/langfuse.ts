import { type Form, type Logged, type TraceEntry, timeOf } from "../span.js";
import { type Attributes, asFields, asNumber, asText, fieldsIn, snakeKeys, under, unpacked } from "../values.js";

const TYPES = /^(GENERATION|SPAN|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/i;
/** The id of the span that stands for a trace's own record. */
const TRACE = "trace";
/** Its wrapper for OpenAI records these for a request that did not set them. */
const DEFAULTS: Attributes = { top_p: 1, frequency_penalty: 0, presence_penalty: 0 };

/** An observation or a trace, from Langfuse's pages, its API or its exports to blob storage. */
export const langfuse: Form = (record) => {
  if (typeof record.id !== "string") return undefined;
  const row = snakeKeys(record);
  if (row.timestamp && !row.trace_id && (row.project_id ?? row.tags ?? row.observations))
    return [traceEntry(record.id, row.name, row.tags, row.metadata)];
  const trace = asText(row.trace_id);
  if (!trace || !TYPES.test(String(row.type))) return undefined;
  const metadata = fieldsIn(row.metadata);
  // What came from OpenTelemetry is nested in the metadata, or has dotted keys there.
  const group = (name: string): Attributes => ({
    ...fieldsIn(metadata[name]),
    ...under(metadata, RegExp(`^${name}\\.`)),
  });
  const span = {
    id: record.id,
    parent: asText(row.parent_observation_id) ?? TRACE,
    name: asText(row.name) ?? "",
    start: timeOf(row.start_time),
    end: timeOf(row.end_time),
    status: row.level === "ERROR" ? ("error" as const) : ("ok" as const),
    attributes: { metadata, ...group("attributes") },
    logged: /^generation$/i.test(String(row.type)) ? loggedOf(row, metadata) : undefined,
  };
  const service = asText(group("resourceAttributes")["service.name"]);
  const entry = { trace, service, scope: asText(group("scope").name), span };
  return row.trace_name ? [entry, traceEntry(trace, row.trace_name, row.trace_tags ?? row.tags)] : [entry];
};

function traceEntry(trace: string, name: unknown, tags: unknown, metadata?: unknown): TraceEntry {
  const attributes = { "tag.tags": unpacked(tags), metadata: unpacked(metadata) };
  return { trace, span: { id: TRACE, name: asText(name) ?? "", start: 0, end: 0, attributes } };
}

function loggedOf(row: Attributes, metadata: Attributes): Logged {
  const details = fieldsIn(row.usage_details);
  const [input, output] = [row.input_usage ?? row.prompt_tokens, row.output_usage ?? row.completion_tokens];
  return generationOf(
    {
      ...row,
      model: row.provided_model_name ?? row.model,
      usage_details: Object.keys(details).length > 0 ? details : { input, output, ...asFields(row.usage) },
    },
    metadata,
  );
}

/** A generation, from its fields by their names in snake case. Langfuse's SDKs write the same to OpenTelemetry. */
export function generationOf(row: Attributes, metadata: Attributes): Logged {
  const { response_format, text_format, ls_provider, ls_model_name } = metadata;
  const parameters = Object.entries(fieldsIn(row.model_parameters)).filter(([name, one]) => one !== DEFAULTS[name]);
  const model = unpacked(ls_model_name);
  const listed = Object.entries(fieldsIn(row.tool_definitions)).map(([name, tool]) => ({ ...fieldsIn(tool), name }));
  const tools = listed.length > 0 ? listed : undefined;
  return {
    input: row.input,
    output: row.output,
    parameters: { response_format, text_format, tools, model, ...Object.fromEntries(parameters) },
    provider: asText(unpacked(ls_provider)),
    model: asText(row.model),
    tokens: fieldsIn(row.usage_details),
    cost: asNumber(fieldsIn(row.cost_details).total ?? row.total_cost ?? row.calculated_total_cost),
  };
}
