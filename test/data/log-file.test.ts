import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { logFile } from "../../src/data/log-file.js";
import { folderWith } from "../folders.js";

test("each whole line is read once, however long it is and whoever wrote it", () => {
  const path = join(folderWith(), "log");
  const [reader, writer, long] = [logFile(path), logFile(path), "é".repeat(100_000)];
  expect(reader.news()).toEqual([]);
  writer.append(long);
  reader.append(1);
  appendFileSync(path, '"half');
  expect(reader.news()).toEqual([long, 1]);
  appendFileSync(path, ' a line"\n');
  expect([reader.news(), reader.news()]).toEqual([["half a line"], []]);
});
