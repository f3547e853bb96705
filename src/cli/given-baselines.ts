import { existsSync } from "node:fs";
import { findBaselines, findFiles, type NamedBaseline, withStepsAlike } from "../agentprism/find-baselines.js";
import { groupBy } from "../data/group-by.js";
import { isRecord } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { withSupplied } from "../traces/supplied.js";

export const NO_BASELINES =
  'There is no baseline in a fixtures folder here. Name some, or make them with "agentprism-evals import" or "record".';

/** The baselines that a command line names (default: all in `fixtures`), by workflow, as its suite would see them. */
export async function givenBaselines(operands: string[]): Promise<Map<string, NamedBaseline[]>> {
  const files = operands.length > 0 ? operands : await inFixtures();
  if (files.length === 0) throw new Error(NO_BASELINES);
  const found = await findBaselines(files, process.cwd());
  const byWorkflow = groupBy(found, ({ baseline }) => baseline.workflow);
  return new Map([...byWorkflow].map(([workflow, own]) => [workflow, withStepsAlike(withLacksAlike(own))]));
}

function withLacksAlike(named: NamedBaseline[]): NamedBaseline[] {
  const baselines = withSupplied(named.map(({ baseline }) => baseline));
  return named.map((one, at) => ({ ...one, baseline: baselines[at] ?? one.baseline }));
}

/** The folder may hold the user's own JSON too. A damaged baseline is kept, so that loading it says what is wrong. */
export async function inFixtures(): Promise<string[]> {
  const files: string[] = [];
  for (const file of existsSync("fixtures") ? await findFiles(["fixtures"], process.cwd(), "json") : []) {
    const value = await readJsonFile(file);
    const has = (...keys: string[]): boolean => isRecord(value) && keys.some((key) => key in value);
    if (has("format", "runId") && has("script", "calls")) files.push(file);
  }
  return files;
}
