import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdir, readdir, rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { hostname, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../data/errors.js";
import { sha256 } from "../data/json.js";

// A process id means something only on its own host, and containers can share a temporary folder.
const HOST_PREFIX = `agentprism-evals-${sha256(hostname()).slice(0, 6)}-`;
const JANITOR = `
const fs = require("node:fs"), [parent, prefix] = process.argv.slice(1);
process.stdin.resume().on("close", () => {
  for (const name of fs.readdirSync(parent)) {
    if (name.startsWith(prefix)) fs.rmSync(parent + "/" + name, { recursive: true, force: true, maxRetries: 5 });
  }
});`;

/** Private folders in the temporary folder. They go on `close`, or when this process ends, however that happens. */
export interface Scratch {
  /** A new path. Nothing is there until `make`. */
  path(): string;
  make(path: string): Promise<void>;
  close(): void;
}

/** A new path in the temporary folder, at which there is nothing. */
export function scratchPath(): string {
  return join(tmpdir(), `${HOST_PREFIX}${process.pid}-${randomBytes(4).toString("hex")}`);
}

/** Opening it touches no disk. */
export function openScratch(): Scratch {
  const stem = `${scratchPath()}-`;
  let named = 0;
  let janitor: Socket | undefined;
  let swept: Promise<void> | undefined;
  return {
    path: () => `${stem}${++named}`,
    async make(path) {
      janitor ??= startJanitor(dirname(stem), basename(stem));
      swept ??= sweep(dirname(stem));
      await swept;
      await mkdir(path, { mode: 0o700 });
    },
    close: () => janitor?.end(),
  };
}

/** Removes a scratch folder. One that resists is left for the next sweep, rather than fail a trial. */
export async function removeScratch(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}

/** A killed process runs no clean-up, but its pipes close: a small process of its own waits for that. */
function startJanitor(parent: string, prefix: string): Socket {
  const janitor = spawn(process.execPath, ["-e", JANITOR, parent, prefix], {
    cwd: parent,
    env: { ...process.env, NODE_OPTIONS: "" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    windowsHide: true,
  });
  janitor.on("error", () => {}).unref();
  return (janitor.stdin as Socket).on("error", () => {}).unref();
}

/** Removes what is left by processes that died together with their janitor. */
async function sweep(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const owner = name.startsWith(HOST_PREFIX) && /^\d+(?=-)/.exec(name.slice(HOST_PREFIX.length));
    if (owner && hasEnded(Number(owner[0]))) await removeScratch(join(parent, name));
  }
}

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}
