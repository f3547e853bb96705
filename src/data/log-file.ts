import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";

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
  let [position, unread] = [0, ""];
  const decoder = new StringDecoder();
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
    append: (value) => writeFileSync(opened(), `${JSON.stringify(value)}\n`),
    news() {
      chunk ??= Buffer.allocUnsafe(CHUNK_BYTES);
      for (let length = CHUNK_BYTES; length === CHUNK_BYTES; position += length) {
        length = readSync(opened(), chunk, 0, CHUNK_BYTES, position);
        unread += decoder.write(chunk.subarray(0, length));
      }
      const lines = unread.split("\n");
      unread = lines.pop() ?? "";
      return lines.map((line) => JSON.parse(line));
    },
  };
}
