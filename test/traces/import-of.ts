import { join } from "node:path";
import { traceBaselines } from "../../src/traces/trace-baselines.js";
import { folderWith } from "../folders.js";
import { exported } from "./spans.js";

/** The baselines in some files, in order of their ids, and the summary. */
export async function importFiles(files, limits = {}) {
  const baselines = [];
  const summary = await traceBaselines(files, limits, async (some) => void baselines.push(...some));
  return { ...summary, baselines: baselines.sort((a, b) => a.id.localeCompare(b.id)) };
}

/** Like `importFiles`, for the texts of the files. */
export function importOf(texts, limits = {}) {
  const files = Object.fromEntries([texts].flat().map((text, at) => [`${at}.jsonl`, text]));
  const folder = folderWith(files);
  return importFiles(
    Object.keys(files).map((name) => join(folder, name)),
    limits,
  );
}

/** The calls of all the traces in some spans. */
export async function callsOf(spans, scope?) {
  return (await importOf(exported(spans, { scope }))).baselines.flatMap(({ calls }) => calls);
}
