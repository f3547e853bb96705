import { type Attributes, asNumber, asText } from "./values.js";

/** What a vendor keeps of a model call: whatever the app or a wrapper gave it, beside the vendor's own figures. */
export interface Logged {
  input?: unknown;
  output?: unknown;
  /** The request's other fields. They may be mixed with the user's metadata. */
  parameters?: Attributes;
  /** Whether `parameters` hold any tools that the request had. */
  isWhole?: boolean;
  provider?: string;
  model?: string;
  tokens?: Attributes;
  cost?: number;
}

/** A span, with plain values for its attributes. Times are in milliseconds, and 0 if unknown. */
export interface Span {
  id: string;
  parent?: string;
  name: string;
  start: number;
  end: number;
  status?: "ok" | "error";
  /** Whether it stands for an incoming request or message. */
  incoming?: boolean;
  /** Whether the tracer's limit on attributes dropped some. */
  overflowed?: boolean;
  /** A vendor's metadata and tags are under `metadata` and `tag.tags`, as in OpenInference. */
  attributes: Attributes;
  events?: { name: string; attributes: Attributes }[];
  logged?: Logged;
}

/** A log record that was made during a span. */
export interface SpanLog {
  span: string;
  name: string;
  time: number;
  observed: number;
  body: unknown;
  attributes: Attributes;
}

/** A span or a log record. `service` and `scope` are names, or places in `Origins`. */
export type TraceEntry = { trace: string; service?: string | number; scope?: string | number } & (
  | { span: Span }
  | { log: SpanLog }
);

/** Reads one object of a file, if it is a record of this form. */
export type Form = (record: Attributes) => TraceEntry[] | undefined;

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

  at(origin: string | number = ""): string {
    return typeof origin === "string" ? origin : (this.names[origin] ?? "");
  }
}

/** A time in milliseconds, from a date or from a count of seconds or their parts. A date with no zone is in UTC. */
export function timeOf(value: unknown): number {
  const count = asNumber(value);
  if (count === undefined) return Date.parse(asText(value)?.replace(/[ T]([\d:.]+)$/, "T$1Z") ?? "") || 0;
  if (count > 1e17) return count / 1e6;
  if (count > 1e14) return count / 1e3;
  return count > 1e11 ? count : count * 1e3;
}

/** A status, by OpenTelemetry's number or by its name. */
export function statusOf(code: unknown): Span["status"] {
  if (/^(2|(.*[._])?error)$/i.test(String(code))) return "error";
  return /^(1|(.*[._])?ok)$/i.test(String(code)) ? "ok" : undefined;
}

/** Whether a span's kind, by OTLP's number or by its name, is that of a server or a consumer. */
export function isIncoming(kind: unknown): boolean {
  return /^[25]$|(server|consumer)$/i.test(String(kind));
}
