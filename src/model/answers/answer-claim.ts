import { readFileSync, statSync, unlinkSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { errorCode } from "../../data/errors.js";
import { sha256 } from "../../data/json.js";

/** How the name of a claim's file starts. */
export const CLAIM_PREFIX = ".buying-";

const HOST = sha256(hostname()).slice(0, 6);
const TOUCH_EVERY_MS = 1000;
/** A process that is still there may only be blocked, as by a runner that waits for a program without yielding. */
const ABANDONED_AFTER_MS = { processGone: 4000, processThere: 10 * 60_000 };

/**
 * Claims the right to buy one answer, among all processes that use `folder`. Returns the function that gives the claim
 * up, or nothing if another buyer has it. A claim is a file that its buyer keeps touching, so that it lapses if the
 * buyer is killed. The usual library for this, proper-lockfile, patches `process` and `fs` for good.
 */
export function claimAnswer(folder: string, key: string): (() => void) | undefined {
  const claim = join(folder, `${CLAIM_PREFIX}${key}`);
  const files = made(claim) ? [claim] : takeOver(claim);
  if (!files) return undefined;
  const timer = setInterval(() => touch(claim), TOUCH_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    for (const file of files.splice(0)) quietly(() => unlinkSync(file));
  };
}

/** Of several who find a claim abandoned, one makes the file that is named for that moment. Returns both files. */
function takeOver(claim: string): string[] | undefined {
  try {
    const { mtimeMs } = statSync(claim);
    const limit = ABANDONED_AFTER_MS[isRunning(readFileSync(claim, "utf8")) ? "processThere" : "processGone"];
    if (Math.abs(Date.now() - mtimeMs) < limit) return undefined;
    touch(claim);
    const token = `${claim}-after-${mtimeMs}`;
    return made(token) && made(claim, "w") ? [claim, token] : undefined;
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

function made(file: string, flag = "wx"): boolean {
  try {
    writeFileSync(file, `${HOST} ${process.pid}`, { flag });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** The signal 0 is not sent: it only asks. */
function isRunning(buyer: string): boolean {
  const [host, pid] = buyer.split(" ");
  try {
    return host === HOST && Number(pid) > 0 && process.kill(Number(pid), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function touch(file: string): void {
  quietly(() => utimesSync(file, new Date(), new Date()));
}

/** A claim that cannot be touched or removed lapses, and is no reason to lose the answer. */
function quietly(work: () => void): void {
  try {
    work();
  } catch {}
}
