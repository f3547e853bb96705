import { appendFile, open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { groupBy } from "../data/group-by.js";
import { isRecord, own, sha256 } from "../data/json.js";
import { readEntries } from "./forms/read-file.js";
import { Origins, type Span, type SpanLog, type TraceEntry } from "./span.js";

/** A span with where it came from, and the log records that were made during it. */
export type TraceSpan = Span & { service: string; scope: string; logs: SpanLog[] };

/** All that some files hold of one trace. Spans are by id. */
export interface Trace {
  id: string;
  spans: Map<string, TraceSpan>;
}

const CHARACTERS_IN_MEMORY = 8 * 2 ** 20;

/**
 * Brings together the spans of each trace, which may be anywhere in any file, without holding the files in memory.
 * It deals them by trace into 256 files in `folder`, and reads those back one at a time.
 */
export class Spool {
  private readonly origins = new Origins();
  private readonly folder: string;
  private waiting: { part: string; line: string }[] = [];
  private characters = 0;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Takes in a file, and says whether it held any span or log record. */
  async add(file: string): Promise<boolean> {
    let found = false;
    for await (const entries of readEntries(file, this.origins)) {
      found = true;
      for (const entry of entries) await this.put(entry);
    }
    return found;
  }

  async put(entry: TraceEntry): Promise<void> {
    const line = `${JSON.stringify(entry)}\n`;
    this.waiting.push({ part: partOf(entry.trace), line });
    this.characters += line.length;
    if (this.characters > CHARACTERS_IN_MEMORY) await this.flush();
  }

  /** Every trace, or those with the given ids, in batches. */
  async *traces(ids?: Set<string>): AsyncGenerator<Trace[]> {
    await this.flush();
    for (const part of [...(ids ? new Set([...ids].map(partOf)) : await readdir(this.folder))].sort()) {
      const entries: TraceEntry[] = [];
      for await (const line of (await open(join(this.folder, part))).readLines()) {
        const entry: TraceEntry = JSON.parse(line);
        if (!ids || ids.has(entry.trace)) entries.push(entry);
      }
      yield [...groupBy(entries, ({ trace }) => trace)].map(([id, own]) => this.assemble(id, own));
    }
  }

  private async flush(): Promise<void> {
    const parts = groupBy(this.waiting, ({ part }) => part);
    this.waiting = [];
    this.characters = 0;
    for (const [part, own] of parts) await appendFile(join(this.folder, part), own.map(({ line }) => line).join(""));
  }

  private assemble(id: string, entries: TraceEntry[]): Trace {
    const spans = new Map<string, TraceSpan>();
    for (const entry of entries) {
      const [service, scope] = [this.origins.at(entry.service), this.origins.at(entry.scope)];
      if (!("span" in entry)) continue;
      const span: TraceSpan = { logs: [], ...entry.span, service, scope };
      spans.set(span.id, joined(spans.get(span.id), span));
    }
    for (const entry of entries) if ("log" in entry) spans.get(entry.log.span)?.logs.push(entry.log);
    return { id, spans };
  }
}

/** One record from two of the same span, each of which may hold only a part of it. */
function joined<T>(earlier: T | undefined, later: T): T {
  if (!isRecord(earlier) || !isRecord(later)) return later || (earlier ?? later);
  const fields = Object.entries(later).map(([key, value]) => [key, joined(own(earlier, key), value)]);
  return { ...earlier, ...Object.fromEntries(fields) };
}

function partOf(trace: string): string {
  return sha256(trace).slice(0, 2);
}
