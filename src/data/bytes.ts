import { closeSync, openSync, readSync } from "node:fs";

/** The bytes of a file from `start` up to `end`, or as many of them as it has. */
export function readBytes(file: string, start: number, end: number): Buffer {
  const handle = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, readSync(handle, bytes, 0, bytes.length, start));
  } finally {
    closeSync(handle);
  }
}
