import { execFile } from "node:child_process";
import { devNull } from "node:os";

/** What a git hook exports, and what would point any git command at the user's repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|(GRAFT|SHALLOW)_FILE|NAMESPACE|PREFIX|QUARANTINE_PATH)$/;
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  `core.excludesFile=${devNull}`,
  `core.attributesFile=${devNull}`,
  "core.fsmonitor=false",
  "core.logAllRefUpdates=false",
  "gc.auto=0",
  "maintenance.auto=false",
].flatMap((setting) => ["-c", setting]);
const MAX_OUTPUT_BYTES = 64 * 2 ** 20;

/**
 * Runs git in `cwd` and returns its output. The user's settings, which could change files and patches, apply only
 * with `userConfig`: reading their repository needs their `safe.directory`.
 */
export function git(
  cwd: string,
  args: string[],
  options: { input?: string; userConfig?: boolean } = {},
): Promise<Buffer> {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name))),
    ...(options.userConfig ? {} : { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" }),
  };
  return new Promise((resolve, reject) => {
    const settings = { cwd, env, encoding: "buffer", maxBuffer: MAX_OUTPUT_BYTES } as const;
    const child = execFile("git", [...SETTINGS, ...args], settings, (error, output, complaint) =>
      error ? reject(new Error(`git: ${complaint.toString().trim() || error.message}`)) : resolve(output),
    );
    // A git that exits without reading its input reports why through the callback.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}

/** Unsets those variables in this process, since agents and set-up hooks inherit them and run git too. */
export function forgetRepositoryVariables(): void {
  for (const name of Object.keys(process.env)) if (REPOSITORY_VARIABLE.test(name)) delete process.env[name];
}
