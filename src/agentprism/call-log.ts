import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { errorMessage } from "../data/errors.js";
import type { Json } from "../data/json.js";
import { checkShape, errorShape, usageShape } from "../data/shape.js";
import type { ToolUse } from "../model/calls/tool-use.js";
import type { RequestOptions } from "../model/runner.js";
import type { FileEvent } from "../workspace/watch-run.js";
import { storeRoot } from "./store-root.js";

const attemptShape = z.object({
  event: z.literal("attempt"),
  call: z.string(),
  hash: z.string().optional(),
  prompt: z.string(),
  options: z.custom<RequestOptions>((value) => typeof value === "object" && value !== null),
  result: z.custom<Json>().optional(),
  error: errorShape.optional(),
  usage: usageShape.optional(),
  durationMs: z.number(),
  tools: z.array(z.custom<ToolUse>()).optional(),
});
const lineShape = z.discriminatedUnion("event", [
  attemptShape,
  z.object({ event: z.enum(["place", "changed"]), parts: z.array(z.object({ place: z.string(), patch: z.string() })) }),
  z.object({ event: z.enum(["began", "left-out", "lost"]) }),
]);

/** One attempt at a call, as `recordingRunner` saw it. `call` is its `callId`. */
export type LoggedAttempt = z.infer<typeof attemptShape>;

/** What `recordingRunner` kept of one run, nested workflows included. */
export type CallLog = (LoggedAttempt | FileEvent)[];

const FOLDER_NAME = "agentprism-evals";

/** The file that holds a run's log, in the store at `root`. */
export function callLogFile(runId: string, root?: string): string {
  return join(storeRoot(root), FOLDER_NAME, fileName(runId));
}

/** The log of the run whose recording is at `path`: from beside it, from its store, or from the default store. */
export async function readCallLog(path: string, runId: string): Promise<CallLog> {
  const itsStore = resolve(dirname(path), "../../..");
  const file = [join(dirname(path), fileName(runId)), callLogFile(runId, itsStore), callLogFile(runId)].find(
    existsSync,
  );
  // What follows the last line break was cut short.
  const lines = file ? (await readFile(file, "utf8")).split("\n").slice(0, -1) : [];
  return lines.map((line, at) => {
    try {
      return checkShape(lineShape, JSON.parse(line), (cause) => new Error(cause)) as CallLog[number];
    } catch (cause) {
      const remedy = "Delete the file to import the run without its files.";
      throw new Error(`${file}: line ${at + 1} is damaged (${errorMessage(cause)}). ${remedy}`, { cause });
    }
  });
}

function fileName(runId: string): string {
  return `${encodeURIComponent(runId)}.calls.jsonl`;
}
