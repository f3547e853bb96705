import { existsSync, lstatSync } from "node:fs";
import { mkdir, mkdtemp, realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { CHECKOUT_CHANGED, errorMessage, WorkflowError } from "../data/errors.js";
import { headOf } from "./commits.js";
import { itemsOf } from "./git.js";
import { isWithin } from "./paths.js";
import { lostRefs, type Ref, refsReader } from "./refs.js";
import type { Repository } from "./repository.js";
import type { Scratch } from "./scratch.js";
import { NO_FILES, type Snapshot, type Snapshots, snapshotsOf } from "./snapshots.js";
import { type Stamp, stampOf } from "./stamp.js";

/** Runs a call. If the checkout changes meanwhile, it throws `CHECKOUT_CHANGED`, and so does every later one, unsent. */
export type CheckoutGuard = <T>(call: () => Promise<T>) => Promise<T>;

interface Guarded {
  top: string;
  snapshots: Snapshots;
  committed: Snapshot;
  files: Snapshot;
  /** The size and time of the files that are too large to be in `files`. */
  large: Map<string, string>;
  refs: Ref[];
  takeStamp: Stamp;
  readRefs(): Promise<Ref[]>;
  isOurs(file: string): boolean;
}

const RUNNER_LOG = /\.(log|jsonl|ndjson)$/;
const OURS_EVERY_MS = 1000;
const MOST_NAMED = 10;

/** Guards the checkout of `repository`, apart from the paths in `own`. Outside git it guards nothing. */
export function checkoutGuard(repository: Repository, scratch: Scratch, own: string[]): CheckoutGuard {
  const inTurn = pLimit(1);
  let opened: Promise<Guarded | undefined> | undefined;
  let queued: Promise<void> | undefined;
  let tookOursAt = Number.NEGATIVE_INFINITY;
  let last: { stamp: string | undefined; files: Snapshot } | undefined;
  let running = 0;
  let isCompared = true;
  let tripped: WorkflowError | undefined;

  async function open(): Promise<Guarded | undefined> {
    const top = await repository.checkout();
    if (!existsSync(join(top, ".git"))) return undefined;
    const store = scratch.path();
    await scratch.make(store);
    const snapshots = snapshotsOf(top, join(store, "checkout"), { real: true, hidden: true });
    const head = await headOf(top);
    const real = await realpath(repository.folder);
    const ours = own.map((path) => join(real, relative(repository.folder, path)));
    const isOurs = (file: string): boolean => ours.some((path) => isWithin(join(top, file), path));
    return {
      top,
      isOurs,
      takeStamp: stampOf(top, snapshots.run, isOurs),
      readRefs: await refsReader(top),
      snapshots,
      committed: head ? await snapshots.ofCommit(repository, head.id) : NO_FILES,
      files: NO_FILES,
      large: new Map(),
      refs: [],
    };
  }

  /** Stored answers change with every call. They are in a snapshot only to be saved, so once a second is enough. */
  async function look({ snapshots, takeStamp, isOurs }: Guarded): Promise<Snapshot> {
    const stamp = await takeStamp();
    const isOursDue = performance.now() - tookOursAt >= OURS_EVERY_MS;
    if (isOursDue) tookOursAt = performance.now();
    else if (stamp !== undefined && stamp === last?.stamp) return last.files;
    last = undefined;
    last = { stamp, files: await snapshots.take(isOursDue ? undefined : isOurs) };
    return last.files;
  }

  async function compare(guarded: Guarded): Promise<void> {
    const { top, snapshots, committed, files, isOurs } = guarded;
    const [now, refs] = await Promise.all([look(guarded), guarded.readRefs()]);
    const lost = await lostRefs(top, guarded.refs, refs);
    const large = largeFiles(guarded);
    const changedLarge = [...large.keys()].filter((file) => large.get(file) !== guarded.large.get(file));
    const others = [...new Set([...(await snapshots.changed(files, now)), ...changedLarge])].filter(
      (file) => !isOurs(file),
    );
    const logs = others.filter((file) => RUNNER_LOG.test(file));
    const listing = ["ls-tree", "-z", "--name-only", committed, "--", ...logs];
    const tracked = logs.length > 0 && committed ? itemsOf(await snapshots.run(listing)) : [];
    const changed = others.filter((file) => !logs.includes(file) || tracked.includes(file));
    if (changed.length + lost.length === 0) Object.assign(guarded, { files: now, large, refs });
    else {
      const kept = await keepUncommitted(guarded).then(
        (folder) =>
          folder
            ? `Your uncommitted files, as they were before, are in ${folder}`
            : "It had no uncommitted files before",
        (error) => `No copy of your uncommitted files could be written (${errorMessage(error)})`,
      );
      tripped = changedError(top, changed, lost, kept);
    }
  }

  /** Writes out the files that were not as committed. They go in the git directory, which nothing uploads. */
  async function keepUncommitted({ snapshots, committed, files }: Guarded): Promise<string | undefined> {
    const present = new Set(await snapshots.changed(NO_FILES, files));
    const uncommitted = (await snapshots.changed(committed, files)).filter((file) => present.has(file));
    if (uncommitted.length === 0) return undefined;
    const parent = await repository.gitPath("agentprism-evals");
    await mkdir(parent, { recursive: true });
    const folder = await mkdtemp(join(parent, "uncommitted-"));
    await snapshots.run(["read-tree", files]);
    await snapshots.run(["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], { input: uncommitted.join("\0") });
    return folder;
  }

  return async (call) => {
    const guarded = await inTurn(async () => {
      opened ??= open();
      const one = await opened;
      if (tripped) throw tripped;
      // What changes while no call runs is the user's doing.
      if (one && running === 0 && isCompared) {
        const [files, refs] = await Promise.all([look(one), one.readRefs()]);
        Object.assign(one, { files, refs, large: largeFiles(one) });
      }
      running++;
      return one;
    }).catch((cause) => {
      if (cause === tripped) throw cause;
      const message = `Your checkout cannot be watched for changes, so nothing was sent: ${errorMessage(cause)}`;
      throw new WorkflowError(message, "WORKSPACE_UNAVAILABLE", { cause });
    });
    return call().finally(async () => {
      // Calls that end together share one look.
      queued ??= inTurn(async () => {
        await setImmediate();
        queued = undefined;
        // The answer is paid for, and is not lost to a look that failed. The next look sees what this one missed.
        if (guarded && !tripped)
          isCompared = await compare(guarded).then(
            () => true,
            () => false,
          );
      });
      await queued.finally(() => running--);
      if (tripped) throw tripped;
    });
  };
}

function largeFiles({ top, snapshots }: Guarded): Guarded["large"] {
  const factsOf = (file: string): string => {
    const facts = lstatSync(join(top, file), { throwIfNoEntry: false });
    return `${facts?.size} ${facts?.mtimeMs}`;
  };
  return new Map([...snapshots.tooLarge].map((file) => [file, factsOf(file)]));
}

function changedError(top: string, files: string[], lost: Ref[], kept: string): WorkflowError {
  const names = [...lost.map(({ name }) => name), ...files];
  const more = names.length > MOST_NAMED ? `, and ${names.length - MOST_NAMED} more` : "";
  const restore =
    lost.length > 0 ? `To put back what was lost, run: ${lost.map((ref) => ref.restore).join("; ")}. ` : "";
  return new WorkflowError(
    `Your checkout ${top} changed while a trial ran: ${names.slice(0, MOST_NAMED).join(", ")}${more}. ` +
      "A runner must work in `options.cwd`, which is a copy. " +
      `${restore}${kept}. If you made these changes yourself, run again.`,
    CHECKOUT_CHANGED,
  );
}
