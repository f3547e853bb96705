import { appendFileSync, closeSync, openSync, readSync } from "node:fs";

const CLOSE_AFTER_MS = 1000;
const CHUNK_BYTES = 2 ** 16;

/** A file of JSON lines, to which several processes append. */
export interface LogFile<T> {
  append(value: T): void;
  /** The whole lines that have come since the last call. */
  news(): T[];
}

/** It keeps the file open for a second at a time, since opening it costs more than a line does. */
export function logFile<T>(path: string): LogFile<T> {
  let handle: number | undefined;
  let chunk: Buffer | undefined;
  let [position, unread] = [0, Buffer.alloc(0)];
  const opened = (): number => {
    if (handle !== undefined) return handle;
    const own = openSync(path, "a+");
    handle = own;
    setTimeout(() => {
      handle = undefined;
      closeSync(own);
    }, CLOSE_AFTER_MS).unref();
    return own;
  };
  return {
    append: (value) => appendFileSync(opened(), `${JSON.stringify(value)}\n`),
    news() {
      chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
      const parts = [unread];
      for (let length = CHUNK_BYTES; length === CHUNK_BYTES; position += length) {
        length = readSync(opened(), chunk, 0, CHUNK_BYTES, position);
        parts.push(Buffer.from(chunk.subarray(0, length)));
      }
      const bytes = Buffer.concat(parts);
      const end = bytes.lastIndexOf("\n") + 1;
      unread = bytes.subarray(end);
      const lines = bytes.toString("utf8", 0, end).split("\n");
      return lines.slice(0, -1).map((line) => JSON.parse(line));
    },
  };
}
