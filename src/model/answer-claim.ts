import { mkdirSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../data/errors.js";

const TOUCH_EVERY_MS = 1000;
/** A process that is still there may only be blocked, as by a runner that waits for a program without yielding. */
const ABANDONED_AFTER_MS = { processGone: 4000, processThere: 10 * 60_000 };

/**
 * Claims the right to buy one answer, among all processes that use `folder`. Returns the function that gives the claim
 * up, or nothing if another buyer has it.
 *
 * A claim is a folder with no file in it, which git does not see. Its buyer keeps touching it, so that the claim of one
 * that was killed lapses. The usual library for this, proper-lockfile, patches `process` and `fs` for good.
 */
export function claimAnswer(folder: string, key: string): (() => void) | undefined {
  const claim = join(folder, `.buying-${key}`);
  if (!made(claim) && !takenOver(claim)) return undefined;
  made(join(claim, String(process.pid)));
  const timer = setInterval(() => quietly(() => utimesSync(claim, new Date(), new Date())), TOUCH_EVERY_MS).unref();
  let isHeld = true;
  return () => {
    clearInterval(timer);
    if (isHeld) quietly(() => rmSync(claim, { recursive: true }));
    isHeld = false;
  };
}

/** Of several who find a claim abandoned, one makes the folder that is named for that moment, which also touches it. */
function takenOver(claim: string): boolean {
  try {
    const { mtimeMs } = statSync(claim);
    const limit = ABANDONED_AFTER_MS[readdirSync(claim).some(isRunning) ? "processThere" : "processGone"];
    return Math.abs(Date.now() - mtimeMs) > limit && made(join(claim, `after-${mtimeMs}`));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return false;
    throw error;
  }
}

function made(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** The signal 0 is not sent: it only asks. */
function isRunning(pid: string): boolean {
  try {
    return /^\d+$/.test(pid) && process.kill(Number(pid), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** A claim that cannot be touched or removed lapses, and is no reason to lose the answer. */
function quietly(work: () => void): void {
  try {
    work();
  } catch {}
}
