import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { errorMessage } from "../data/errors.js";
import { isRecord, sha256 } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { parseRecording } from "./recording.js";
import { storeRoot } from "./store-root.js";

/** A run in AgentPrism's store. */
export interface StoredRun {
  id: string;
  file: string;
  workflow: string;
  status: string;
  /** ISO 8601. */
  startedAt: string;
  calls: number;
  /** Why it cannot be a baseline. */
  problem?: string;
}

/** The folder in which AgentPrism keeps the runs of the project at `project`. */
export function runsFolder(project: string, root?: string): string {
  const path = resolve(project);
  const slug =
    basename(path)
      .toLowerCase()
      .replace(/[^a-z0-9._-]+/g, "-")
      .replace(/^-+|-+$/g, "")
      .slice(0, 48) || "project";
  return join(storeRoot(root), "projects", `${slug}-${sha256(path).slice(0, 12)}`, "runs");
}

/** The runs in a store's folder, newest first. It writes nothing there. */
export async function listRuns(folder: string): Promise<StoredRun[]> {
  const names = existsSync(folder) ? await readdir(folder) : [];
  const runs: StoredRun[] = [];
  for (const name of names.filter((one) => one.endsWith(".json")).sort()) runs.push(await readRun(join(folder, name)));
  return runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}

/** AgentPrism keeps a copy of each run beside it, for when the run's own file cannot be read. */
async function readRun(path: string): Promise<StoredRun> {
  const read = async (file: string): Promise<{ file: string; value: unknown }> => ({
    file,
    value: await readJsonFile(file),
  });
  const run = {
    id: basename(path, ".json"),
    file: path,
    workflow: "",
    status: "unreadable",
    calls: 0,
    startedAt: (await stat(path)).mtime.toISOString(),
  };
  try {
    const { file, value } = await read(path).catch((error) =>
      existsSync(`${path}.bak`) ? read(`${path}.bak`) : Promise.reject(error),
    );
    const fields = isRecord(value) ? value : {};
    const { workflowName = "", status = run.status, startedAt = run.startedAt, calls, executionMode } = fields;
    const facts = {
      workflow: String(workflowName),
      status: executionMode ? "isolation" : String(status),
      startedAt: String(startedAt),
    };
    Object.assign(run, { ...facts, file, calls: Array.isArray(calls) ? calls.length : 0 });
    parseRecording(fields, file);
    return run;
  } catch (error) {
    return { ...run, problem: errorMessage(error) };
  }
}
