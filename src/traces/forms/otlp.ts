// OTLP JSON, with its keys in camel case or snake case. Tempo writes it too, in lists that have older names.
import { isRecord } from "../../data/json.js";
import { type Form, isIncoming, type Span, type SpanLog, statusOf } from "../span.js";
import { type Attributes, asFields, asList, asNumber, asText, snakeKeys } from "../values.js";

export const otlp: Form = (record) => {
  if (!(record.spanId ?? record.span_id)) return undefined;
  const fields = snakeKeys(record);
  const [trace, id] = [idOf(fields.trace_id), idOf(fields.span_id)];
  if (!trace || !id || isRecord(fields.attributes)) return undefined;
  if (fields.body ?? fields.event_name ?? fields.time_unix_nano ?? fields.observed_time_unix_nano)
    return [{ trace, log: logOf(id, fields) }];
  return [{ trace, span: spanOf(id, fields) }];
};

function spanOf(id: string, span: Attributes): Span {
  return {
    id,
    parent: idOf(span.parent_span_id),
    name: asText(span.name) ?? "",
    start: milliseconds(span.start_time_unix_nano),
    end: milliseconds(span.end_time_unix_nano),
    status: statusOf(asFields(span.status).code),
    incoming: isIncoming(span.kind),
    overflowed: Boolean(asNumber(span.dropped_attributes_count)),
    attributes: attributesOf(span.attributes),
    events: asList(span.events)
      .map(asFields)
      .map(({ name, attributes }) => ({ name: asText(name) ?? "", attributes: attributesOf(attributes) })),
  };
}

function logOf(span: string, log: Attributes): SpanLog {
  const attributes = attributesOf(log.attributes);
  return {
    span,
    name: asText(log.event_name) ?? asText(attributes["event.name"]) ?? "",
    time: milliseconds(log.time_unix_nano),
    observed: milliseconds(log.observed_time_unix_nano),
    body: plainValue(log.body),
    attributes,
  };
}

/** OTLP writes ids in hex, of either case. Protobuf's general JSON printer writes them in base64. */
function idOf(value: unknown): string | undefined {
  const id = asText(value);
  return id?.endsWith("=") ? Buffer.from(id, "base64").toString("hex") : id?.toLowerCase();
}

function milliseconds(nanoseconds: unknown): number {
  return (asNumber(nanoseconds) ?? 0) / 1e6;
}

/** A list of keys and typed values, as plain fields. */
export function attributesOf(list: unknown): Attributes {
  return Object.fromEntries(
    asList(list)
      .map(asFields)
      .map(({ key, value }) => [key, plainValue(value)]),
  );
}

function plainValue(value: unknown): unknown {
  const typed = asFields(value).stringValue ?? snakeKeys(value);
  if (!isRecord(typed)) return typed;
  const { string_value, bool_value, int_value, double_value, bytes_value, array_value, kvlist_value } = typed;
  if (isRecord(array_value)) return asList(array_value.values).map(plainValue);
  if (isRecord(kvlist_value)) return attributesOf(kvlist_value.values);
  return string_value ?? bool_value ?? bytes_value ?? asNumber(int_value ?? double_value) ?? null;
}
