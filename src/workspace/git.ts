import { execFile, execFileSync } from "node:child_process";
import { patchProcess } from "../data/process-patch.js";

/** What a git hook exports, and what would point any git command at the user's repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|(GRAFT|SHALLOW)_FILE|NAMESPACE|PREFIX|QUARANTINE_PATH)$/;
/** Git for Windows takes this name too, and rejects the one that `os.devNull` has there. */
const NO_FILE = "/dev/null";
const ALWAYS = [
  `core.hooksPath=${NO_FILE}`,
  "core.fsmonitor=false",
  "core.logAllRefUpdates=false",
  "core.longpaths=true",
  "gc.auto=0",
  "maintenance.auto=false",
];
const WITHOUT_USER_CONFIG = [`core.excludesFile=${NO_FILE}`, `core.attributesFile=${NO_FILE}`];
const MAX_OUTPUT_BYTES = 64 * 2 ** 20;

/** How git is run. */
export interface GitOptions {
  input?: string;
  /** Applies the user's settings, which could change files and patches. Reading their repository needs them. */
  userConfig?: boolean;
  /** An index file in place of the repository's own. */
  index?: string;
}

/** Runs git in `cwd` and returns its output. */
export function git(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = execFile("git", ...invocation(cwd, args, options), (error, output, complaint) =>
      error ? reject(new Error(`git: ${complaint.toString().trim() || error.message}`)) : resolve(output),
    );
    // A git that exits without reading its input reports why through the callback.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}

/** `git`, for where nothing can be awaited. */
export function gitSync(cwd: string, args: string[], options: GitOptions = {}): void {
  const [all, settings] = invocation(cwd, args, options);
  execFileSync("git", all, { ...settings, input: Buffer.from(options.input ?? ""), stdio: "pipe" });
}

function invocation(cwd: string, args: string[], { userConfig, index }: GitOptions) {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name))),
    ...(userConfig ? {} : { GIT_CONFIG_GLOBAL: NO_FILE, GIT_CONFIG_NOSYSTEM: "1" }),
    GIT_INDEX_FILE: index,
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
    // A copy's refs are written as files. Unlike `--ref-format`, the variable is no error to a git before 2.45.
    GIT_DEFAULT_REF_FORMAT: "files",
  };
  const config = [...ALWAYS, ...(userConfig ? [] : WITHOUT_USER_CONFIG)].flatMap((one) => ["-c", one]);
  const settings = { cwd, env, encoding: "buffer", maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true } as const;
  return [config.concat(args), settings] as const;
}

/** The items of an output that was asked for with `-z`. */
export function itemsOf(output: Buffer | string = ""): string[] {
  return output.toString().split("\0").filter(Boolean);
}

/** What git answers about the user's repository around `cwd`; `undefined` if it fails, as it does outside one. */
export function askGit(cwd: string, ...args: string[]): Promise<string | undefined> {
  return git(cwd, args, { userConfig: true }).then(
    (output) => output.toString().replace(/\n$/, ""),
    () => undefined,
  );
}

/** Unsets those variables until the returned function is called: agents and set-up hooks inherit them, and run git. */
export function hideRepositoryVariables(): () => void {
  return patchProcess("git-variables", () => {
    const hidden = Object.entries(process.env).filter(([name]) => REPOSITORY_VARIABLE.test(name));
    for (const [name] of hidden) delete process.env[name];
    return () => Object.assign(process.env, Object.fromEntries(hidden));
  });
}
