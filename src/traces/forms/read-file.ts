import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { JSONParser } from "@streamparser/json";
import { errorCode, errorMessage } from "../../data/errors.js";
import { isRecord, jsonIn } from "../../data/json.js";
import { Origins, type TraceEntry } from "../span.js";
import { type Attributes, asFields, asText, nonFiniteRemover } from "../values.js";
import { braintrust } from "./braintrust.js";
import { jaeger } from "./jaeger.js";
import { langfuse } from "./langfuse.js";
import { langSmith } from "./langsmith.js";
import { attributesOf, otlp } from "./otlp.js";
import { phoenix } from "./phoenix.js";

const FORMS = [braintrust, langSmith, langfuse, jaeger, phoenix, otlp];
/** What a record holds under these keys is its own, however much it looks like another record. */
const CONTENT =
  /^(inputs?|outputs?|expected|metadata|extra|attributes\b.*|context|links|references|tags|body|script|args|result|calls)$/;
/** Lists of records or of their wrappers. What is no record in them is not kept either. */
const LISTS = /^(data|traces|batches|(resource|scope|instrumentation_?library)_?(spans|logs))$/i;
const NESTED = /^(child_runs|observations|spans)$/;
const SCOPE = /^(scope|instrumentation_?library)$/i;

/** The spans and log records in a file, a few at a time. Its content tells its form. */
export async function* readEntries(file: string, origins = new Origins()): AsyncGenerator<TraceEntry[]> {
  try {
    const raw = await peeked(createReadStream(file));
    const isGzip = raw.head[0] === 0x1f && raw.head[1] === 0x8b;
    const { head, chunks } = isGzip ? await peeked(pipeline(raw.chunks, createGunzip(), () => {})) : raw;
    const start = head.toString().trimStart();
    if (/^[[{]/.test(start)) yield* jsonEntries(chunks, origins);
    else yield* csvEntries(chunks, start);
  } catch (error) {
    const isUnreadable = error instanceof Error && "syscall" in error;
    throw new Error(
      isUnreadable
        ? `${file}: cannot be read (${errorCode(error) ?? errorMessage(error)}). Check the path.`
        : `${file}: ${damage(error)}. If the file was cut short, remove its last line or export it again.`,
    );
  }
}

/** Leaves out a parser's own message, which quotes text that may hold a secret. */
function damage(error: unknown): string {
  if (errorCode(error)?.startsWith("Z_")) return "not valid gzip";
  const { lines } = Object(error);
  return `not valid ${errorCode(error) ? "CSV" : "JSON"} at line ${lines}`;
}

/** A stream's first chunk, and all of its chunks. */
async function peeked(stream: Readable): Promise<{ head: Buffer; chunks: AsyncIterable<Buffer> }> {
  const rest = stream[Symbol.asyncIterator]();
  const { value: head = Buffer.alloc(0) } = await rest.next();
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* rest;
    } finally {
      stream.destroy();
    }
  }
  return { head, chunks: chunks() };
}

function entriesOf(record: Attributes): TraceEntry[] | undefined {
  for (const form of FORMS) {
    const entries = form(record);
    if (entries) return entries;
  }
  return undefined;
}

function traceIdOf(holder: unknown): string | undefined {
  const { trace_id, traceId, id, trace } = asFields(holder);
  return asText(trace_id ?? traceId ?? id ?? asFields(trace).id);
}

/** Finds the records in one document or in many, whatever wraps them, and lets go of each once it is read. */
async function* jsonEntries(chunks: AsyncIterable<Buffer>, origins: Origins): AsyncGenerator<TraceEntry[]> {
  const entries: TraceEntry[] = [];
  // Without a buffer, the parser makes a string of its own for every escape in a text.
  const parser = new JSONParser({ separator: "", stringBufferSize: 2 ** 16 });
  parser.onValue = ({ value, key = "", parent = {}, stack }) => {
    if (!isRecord(value) || CONTENT.test(String(key)) || stack.some((one) => CONTENT.test(String(one.key)))) return;
    if (key === "resource") return origins.name(parent, asText(attributesOf(value.attributes)["service.name"]));
    if (SCOPE.test(String(key))) return origins.name(parent, asText(value.name));
    // A record that is nested in its trace may leave out the trace's id.
    if (NESTED.test(String(stack.at(-1)?.key)) && !(value.traceId ?? value.trace_id))
      value.trace_id = stack.map((one) => traceIdOf(one.value)).find(Boolean) ?? null;
    const found = entriesOf(value);
    const isInOtlp = LISTS.test(String(stack.at(-3)?.key)) && stack.length > 4;
    const [service, scope] = isInOtlp ? [-3, -1].map((up) => origins.placeOf(stack.at(up)?.value ?? {})) : [];
    for (const entry of found ?? [])
      entries.push({ ...entry, service: entry.service ?? service, scope: entry.scope ?? scope });
    if (Array.isArray(parent) && (found || LISTS.test(String(stack.at(-1)?.key ?? "data")))) parent.pop();
  };
  let lines = 1;
  const checked = (step: () => void): void => {
    try {
      step();
    } catch {
      throw Object.assign(new Error("not valid JSON"), { lines });
    }
  };
  const withoutNonFinite = nonFiniteRemover();
  for await (const chunk of chunks) {
    // Latin-1 keeps every byte, even of a character that the chunk cuts in two.
    for (const line of withoutNonFinite(chunk.toString("latin1")).split(/(?<=\n)/)) {
      checked(() => parser.write(Buffer.from(line, "latin1")));
      if (line.endsWith("\n")) lines++;
    }
    if (entries.length > 0) yield entries.splice(0);
  }
  checked(() => parser.end());
}

/** A table with a record in each row, if its first line names the columns of one. */
async function* csvEntries(chunks: AsyncIterable<Buffer>, start: string): AsyncGenerator<TraceEntry[]> {
  const [header = ""] = start.split("\n", 1);
  const delimiter = /[,;\t]/.exec(header)?.[0];
  if (!delimiter || !/trace_?id|root_span_id/i.test(header)) return void Readable.from(chunks).destroy();
  const { parse } = await import("csv-parse");
  const parser = parse({
    bom: true,
    columns: true,
    delimiter,
    skip_empty_lines: true,
    skip_records_with_error: true,
    record_delimiter: ["\r\n", "\n", "\r"],
  });
  // A line of nothing but blanks has too few cells, and is the one fault that loses nothing.
  parser.on("skip", (error) => error.record?.join("").trim() === "" || parser.destroy(error));
  for await (const row of pipeline(chunks, parser, () => {}) as AsyncIterable<Record<string, string>>) {
    // Some versions of Langfuse write every cell as JSON.
    const isJson = row.id?.startsWith('"');
    const cells = Object.entries(row).map(([name, text]) => [name, isJson ? jsonIn(text) : text]);
    const entries = entriesOf(Object.fromEntries(cells.filter(([, cell]) => cell !== "" && cell !== "\\N")));
    if (entries) yield entries;
  }
}
