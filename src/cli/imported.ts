import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Baseline } from "../baseline/baseline.js";
import { formatBaseline } from "../baseline/baseline-file.js";
import { writeBaseline } from "../baseline/save-baseline.js";
import { errorMessage } from "../data/errors.js";
import { readJsonFile } from "../data/json-file.js";
import { count } from "../report/figures.js";
import { fileName } from "./file-name.js";

/** What became of one run or trace. */
export type Imported = { from: string } & (
  | { status: "failed"; problem: string }
  | { status: "written" | "unchanged"; file: string; calls: number; untestable: number; redacted: string[] }
);

/** The folder that baselines go to, and whether they replace those that differ. */
export interface ImportTarget {
  out: string;
  force: boolean;
}

/** The last lines of an import that went well. */
export const NEXT = [
  "",
  "Baselines hold whole prompts and answers, which may hold personal data: read them before you commit them.",
  "Next: agentprism-evals init",
];

/** Saves a baseline in its workflow's folder. `marks` stand for the secrets that were taken out of it. */
export async function writeImported(
  from: string,
  clean: Baseline,
  marks: Set<string>,
  { out, force }: ImportTarget,
): Promise<Imported> {
  const file = join(out, fileName(clean.workflow), `${fileName(clean.id)}.json`);
  const exists = existsSync(file);
  const saved = exists && (await readJsonFile(file).catch(() => undefined));
  const unchanged = exists && JSON.stringify(saved) === JSON.stringify(JSON.parse(formatBaseline(clean)));
  if (exists && !unchanged && !force)
    throw new Error(`${file}: it exists and differs, so it is left as it is. Add --force to replace it.`);
  if (!unchanged) await writeBaseline(file, clean, { fsync: exists });
  const calls = clean.calls.filter(({ kind }) => kind === "agent");
  const placesOf = (mark: string): string[] =>
    [
      ["script", clean.script],
      ["args", clean.args],
      ...calls.map((call) => [call.label, call]),
      ["result", clean.result],
    ].flatMap(([place, value]) => (JSON.stringify(value)?.includes(mark) ? [String(place)] : []));
  const redacted = [...marks].map((mark) => `${mark} in ${[...new Set(placesOf(mark))].join(", ") || "its settings"}`);
  const untestable = calls.filter((call) => call.untestable).length;
  return { from, status: unchanged ? "unchanged" : "written", file, calls: calls.length, untestable, redacted };
}

/** Turns an error into what became of `from`. */
export function failedImport(from: string): (error: unknown) => Imported {
  return (error) => ({ from, status: "failed", problem: errorMessage(error) });
}

export function describeImported(result: Imported): string {
  if (result.status === "failed") return `failed     ${result.problem}`;
  const { status, file, calls, untestable, redacted } = result;
  const line = `${status.padEnd(11)}${file}: ${count(calls, "call")}${untestable > 0 ? `, ${untestable} untestable (see agentprism-evals steps)` : ""}`;
  return [line, ...redacted.map((where) => `           redacted a secret: ${where}`)].join("\n");
}
