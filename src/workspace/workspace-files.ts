import { existsSync, statSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, join, parse, relative, resolve } from "node:path";
import { FOLDER, toLocal, toPortable, toPortableInRepository } from "../data/folder.js";
import type { Request } from "../model/request.js";
import { type MetSecrets, restorePatch } from "../secrets/patch-secrets.js";
import { type ChangePart, formatChange, MAIN, OUTSIDE, parseChange, worthStoring } from "./change.js";
import { changeFiles } from "./changed-files.js";
import type { CheckoutGuard } from "./checkout-guard.js";
import { git, gitSync, hideRepositoryVariables } from "./git.js";
import { redirectLinks } from "./links.js";
import { outsideOf, outsidePaths } from "./outside.js";
import { isWithin } from "./paths.js";
import { CHECK_OUT } from "./repository.js";
import { removeScratch, type Scratch } from "./scratch.js";
import { checkOut, makeSite, siteKey } from "./site.js";
import type { Snapshot } from "./snapshots.js";
import { type TrackedFolder, trackedFolder } from "./tracked-folder.js";
import {
  callProblem,
  callsOf,
  changesBefore,
  otherCheckouts,
  repositoryWith,
  usedFiles,
  type WorkspaceSource,
} from "./workspace-source.js";

/** A workspace once it is on disk. Changes go in and come out with the recorded paths. Use it serially. */
export interface WorkspaceFiles {
  /** The run's folder. */
  folder: string;
  /** A part of all the trial's own paths, and of no others. */
  name: string;
  /** Whether a path is one of the trial's own. */
  holds(path: string): boolean;
  /** `value` with the trial's paths in place of the recorded and the real ones. */
  inward<T>(value: T): T;
  outward<T>(value: T): T;
  /** Gives the real paths that a request names their stand-ins. Throws if it cannot run here. */
  prepareFor(request: Request): Promise<void>;
  /** Must come before anyone is told the folder. Writes the copy's files, if nothing was known to need them so far. */
  fill(): void;
  apply(change: string): Promise<void>;
  /** Accepts what changed since the last change, and returns it as one. */
  keep(): Promise<string>;
  /** Whether it has had files that git ignores, whose changes `keep` may have left out. */
  hadIgnored(): boolean;
  /** Undoes what changed since the last change. */
  undo(): Promise<void>;
  /** The edits of all changes as one. */
  total(): Promise<string>;
  remove(): Promise<void>;
}

/** What the workspaces of one suite share. */
export interface Shared {
  scratch: Scratch;
  guard: CheckoutGuard;
  met: MetSecrets;
  /** By supplied folder: that a trial has it, or the changed state in which one left it. */
  lent: Map<string, Snapshot | "in use">;
  /** By `siteKey`, the scratch folders of trials that never looked at theirs. A later trial need not make one. */
  spare: Map<string, string[]>;
}

