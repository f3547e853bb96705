import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { errorCode, errorMessage, isAnswerFault, WorkflowError } from "../data/errors.js";
import { toLocal, toPortable } from "../data/folder.js";
import { isRecord, sha256 } from "../data/json.js";
import type { TrialFiles } from "../model/answers/stored-answers.js";
import { toolCredentials } from "../model/calls/tool-use.js";
import { type AgentRunner, profileOf, type RunOptions } from "../model/runner.js";
import { lacksSecret, redactPatch, restorePatch, secretsBehind } from "../secrets/patch-secrets.js";
import { unredacted } from "../secrets/secrets.js";
import { editsOf } from "./change.js";
import { names } from "./file-history.js";
import { isWithin } from "./paths.js";
import { makeFiles, type Shared, type WorkspaceFiles } from "./workspace-files.js";
import {
  callsOf,
  changesBefore,
  commitToCopy,
  hookOf,
  otherCheckouts,
  redoesChanges,
  type WorkspaceSource,
} from "./workspace-source.js";

/** The files of one trial. Nothing is on disk until a runner with tools is called, or they are inspected. */
export interface Workspace extends TrialFiles {
  /** Makes a recorded change again, in its turn. Absent if the baseline has no files, or `workspace` replaces them. */
  serve?(change: string): Promise<void>;
  /** All that the trial changed, as a git patch without secrets; empty if no live call changed anything. */
  diff(): Promise<string>;
  /**
   * Calls `look` on the folder as the trial's stored changes leave it, and on its diff with the secrets put back. What `look`
   * changes is no part of the trial. Throws `SECRET_NOT_STORED` if the files cannot be made as they were.
   */
  inspect<T>(look: (folder: string, diff: string) => T | Promise<T>): Promise<T>;
  /** Removes the files. A call that outlasts a short wait keeps them until it ends, so its answer can be stored. */
  dispose(): Promise<void>;
}

/** The code of the error for a stored change that added a secret, which was redacted and is nowhere to be found. */
export const SECRET_NOT_STORED = "SECRET_NOT_STORED";

const DISPOSE_WAIT_MS = 3000;

