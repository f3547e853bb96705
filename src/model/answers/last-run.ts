import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { readJsonFile } from "../../data/json-file.js";
import { checkShape } from "../../data/shape.js";

/** Its name in the report's folder. */
export const LAST_RUN_FILE = "used-answers.json";

const SHAPE = z.object({
  format: z.literal(1),
  startedAt: z.iso.datetime(),
  /** Why the run may have left answers unused that its settings call for. */
  partial: z.enum(["unfinished", "shard", "dry-run", "skipped", "failed", "could-not-buy"]).optional(),
  /** Like the folders, from the project's root. */
  evalFiles: z.array(z.string()),
  folders: z.array(
    z.object({
      folder: z.string(),
      /** By name, the size of each file when the run ended. */
      sizes: z.record(z.string(), z.number()),
      used: z.array(z.string()),
    }),
  ),
});

/** What the last run of the evals leaves for `prune`. */
export type LastRun = z.infer<typeof SHAPE>;

/** It does not throw: the report goes to the same folder, and says so if that cannot be written. */
export function writeLastRun(file: string, run: LastRun): void {
  try {
    // An earlier run's record must not outlast a full disk.
    rmSync(file, { force: true });
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${JSON.stringify(run)}\n`);
  } catch {}
}

/** A file that is damaged, or of a later version, is an error that names it. */
export async function readLastRun(file: string): Promise<LastRun> {
  const damaged = (cause: string): Error => new Error(`${file}: cannot be used (${cause}). Run the evals again.`);
  return checkShape(SHAPE, await readJsonFile(file), damaged);
}
