import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorMessage } from "../data/errors.js";
import { mapStrings } from "../data/json.js";
import { credentialsIn, serversOf } from "../secrets/credentials.js";
import { redactPatch } from "../secrets/patch-secrets.js";
import { marksIn, redactor, requestRedactor } from "../secrets/secrets.js";
import type { Baseline } from "./baseline.js";
import { formatBaseline } from "./baseline-file.js";
import { parseScript } from "./script.js";

const BROKEN_SCRIPT =
  "the value of a credential is also a word of its script, and was redacted there. " +
  "Change that value or, if it is no secret, its name, and record again.";

/** Writes a baseline file atomically, with secrets redacted. */
export async function saveBaseline(path: string, baseline: Baseline): Promise<void> {
  await writeBaseline(path, baseline, { fsync: true });
}

/** `saveBaseline`. One that can be imported again need not wait for the disk, which would be most of an import's time. */
export async function writeBaseline(path: string, baseline: Baseline, options: { fsync: boolean }): Promise<void> {
  const text = formatBaseline(redactBaseline(baseline));
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, text, options);
  } catch (cause) {
    throw new Error(`${path}: cannot be written (${errorMessage(cause)}). Check the folder and the disk.`, { cause });
  }
}

/** A baseline as it is saved. One secret gets one mark throughout, so the script still makes the saved requests. */
export function redactBaseline(baseline: Baseline, onRedact?: (mark: string) => void): Baseline {
  return redactWith(redactor, baseline, onRedact);
}

/** A baseline that is used without being saved, with the prompts by which its stored answers are found. */
export function redactUnsaved(baseline: Baseline, onRedact?: (mark: string) => void): Baseline {
  return redactWith(requestRedactor, baseline, onRedact);
}

function redactWith(redactorOf: typeof redactor, baseline: Baseline, onRedact?: (mark: string) => void): Baseline {
  const known = credentialsOf(baseline);
  const { files, ...run } = baseline;
  const clean: Baseline = redactorOf(known, onRedact)(run);
  if (files) {
    const met = new Set<string>();
    clean.files = mapStrings(files, (text) => redactPatch(text, known, met));
    redactor([...met], onRedact)([...met]);
  }
  if ([clean.script ?? "", ...Object.values(clean.workflows ?? {})].some(isBrokenByMark))
    clean.unreplayable ??= BROKEN_SCRIPT;
  return clean;
}

function isBrokenByMark(script: string): boolean {
  try {
    if (marksIn(script).length > 0) parseScript(script);
    return false;
  } catch {
    return true;
  }
}

/** The credentials in a run's arguments, and in what its calls gave to servers and tools. */
export function credentialsOf({ args, calls }: Pick<Baseline, "args" | "calls">): string[] {
  return [...new Set(credentialsIn([args, calls.map(({ options, tools }) => [serversOf(options), tools])]))];
}