/** Makes a workspace's files, in a spare folder or else at the new path `fresh`. Leaves nothing behind if that fails. */
export async function makeFiles(source: WorkspaceSource, shared: Shared, fresh: string): Promise<WorkspaceFiles> {
  const key = siteKey(source);
  const spares = shared.spare.get(key) ?? [];
  shared.spare.set(key, spares);
  const spare = spares.pop();
  if (!spare) await shared.scratch.make(fresh);
  let scratch = spare ?? fresh;
  let built: Built | undefined;
  const showVariables = hideRepositoryVariables();
  const lastSteps: (() => unknown)[] = [];
  const remove = async (): Promise<void> => {
    try {
      if (built?.giveUp()) spares.push(scratch);
      else await removeScratch(scratch);
      for (const step of lastSteps) await step();
    } finally {
      showVariables();
    }
  };
  try {
    scratch = spare ?? (await realpath(fresh));
    built = await build(source, shared, { scratch, isMade: spare !== undefined }, lastSteps);
    return { ...built, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

/** `giveUp` ends their use, and says whether the folder is still as `makeSite` made it. */
type Built = Omit<WorkspaceFiles, "remove"> & { giveUp(): boolean };

async function build(
  source: WorkspaceSource,
  { lent, met }: Shared,
  { scratch, isMade }: { scratch: string; isMade: boolean },
  lastSteps: (() => unknown)[],
): Promise<Built> {
  const { baseline, call, option, repository } = source;
  const { top, folder, head, release } = await makeSite(source, scratch, isMade);
  const commit = head?.id;
  const left = lent.get(top);
  if (left === "in use") throw notFresh(top, "is in use by another trial");
  const folders = new Map<string, TrackedFolder>();
  lent.set(top, "in use");
  lastSteps.push(() => {
    const [first, last] = folders.get(MAIN)?.span() ?? [];
    const isStale = last !== first || last === left;
    return last && isStale && typeof option === "function" ? lent.set(top, last) : lent.delete(top);
  });
  if (release) lastSteps.push(release);

  const outside = outsideOf(join(scratch, "outside"));
  const checkouts = otherCheckouts(source);
  const topOf = (path: string): string =>
    path.startsWith(FOLDER) ? resolve(toLocal(path, folder)) : outside.pathOf(path);
  const others = checkouts.map(({ path }) => topOf(path));
  const history = baseline?.files;
  const ignored = history?.changes.some(({ change }) => parseChange(change).some(({ kind }) => kind === "ignored"));
  const track = (place: string, at: string, isCopy: boolean): TrackedFolder => {
    const following = { commits: isCopy && !!history, ignored: place !== OUTSIDE };
    const one = trackedFolder(at, { place, store: join(scratch, `snapshots-${folders.size}`), others, ...following });
    folders.set(place, one);
    return one;
  };
  const main = track(MAIN, top, commit !== undefined);
  const standIns = track(OUTSIDE, outside.root, false);
  const outsideEdits: ChangePart[] = [];
  const checkout = await repository.checkout();
  // An agent would follow a path into the checkout, from wherever in a request it came.
  const rerouted = <T>(value: T): T => (isWithin(top, checkout) ? value : toPortable(value, checkout, top));
  const inward = <T>(value: T): T => toLocal(rerouted(outside.inward(value)), folder);
  const outward = <T>(value: T): T => toPortableInRepository(outside.outward(value), folder, relative(top, folder));
  const stored = (parts: ChangePart[]): string =>
    formatChange(parts.map((part) => ({ ...part, patch: toPortable(outside.outward(part.patch), folder) })));

  async function applyParts(change: string): Promise<void> {
    for (const part of parseChange(change)) {
      if (part.place === OUTSIDE) await standInsFor(part.patch);
      const local = { ...part, patch: toLocal(outside.inward(part.patch), folder) };
      await folders.get(part.place)?.apply(local, (patch, texts) => restorePatch(patch, source.secrets, texts, met));
    }
  }

  /** A stored answer's change can come before any request has named its files. */
  async function standInsFor(patch: string): Promise<void> {
    for (const path of (await standIns.filesOf(patch)).map((file) => join(parse(top).root, file))) {
      if (!outside.known().some((known) => isWithin(path, known)))
        await outside.add(path, { files: existsSync(path) ? [path] : [] });
    }
  }

  async function keepAll(): Promise<ChangePart[]> {
    return (await Promise.all([...folders.values()].map((one) => one.keep()))).flat();
  }

  for (const { path, isFolder } of history?.places ?? []) {
    if (path !== MAIN && !path.startsWith(FOLDER)) await outside.add(path, { isFolder });
  }
  const before = changesBefore(source);
  const patches = before.map((change) => toLocal(change, folder));
  const links = commit ? await repository.absoluteLinks(commit) : [];
  const changed = call?.changedFiles;
  const canWait =
    links.length === 0 &&
    !changed &&
    commit !== undefined &&
    option === undefined &&
    checkouts.length === 0 &&
    !ignored &&
    !callsOf(source).some(usedFiles) &&
    before.every((change) => !/^#|\[redacted:/m.test(change)) &&
    (await repository.submodules(commit)).length === 0;
  let stage: "unwritten" | "written" | "tracked" = canWait ? "unwritten" : "tracked";
  if (!canWait) {
    if (commit) await checkOut(repository, top, commit);
    for (const { path, commit: id = "", branch } of checkouts) {
      const from = await repositoryWith(source, path, id);
      await from.copyTo(topOf(path), { id, branch });
      await checkOut(from, topOf(path), id);
      track(path, topOf(path), true);
    }
    if (commit || !baseline?.git) for (const change of before) await applyParts(change);
    if (commit && call?.inWorktree) await discardUncommitted(top);
    await redirectLinks(links, { top, checkout }, outside);
    if (typeof option === "object") await option.setup(folder, { baseline, call } as never);
    if (changed) await changeFiles(folder, changed);
    const isFresh = head && !changed && option === undefined && before.length + links.length === 0;
    for (const one of folders.values()) await one.begin(isFresh && one === main ? { repository, head } : undefined);
    if (left && main.span()[0] === left) throw notFresh(top, "still holds the changes of an earlier trial");
  } else await standIns.begin();

  const isEmpty = !changed && commit === undefined && option === undefined && checkouts.length + before.length === 0;
  let use: "none" | "some" | "ended" = canWait || isEmpty ? "none" : "some";

  function fill(): void {
    if (use === "ended") throw new Error("The trial has ended, and its folder is gone.");
    use = "some";
    if (stage !== "unwritten") return;
    stage = "written";
    gitSync(top, CHECK_OUT);
    for (const input of patches) gitSync(top, ["apply", "--whitespace=nowarn"], { input });
  }

  /** Runs `work` once files that were written late are tracked too. */
  async function tracked<T>(work: () => Promise<T>): Promise<T> {
    if (stage === "written" && head) {
      stage = "tracked";
      await main.begin({ repository, head, patches });
    }
    return work();
  }

  return {
    folder,
    inward,
    outward,
    fill,
    name: basename(scratch),
    hadIgnored: () => [...folders.values()].some((one) => one.hadIgnored()),
    giveUp() {
      if (use !== "none" || outside.known().length > 0) return false;
      use = "ended";
      return true;
    },
    holds: (path) => isWithin(path, top) || isWithin(path, outside.root),
    async prepareFor(request) {
      const like = callsOf(source).find(({ options }) => options.label === request.options.label);
      const problem = await callProblem(source, { ...like, ...request });
      if (problem) throw new Error(problem);
      const found = await outsidePaths(request, callsOf(source), [checkout, top, scratch, ...outside.known()]);
      for (const { written, path, files } of found) {
        const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
        if (files) await outside.add(written, { files, isFolder });
      }
      if (found.length > 0) await standIns.keep();
    },
    async apply(change) {
      fill();
      await tracked(() => applyParts(change));
      await keepAll();
      outsideEdits.push(...parseChange(change).filter(({ place }) => place === OUTSIDE));
    },
    async keep() {
      const parts = await tracked(keepAll);
      const change = stored(worthStoring(parts, { wrote: callsOf(source).some(({ wrote }) => wrote), ignored }));
      outsideEdits.push(...parseChange(change).filter(({ place }) => place === OUTSIDE));
      return change;
    },
    async undo() {
      await tracked(() => Promise.all([...folders.values()].map((one) => one.undo())));
    },
    async total() {
      const parts: ChangePart[] = [];
      for (const [place, one] of folders) {
        if (one !== standIns) parts.push({ place, kind: "files", patch: await one.total() });
      }
      return stored(parts) + formatChange(outsideEdits);
    },
  };
}

async function discardUncommitted(top: string): Promise<void> {
  await git(top, ["reset", "--quiet", "--hard"]);
  await git(top, ["clean", "--quiet", "-fdx"]);
}

function notFresh(folder: string, why: string): Error {
  return new Error(`${folder} ${why}. The \`workspace\` function must supply a fresh folder each time it is called.`);
}
