import { existsSync } from "node:fs";
import { join } from "node:path";
import { glob } from "tinyglobby";
import writeFileAtomic from "write-file-atomic";
import type { Baseline } from "../baseline/baseline.js";
import { parseBaseline } from "../baseline/baseline-file.js";
import { saveBaseline } from "../baseline/save-baseline.js";
import { isRecord } from "../data/json.js";
import { readJsonFile, readTextFile } from "../data/json-file.js";
import { count } from "../report/figures.js";
import { plainText } from "../report/plain-text.js";
import { newName, parseRename, type Rename, renamed } from "../traces/renames.js";
import { type Output, UsageError } from "./command.js";

const FILE = "renamed-steps.txt";

/** The renames that were made in a folder of baselines, oldest first. */
export async function savedRenames(out: string): Promise<Rename[]> {
  const file = join(out, FILE);
  const lines = existsSync(file) ? (await readTextFile(file)).split("\n") : [];
  return lines.flatMap((line, at) => {
    const rename = parseRename(line);
    if (!rename && line.trim()) throw new Error(`${file}: line ${at + 1} must have the form old=new.`);
    return rename ?? [];
  });
}

/** Renames steps in the baselines of traces, and keeps the new names for later imports. */
export async function renameSteps(given: string[], out: string): Promise<Output> {
  const renames = given.map((text) => {
    const rename = parseRename(text);
    if (!rename) throw new UsageError(`--rename takes old=new, not "${text}".`);
    return rename;
  });
  const earlier = await savedRenames(out);
  const unused = new Set(renames);
  const steps = new Set<string>();
  const files: string[] = [];
  for (const name of await glob("*/*.json", { cwd: out })) {
    const own = (await traceIn(join(out, name)))?.calls.map(({ step }) => step) ?? [];
    for (const step of own) steps.add(step);
    if (own.filter((step) => newName(step, renames, (rename) => unused.delete(rename)) !== step).length > 0)
      files.push(join(out, name));
  }
  const [stray] = unused;
  if (stray) {
    const known = [...steps].slice(0, 20).join(", ") || "none";
    throw new Error(
      `--rename ${stray.text}: no trace in ${out} has such a step, so nothing was changed. Steps: ${known}.`,
    );
  }
  for (const file of files) {
    const baseline = await traceIn(file);
    if (baseline) await saveBaseline(file, renamed(baseline, renames));
  }
  await writeFileAtomic(join(out, FILE), [...earlier, ...renames].map(({ text }) => `${text}\n`).join(""));
  const text = [
    `Renamed steps in ${count(files.length, "baseline")}. Later imports take the names from ${join(out, FILE)}: commit it.`,
    "Use the new names in your suite's options too.",
  ];
  return { text: plainText(text.join("\n")), json: { renamed: files } };
}

async function traceIn(file: string): Promise<Baseline | undefined> {
  const value = await readJsonFile(file);
  return isRecord(value) && "format" in value && "calls" in value && !("script" in value)
    ? parseBaseline(value, file)
    : undefined;
}
