import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** A folder with `files` in it, for the length of one test. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "evals tést ")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** Makes such a folder the home folder, and so the place of AgentPrism's store. */
export function homeWith(files = {}) {
  const home = folderWith(files);
  vi.stubEnv("HOME", home);
  vi.stubEnv("USERPROFILE", home);
  vi.stubEnv("AGENTPRISM_PERSISTENCE_ROOT", undefined);
  vi.stubEnv("AGENTPRISM_BACKENDS", undefined);
  onTestFinished(() => vi.unstubAllEnvs());
  return home;
}

/** Runs git in a test's folder, with a name to commit under. */
export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.test", ...args], {
    cwd,
    encoding: "utf8",
  });
