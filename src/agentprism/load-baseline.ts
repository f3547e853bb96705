import type { Baseline } from "../baseline/baseline.js";
import { parseBaseline } from "../baseline/baseline-file.js";
import { redactUnsaved } from "../baseline/save-baseline.js";
import { isRecord } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { readCallLog } from "./call-log.js";
import { fromRecording, type RehearsalOptions } from "./from-recording.js";
import { parseRecording } from "./recording.js";

/** The traces that `import` reads. */
export const TRACE_FORMS =
  "the exports of Langfuse, LangSmith, Braintrust, Phoenix, Jaeger and Tempo, and OpenTelemetry's OTLP, as JSON or JSON lines in UTF-8 (Langfuse also as CSV), gzipped or not";
const IMPORT_FIRST = `Traces become baselines with "agentprism-evals import", which reads ${TRACE_FORMS}.`;

/** Reads a baseline file, or rehearses an AgentPrism recording into one without secrets. It calls no model. */
export async function loadBaseline(
  path: string,
  options: RehearsalOptions & { onRedact?(mark: string): void } = {},
): Promise<Baseline> {
  const file = await readJsonFile(path).catch((error: Error) => {
    if (error.cause) throw error;
    // Such a file is not meant to be one JSON value, so it is not damaged.
    if (!/\.(jsonl|ndjson|csv|gz)$/i.test(path)) throw new Error(`${error.message} ${IMPORT_FIRST}`);
  });
  if (isRecord(file) && "runId" in file) {
    const log = await readCallLog(path, String(file.runId));
    return redactUnsaved(await fromRecording(parseRecording(file, path, log), log, path, options), options.onRedact);
  }
  if (isRecord(file) && "format" in file) return parseBaseline(file, path);
  throw new Error(
    `${path}: neither a baseline nor an AgentPrism recording. Give a file that saveBaseline wrote, or a run's .json file. ${IMPORT_FIRST}`,
  );
}
