import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Vitest's global set-up: a folder for what test files share, which goes when the run ends. */
export default function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "evals-tests-"));
  project.provide("scratch", folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
