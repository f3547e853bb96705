import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorMessage } from "../engine/errors.js";
import type { Baseline, BaselineCall } from "./baseline.js";
import { formatBaseline } from "./baseline-file.js";
import { credentialsIn } from "./credentials.js";
import { redactor } from "./secrets.js";

const LOST_CREDENTIAL =
  "its MCP server or backend needs a credential, which was redacted. " +
  "Let the server read the credential from its own environment, and record again.";

/** Writes a baseline file atomically, with secrets redacted.  */
export async function saveBaseline(path: string, baseline: Baseline): Promise<void> {
  const text = formatBaseline(redactBaseline(baseline));
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, text);
  } catch (cause) {
    throw new Error(`${path}: cannot be written (${errorMessage(cause)}). Check the folder and the disk.`, { cause });
  }
}

/** A baseline as it is saved. One secret gets one mark throughout, so the script still makes the saved requests. */
export function redactBaseline(baseline: Baseline, onRedact?: (mark: string) => void): Baseline {
  const credentials = new Set(credentialsIn([baseline.args, baseline.calls.map(serversOf)]));
  const clean = redactor([...credentials], onRedact)(baseline);
  for (const call of clean.calls) {
    if (JSON.stringify(serversOf(call)).includes("[redacted:")) call.untestable ??= LOST_CREDENTIAL;
  }
  return clean;
}

function serversOf({ options }: BaselineCall): unknown {
  return [options.mcpServers, options.backends];
}
