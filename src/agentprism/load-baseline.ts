import type { Baseline } from "../baseline/baseline.js";
import { parseBaseline } from "../baseline/baseline-file.js";
import { redactUnsaved } from "../baseline/save-baseline.js";
import { isRecord } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { readCallLog } from "./call-log.js";
import { fromRecording, type RehearsalOptions } from "./from-recording.js";
import { parseRecording } from "./recording.js";

/** Reads a baseline file, or rehearses an AgentPrism recording into one without secrets. It calls no model. */
export async function loadBaseline(
  path: string,
  options: RehearsalOptions & { onRedact?(mark: string): void } = {},
): Promise<Baseline> {
  const file = await readJsonFile(path);
  if (isRecord(file) && "runId" in file) {
    const log = await readCallLog(path, String(file.runId));
    return redactUnsaved(await fromRecording(parseRecording(file, path, log), log, path, options), options.onRedact);
  }
  if (isRecord(file) && "format" in file) return parseBaseline(file, path);
  throw new Error(
    `${path}: neither a baseline nor an AgentPrism recording. Give a file that saveBaseline wrote, or a run's .json file.`,
  );
}
