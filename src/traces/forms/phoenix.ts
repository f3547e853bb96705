import { isRecord } from "../../data/json.js";
import { type Form, isIncoming, statusOf, timeOf } from "../span.js";
import { type Attributes, asFields, asList, asText, fieldsIn, snakeKeys, under, unpacked } from "../values.js";

/** Attributes whose value is a structure of its own, and no group of further attributes. */
const WHOLE = /(^metadata|parameters|\.value|json_schema|arguments|\.llm_re(quest|sponse)|^ai\.(schema|prompt\..*))$/;
const NUMBERED = /^llm\.(input_messages|output_messages|tools)$|\.message\.(contents|tool_calls)$/;

/**
 * A span with plain attributes, dotted or nested: from Phoenix's API, or a row of its data frame. OpenTelemetry's SDK
 * for Python prints its spans in much the same way.
 */
export const phoenix: Form = (record) => {
  if (!(record.context ?? record["context.span_id"] ?? record.attributes)) return undefined;
  const row = snakeKeys(record);
  const context = { ...row, ...under(row, /^context\./), ...snakeKeys(unpacked(row.context)) };
  const [trace, id] = [idOf(context.trace_id), idOf(context.span_id)];
  if (!trace || !id || Array.isArray(row.attributes)) return undefined;
  const status = asFields(row.status);
  const attributes = flattened({ ...fieldsIn(row.attributes), ...under(record, /^attributes\./) });
  attributes["openinference.span.kind"] ??= row.span_kind;
  const span = {
    id,
    parent: idOf(row.parent_id ?? row.parent_span_id),
    name: asText(row.name) ?? "",
    start: timeOf(row.start_time),
    end: timeOf(row.end_time),
    status: statusOf(row.status_code ?? status.status_code ?? status.code),
    incoming: isIncoming(row.kind),
    attributes,
    events: asList(unpacked(row.events))
      .map(asFields)
      .map(({ name, attributes }) => ({ name: asText(name) ?? "", attributes: asFields(attributes) })),
  };
  const service = asText(asFields(asFields(row.resource).attributes)["service.name"]);
  return [{ trace, service, scope: asText(asFields(row.scope).name), span }];
};

function idOf(value: unknown): string | undefined {
  return asText(value)?.replace(/^0x/, "");
}

function flattened(nested: Attributes): Attributes {
  const entries = (key: string, given: unknown): [string, unknown][] => {
    const value = NUMBERED.test(key) ? unpacked(given) : given;
    const isGroup = isRecord(value) ? !WHOLE.test(key) : Array.isArray(value) && NUMBERED.test(key);
    if (!isGroup) return value == null ? [] : [[key, value]];
    return Object.entries(Object(value)).flatMap(([name, one]) => entries(`${key}.${name}`, one));
  };
  return Object.fromEntries(Object.entries(nested).flatMap(([key, value]) => entries(key, value)));
}
