import { existsSync, statSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { errorMessage } from "../data/errors.js";
import { type FilePart, isEnvFile, OUTSIDE } from "./change.js";
import { changesOf } from "./changes-of.js";
import { headOf } from "./commits.js";
import { ownFolders, topLevelOf } from "./git-state.js";
import { belowRoot, expanded, isWithin, realPathsIn, SMALL, smallFiles } from "./paths.js";
import { openRepository } from "./repository.js";
import { removeScratch, type Scratch } from "./scratch.js";
import { NO_FILES, snapshotsOf } from "./snapshots.js";

/** A checkout, a folder or a file that a run worked on. Only a checkout has a `commit`. */
export interface WorkPlace {
  path: string;
  commit?: string;
  branch?: string;
  isFolder?: boolean;
}

/** A part as it was seen. It is `own` if it may be one of this package's baselines or stored answers. */
export type SeenPart = FilePart & { own?: boolean };

/** What happened to a run's files, in order. Calls are named by their `callId`. */
export type FileEvent =
  /** With what it held beyond its commit, when it was first seen. */
  | { event: "place"; place: WorkPlace; parts: SeenPart[] }
  | { event: "began"; call: string; inWorktree?: boolean }
  | { event: "changed"; running: string[]; parts: SeenPart[] }
  | { event: "left-out"; file: string }
  | { event: "lost"; why: string };

interface WatchedRequest {
  prompt: string;
  cwd: string;
}

/** Watches the files of one real run. It writes nothing but scratch files, and never rejects. */
export interface RunWatcher {
  /** Await it before each attempt at a call that has tools. */
  begin(call: string, request: WatchedRequest): Promise<void>;
  end(call: string): Promise<void>;
  close(): Promise<void>;
}

/** A place that is being watched. It is reported once a call works in it or it changes, and not for being named. */
interface WatchedPlace {
  place: WorkPlace;
  start: SeenPart[];
  next(): Promise<SeenPart[]>;
}

const MOST_BYTES = 32 * 2 ** 20;
const MOST_IGNORED_BYTES = 16 * 2 ** 20;
const LONGEST_LOOK_MS = 60_000;
const MOST_PLACES = 40;
const ISOLATED = /[\\/]\.agentprism[\\/]worktrees[\\/].*/;

/** Starts to watch a run, in `folder` if that is known. `report` gets each event as it happens. */
export function watchRun(scratch: Scratch, report: (event: FileEvent) => unknown, folder?: string): RunWatcher {
  const store = scratch.path();
  const inTurn = pLimit(1);
  const watched: WatchedPlace[] = [];
  const reported = new Set<WatchedPlace>();
  const running = new Set<string>();
  const workplaces = new Set<string>();
  const named = new Set<string>();
  const leftOut = new Set<string>();
  const waiting = new Map<string, WatchedRequest>();
  const ending: string[] = [];
  let [begun, ended] = [Promise.resolve(), Promise.resolve()];
  let made: Promise<void> | undefined;
  let [bytes, ignoredBytes] = [0, 0];
  let isLost = false;

  function leaveOut(file: string): void {
    if (!leftOut.has(file)) report({ event: "left-out", file });
    leftOut.add(file);
  }

  /** What may be kept of some parts. Our own files and ignored ones are news only if a call may have written them. */
  function kept(parts: SeenPart[], byCalls: boolean): SeenPart[] {
    return parts.filter(({ file = "", patch, kind, own }) => {
      if (isEnvFile(file) || (!byCalls && (own || kind === "ignored"))) return false;
      if (kind === "ignored") {
        ignoredBytes += patch.length;
        if (ignoredBytes > MOST_IGNORED_BYTES) leaveOut(file);
        return ignoredBytes <= MOST_IGNORED_BYTES;
      }
      bytes += patch.length;
      if (bytes > MOST_BYTES) throw new Error("its changes, with the uncommitted ones at the start, are over 32 MiB");
      return true;
    });
  }

  async function watchCheckout(top: string, cwd: string): Promise<WatchedPlace | undefined> {
    const head = existsSync(join(top, ".git")) ? await headOf(top) : undefined;
    if (!head) return undefined;
    const snapshots = snapshotsOf(top, join(store, String(watched.length)), { real: true });
    const from = await snapshots.ofCommit(openRepository(top), head.id);
    const following = { place: top, from, head, ignored: true, onTooLarge: leaveOut };
    const changes = await changesOf(top, snapshots, following);
    const own = ownFolders(cwd, top, ".");
    const isOwn = (file = ""): boolean => /\.json/.test(file) && own.some((one) => isWithin(join(top, file), one));
    const next = async (): Promise<SeenPart[]> => {
      const parts = await changes.next();
      snapshots.tooLarge.forEach(leaveOut);
      return parts.map((part) => (isOwn(part.file) ? { ...part, own: true } : part));
    };
    return { place: { path: top, commit: head.id, branch: head.branch }, start: await next(), next };
  }

  async function watchPlain(path: string): Promise<WatchedPlace | undefined> {
    if (!(await smallFiles(path))) return undefined;
    const snapshots = snapshotsOf(parse(path).root, join(store, String(watched.length)));
    let [files, stamps] = [NO_FILES, "[]"];
    const next = async (): Promise<SeenPart[]> => {
      const found = await smallFiles(path);
      if (!found) throw new Error(`${path} has grown past ${SMALL.text}`);
      const [before, now] = [files, JSON.stringify([...found])];
      if (now !== stamps) [files, stamps] = [await snapshots.takeOnly([...found.keys()].map(belowRoot)), now];
      return (await snapshots.diff(before, files)).map((one) => ({ ...one, place: OUTSIDE, kind: "files" }));
    };
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory() || undefined;
    return { place: { path, isFolder }, start: await next(), next };
  }

  /** `path` is watched as part of the first place that holds it, unless it is a checkout of its own. */
  async function watch(path: string, cwd: string): Promise<WatchedPlace | undefined> {
    const holds = ({ place }: WatchedPlace): boolean => isWithin(path, place.path);
    const known = existsSync(join(path, ".git")) ? watched.find((one) => one.place.path === path) : watched.find(holds);
    if (known) return known;
    const one = (await watchCheckout(path, cwd)) ?? (await watchPlain(path));
    if (one) watched.push(one);
    return one;
  }

  function reportPlace(one: WatchedPlace): void {
    if (!reported.has(one)) report({ event: "place", place: one.place, parts: kept(one.start, false) });
    reported.add(one);
  }

  async function look(): Promise<void> {
    const seen = await Promise.all(watched.map(async (one) => ({ one, parts: await one.next() })));
    for (const { one, parts } of seen) if (parts.length > 0) reportPlace(one);
    // A folder and a file in it can both be watched, and both see its change.
    const distinct = new Map(seen.flatMap(({ parts }) => parts).map((part) => [JSON.stringify(part), part]));
    const parts = kept([...distinct.values()], running.size > 0);
    if (parts.length > 0) report({ event: "changed", running: [...running], parts });
  }

  /** Calls that start together share one look, so that none of them counts as having seen another's work. */
  async function beginWaiting(): Promise<void> {
    made ??= scratch.make(store);
    await made;
    await look();
    for (const [call, request] of waiting) await begin(call, request);
    waiting.clear();
  }

  async function endWaiting(): Promise<void> {
    const calls = ending.splice(0);
    await look();
    for (const call of calls) running.delete(call);
  }

  async function begin(call: string, { prompt, cwd: given }: WatchedRequest): Promise<void> {
    const cwd = resolve(given).replace(ISOLATED, "");
    for (const workplace of [...new Set([folder ?? cwd, cwd])].filter((one) => !workplaces.has(one))) {
      const one = await watch((await topLevelOf(workplace)) ?? workplace, workplace);
      if (!one) throw new Error(`${workplace} is in no git checkout, and holds over ${SMALL.text}`);
      reportPlace(one);
      workplaces.add(workplace);
    }
    const paths = realPathsIn(prompt).map(expanded);
    for (const path of paths.filter((one) => !named.has(one)).sort((a, b) => a.length - b.length)) {
      named.add(path);
      if (watched.length < MOST_PLACES) await watch(path, cwd);
    }
    running.add(call);
    report({ event: "began", call, inWorktree: ISOLATED.test(given) || undefined });
  }

  const safely = (work: () => Promise<void>): Promise<void> =>
    inTurn(async () => {
      const waiter = new AbortController();
      const tooLong = sleep(LONGEST_LOOK_MS, undefined, waiter).then(() => {
        throw new Error("looking at the files took over a minute");
      });
      try {
        await Promise.race([isLost || work(), tooLong]);
      } catch (error) {
        isLost = true;
        report({ event: "lost", why: errorMessage(error) });
      } finally {
        waiter.abort();
      }
    });

  return {
    begin(call, request) {
      if (waiting.size === 0) begun = safely(beginWaiting);
      waiting.set(call, request);
      return begun;
    },
    end(call) {
      if (ending.push(call) === 1) ended = safely(endWaiting);
      return ended;
    },
    close: () =>
      inTurn(async () => {
        isLost = true;
        if (made) await removeScratch(store);
      }),
  };
}
