import { join } from "node:path";
import { expect, test } from "vitest";
import { readAnswerFile } from "../../../src/model/answers/answer-file.js";
import { folderWith } from "../../folders.js";

const AT = "2026-12-31T12:46:36.000Z";
const line = (key, at = AT) => JSON.stringify({ format: 1, key, at, trial: 1, durationMs: 5, result: "a\rb" });
const read = (text) =>
  Array.from(readAnswerFile(join(folderWith({ "a.jsonl": text }), "a.jsonl"), text.length), ([answer]) => answer);

test.each(["\n", "\r\n", "\r", "\r\r\n"])("every answer is read with the line end %j", (end) => {
  expect(read(line("a") + end + line("b") + end)).toMatchObject([{ key: "a", result: "a\rb" }, { key: "b" }]);
});

test.each([
  "2026-12-31T14:46:36+02:00",
  "2026-12-31T07:46:36.000000-0500",
  "2026-12-31 12:46:36+00:00",
  "2026-12-31T12:46:36",
  "2026-12-31T12:46:36Z",
])("the time %s is read as UTC, so that times compare as text", (at) => {
  expect(read(line("a", at))[0].at).toBe(AT);
});

test.each(["31/12/2026", "2026-13-45T12:46:36Z"])("the time %s is refused by its line", (at) => {
  expect(() => read(line("a", at))).toThrow(/a\.jsonl:1: .*at: not a time/);
});