/** A fresh workspace for one trial. Opening it touches neither disk nor git. */
export function openWorkspace(source: WorkspaceSource, shared: Shared): Workspace {
  const { met } = shared;
  const scratch = shared.scratch.path();
  const path = join(scratch, "workspace");
  const turns = pLimit(1);
  const disk = pLimit(1);
  const busy = new Set<Promise<unknown>>();
  const changes: string[] = [];
  const served: string[] = [];
  const unapplied: string[] = [];
  /** The served changes and the trial's own, in the order in which they were made. */
  const inOrder: string[] = [];
  let hasRunLive = false;
  let made: Promise<WorkspaceFiles> | undefined;
  let disposed: Promise<void> | undefined;

  /** Runs `use` alone on the files, once they are up to date. */
  const withFiles = <T>(use: (files: WorkspaceFiles) => T | Promise<T>): Promise<T> =>
    disk(async () => {
      made ??= makeFiles(source, shared, scratch);
      const files = await made;
      for (; unapplied[0]; unapplied.shift()) await files.apply(unapplied[0]).catch(staleDiff);
      return use(files);
    }).catch((cause) => {
      throw unavailable(errorMessage(cause), cause);
    });

  /** The files, for someone to work in or to check. */
  async function wholeFiles(): Promise<WorkspaceFiles> {
    const files = await withFiles((upToDate) => upToDate);
    if (!changes.some((diff) => lacksSecret(restorePatch(diff, source.secrets, [], met), source.baseline)))
      return files;
    throw new WorkflowError(
      "a stored change added what looks like a secret, which is never stored, so its files cannot be made again. " +
        "Run with VITEST_EVALS_REPLAY_MODE=record to buy it afresh.",
      SECRET_NOT_STORED,
    );
  }

  /** A live call may have changed ignored files that are not stored. A later run could not see those, so no run does. */
  const forgetUnstored = (): Promise<void> =>
    withFiles(async (files) => {
      if (!hasRunLive || !files.hadIgnored()) return;
      [made, hasRunLive] = [undefined, false];
      await files.remove();
      unapplied.push(...inOrder);
    });

  /** Keeps the files from being removed while `work` runs. */
  async function holding<T>(work: () => Promise<T>): Promise<T> {
    if (disposed) throw unavailable("The trial has ended.");
    const working = work();
    busy.add(working);
    return working.finally(() => busy.delete(working));
  }

  async function runInside(runner: AgentRunner, given: string, options: RunOptions): Promise<unknown> {
    options.signal?.throwIfAborted();
    const files = await wholeFiles();
    const { signal, ...rest } = options;
    const portable = toPortable({ prompt: given, options: rest }, path);
    await withFiles(() => files.prepareFor(portable));
    const { prompt, options: request } = files.inward(portable);
    const outward = <T>(value: T): T => toLocal(files.outward(value), path);
    const cwd = resolve(files.folder, request.cwd ?? "");
    if (!files.holds(cwd)) {
      throw unavailable(`"${options.label}" asks to work in ${cwd}. Give it a \`cwd\` inside the workflow's folder.`);
    }
    // A runner that never asks for its folder does not wait for a copy.
    let isEntered = false;
    const enter = (): string => {
      files.fill();
      if (!isEntered) mkdirSync(cwd, { recursive: true });
      isEntered = true;
      return cwd;
    };
    for (const key of ["mcpServers", "backends"] as const) request[key] &&= unredacted(request[key], source.secrets);
    if (names([prompt, { ...request, cwd: "" }], files.name)) enter();
    let used: string[] = [];
    const keep = async (): Promise<void> => {
      const change = await withFiles(() => files.keep());
      hasRunLive = true;
      if (!change) return;
      const redacted = redactPatch(change, [...source.secrets, ...used], met);
      changes.push(redacted);
      inOrder.push(redacted);
      options.onDiff?.(change);
    };
    let result: unknown;
    try {
      const onHistory: RunOptions["onHistory"] = (history) => {
        used = toolCredentials(history);
        options.onHistory?.(outward(history));
      };
      const sent: RunOptions = { ...request, signal, onHistory };
      const set = (value: string): void => void Object.defineProperty(sent, "cwd", { value, writable: true });
      Object.defineProperty(sent, "cwd", { enumerable: true, configurable: true, get: enter, set });
      result = await shared.guard(async () => runner.run(prompt, sent));
    } catch (error) {
      const code = errorCode(error);
      if (code && isAnswerFault(code) && isRecord(error)) {
        await keep();
        const details = isRecord(error.details) ? outward(error.details) : undefined;
        throw new WorkflowError(outward(errorMessage(error)), code, { recoverable: !!error.recoverable, details });
      }
      // No answer is stored for this call, so no later one may build on its edits.
      await withFiles(() => files.undo());
      throw error;
    }
    await keep();
    return outward(result);
  }

  async function diff(): Promise<string> {
    const edits = changes.map(editsOf).filter(Boolean);
    if (edits.length === 0 || edits.length + served.length === 1) return edits[0] ?? "";
    const total = await holding(() => withFiles((files) => files.total()));
    return redactPatch(total, secretsBehind([...served, ...changes], source.secrets, met), met);
  }

  async function remove(): Promise<void> {
    await Promise.allSettled(busy);
    await (await made?.catch(() => undefined))?.remove();
  }

  const calls = source.baseline?.calls ?? [];
  const mayChange = (): boolean =>
    calls.length === 0 || calls.some(({ wrote }) => wrote) || !!source.baseline?.files?.changes.length;
  const readsOnly = source.call !== undefined || !mayChange();
  const serve = (change: string): Promise<void> =>
    turns(() => {
      served.push(change);
      inOrder.push(change);
      unapplied.push(change);
    });
  let before: string[] | undefined;
  return {
    path,
    serve: redoesChanges(source) ? serve : undefined,
    wrap: (runner) => ({
      profile: (model) => profileOf(runner, model),
      run: (prompt, options) =>
        profileOf(runner, options.model).tools
          ? holding(() => runInside(runner, prompt, options))
          : runner.run(prompt, options),
    }),
    inTurn: (call) => (changes.length === 0 && readsOnly ? call() : turns(call)),
    state() {
      const changed = source.call?.changedFiles;
      before ??= [...changesBefore(source), ...(changed ? [JSON.stringify(changed)] : [])].map(sha256);
      return [originOf(source), ...[...before, ...[...served, ...changes].map(sha256)].sort()].join(" ");
    },
    reuse(change) {
      changes.push(change);
      inOrder.push(change);
      unapplied.push(change);
    },
    diff,
    inspect: (look) =>
      holding(async () => {
        await forgetUnstored();
        const files = await wholeFiles();
        files.fill();
        // A call that worked in another checkout is checked there.
        const cwd = callsOf(source)[0]?.options.cwd ?? "";
        const other = otherCheckouts(source).find((place) => isWithin(cwd, place.path));
        const folder = other ? resolve(files.inward(other.path)) : files.folder;
        try {
          return await look(folder, restorePatch(await diff(), source.secrets, [], met));
        } finally {
          await withFiles(() => files.undo());
        }
      }),
    dispose() {
      disposed ??=
        busy.size > 0 ? Promise.race([remove(), sleep(DISPOSE_WAIT_MS, undefined, { ref: false })]) : remove();
      return disposed;
    },
  };
}

/** A hook is known by its source, as a runner is, so editing it buys new answers. */
function originOf(source: WorkspaceSource): string {
  const hook = hookOf(source.option);
  const others = otherCheckouts(source).map(({ commit }) => `+${commit}`);
  const base = `${commitToCopy(source) ?? "empty"}${others.join("")}${source.call?.inWorktree ? "+worktree" : ""}`;
  return hook ? `${base}+${profileOf({ run: hook as AgentRunner["run"] }, undefined).id}` : base;
}

function staleDiff(cause: unknown): never {
  throw new Error(
    `A stored change no longer applies to these files (${errorMessage(cause)}). ` +
      "Run with VITEST_EVALS_REPLAY_MODE=record to buy it again.",
  );
}

function unavailable(why: string, cause?: unknown): WorkflowError {
  return new WorkflowError(`The trial's workspace is unavailable: ${why}`, "WORKSPACE_UNAVAILABLE", { cause });
}
