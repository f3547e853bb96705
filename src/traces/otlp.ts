import { createReadStream } from "node:fs";
import { JSONParser } from "@streamparser/json";
import { errorCode, errorMessage } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { asFields, asList, asNumber, asText, type Fields } from "./values.js";

/** A span, with plain values for its attributes. Times are in milliseconds. */
export interface Span {
  id: string;
  parent?: string;
  name: string;
  start: number;
  end: number;
  status?: "ok" | "error";
  /** Whether it stands for an incoming request or message. */
  incoming: boolean;
  /** Whether the tracer's limit on attributes dropped some. */
  overflowed: boolean;
  attributes: Fields;
  events: { name: string; attributes: Fields }[];
}

/** A log record that was made during a span. */
export interface Log {
  span: string;
  name: string;
  time: number;
  observed: number;
  body: unknown;
  attributes: Fields;
}

/** A span or a log record. `service` and `scope` are places in `Origins`. */
export type Entry = { trace: string; service: number; scope: number } & ({ span: Span } | { log: Log });

/** The names of services and instrumentation scopes. A name may come later in a file than the spans that it covers. */
export class Origins {
  private readonly places = new WeakMap<object, number>();
  private readonly names: (string | undefined)[] = [];
  private readonly shared = new Map<string, string>();

  placeOf(holder: object): number {
    const place = this.places.get(holder) ?? this.names.push(undefined) - 1;
    this.places.set(holder, place);
    return place;
  }

  name(holder: object, name = ""): void {
    if (!this.shared.has(name)) this.shared.set(name, name);
    this.names[this.placeOf(holder)] = this.shared.get(name);
  }

  at(place: number): string {
    return this.names[place] ?? "";
  }
}

const STATUSES = new Map<string, Span["status"]>([
  ["1", "ok"],
  ["STATUS_CODE_OK", "ok"],
  ["2", "error"],
  ["STATUS_CODE_ERROR", "error"],
]);
const NEWLINE = 10;
// The second root is for a list of exports.
const PATHS = ["$", "$.*"].flatMap((root) =>
  [
    [`${root}.resourceSpans.*`, "scopeSpans", "spans"],
    [`${root}.resourceLogs.*`, "scopeLogs", "logRecords"],
  ].flatMap(([resource, scopes, records]) => [
    `${resource}.resource`,
    `${resource}.${scopes}.*.scope`,
    `${resource}.${scopes}.*.${records}.*`,
  ]),
);

/** The spans and log records in a file of OTLP JSON, a few at a time. It may hold one export or many. */
export async function* readOtlp(file: string, origins = new Origins()): AsyncGenerator<Entry[]> {
  const entries: Entry[] = [];
  // Without a buffer, the parser makes a string of its own for every escape in a text.
  const parser = new JSONParser({ paths: PATHS, keepStack: false, separator: "", stringBufferSize: 2 ** 16 });
  parser.onValue = ({ value, key, parent = {}, stack }) => {
    const fields = asFields(value);
    if (key === "resource") return origins.name(parent, asText(attributesOf(fields.attributes)["service.name"]));
    if (key === "scope") return origins.name(parent, asText(fields.name));
    const [trace, span] = [idOf(fields.traceId), idOf(fields.spanId)];
    if (!trace || !span) return;
    const [service, scope] = [-3, -1].map((up) => origins.placeOf(stack.at(up)?.value ?? {})) as [number, number];
    const record = stack.at(-1)?.key === "spans" ? { span: spanOf(span, fields) } : { log: logOf(span, fields) };
    entries.push({ trace, service, scope, ...record });
  };
  let line = 1;
  try {
    for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
      for (let from = 0; from < chunk.length; ) {
        const to = chunk.indexOf(NEWLINE, from) + 1 || chunk.length;
        parser.write(chunk.subarray(from, to));
        if (chunk[to - 1] === NEWLINE) line++;
        from = to;
      }
      if (entries.length > 0) yield entries.splice(0);
    }
    parser.end();
  } catch (error) {
    // The parser's own message quotes text, which may hold a secret.
    throw new Error(
      error instanceof Error && "syscall" in error
        ? `${file}: cannot be read (${errorCode(error) ?? errorMessage(error)}). Check the path.`
        : `${file}: not valid JSON at line ${line}. Traces must be OTLP JSON in UTF-8, not compressed. If the file was cut short, remove its last line or export it again.`,
    );
  }
}

function spanOf(id: string, span: Fields): Span {
  const { code } = asFields(span.status);
  return {
    id,
    parent: idOf(span.parentSpanId),
    name: asText(span.name) ?? "",
    start: milliseconds(span.startTimeUnixNano),
    end: milliseconds(span.endTimeUnixNano),
    status: STATUSES.get(String(code)),
    incoming: ["2", "5", "SPAN_KIND_SERVER", "SPAN_KIND_CONSUMER"].includes(String(span.kind)),
    overflowed: Boolean(asNumber(span.droppedAttributesCount)),
    attributes: attributesOf(span.attributes),
    events: asList(span.events)
      .map(asFields)
      .map(({ name, attributes }) => ({ name: asText(name) ?? "", attributes: attributesOf(attributes) })),
  };
}

function logOf(span: string, log: Fields): Log {
  const attributes = attributesOf(log.attributes);
  return {
    span,
    name: asText(log.eventName) ?? asText(attributes["event.name"]) ?? "",
    time: milliseconds(log.timeUnixNano),
    observed: milliseconds(log.observedTimeUnixNano),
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

function attributesOf(list: unknown): Fields {
  return Object.fromEntries(
    asList(list)
      .map(asFields)
      .map(({ key, value }) => [key, plainValue(value)]),
  );
}

function plainValue(value: unknown): unknown {
  const { stringValue, boolValue, intValue, doubleValue, bytesValue, arrayValue, kvlistValue } = asFields(value);
  if (isRecord(arrayValue)) return asList(arrayValue.values).map(plainValue);
  if (isRecord(kvlistValue)) return attributesOf(kvlistValue.values);
  return stringValue ?? boolValue ?? bytesValue ?? asNumber(intValue ?? doubleValue) ?? null;
}
