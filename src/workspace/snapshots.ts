import { accessSync, constants, existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { appendFile, cp, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errorCode } from "../data/errors.js";
import { CLAIM_PREFIX } from "../model/answers/answer-claim.js";
import { emptyTree } from "./commits.js";
import { askGit, git, itemsOf } from "./git.js";
import { type FilePatch, filesBetween, type Git, patchesBetween } from "./patches.js";
import { openRepository, type Repository } from "./repository.js";

/** Names a state of a folder's files. */
export type Snapshot = string;

/** The snapshot of no files. */
export const NO_FILES: Snapshot = "";

/** Tracks a folder's files from a git directory outside it, so nothing that an agent does with git can hide a change. */
export interface Snapshots {
  /** Runs git on the folder, from that git directory. */
  run: Git;
  /** The files as they are, less those that git ignores. Submodules and other repositories count as folders. */
  take(isLeftAsItWas?: (file: string) => boolean): Promise<Snapshot>;
  /** Whether the folder is empty or absent, and always has been when it was looked at. */
  isUnused(): boolean;
  /** Only these files, ignored or not. */
  takeOnly(files: string[]): Promise<Snapshot>;
  /** The files of a fresh copy at `commit`, after `patches`. */
  ofCommit(repository: Repository, commit: string, patches?: string[]): Promise<Snapshot>;
  changed(from: Snapshot, to: Snapshot): Promise<string[]>;
  diff(from: Snapshot, to: Snapshot): Promise<FilePatch[]>;
  restore(snapshot: Snapshot): Promise<void>;
  /** The files that `take` passed over for their size. */
  readonly tooLarge: Set<string>;
}

/** Options of `snapshotsOf`. */
interface SnapshotOptions {
  /** The folder is the user's own: their settings apply, and what no copy should hold is left out. */
  real?: boolean;
  /** Files that the user has told git not to look at, as with `--skip-worktree`, are looked at too. */
  hidden?: boolean;
  /** Folders in it that are tracked on their own. */
  without?: string[];
}

const LARGEST_REAL_FILE = 16 * 2 ** 20;
const NEVER_COPIED = [".agentprism-evals/", "**/.agentprism/worktrees/", "node_modules", `${CLAIM_PREFIX}*`];

/** Snapshots of `folder`, kept in the new folder `store`. Git is not run for as long as the folder is empty or absent. */
export function snapshotsOf(
  folder: string,
  store: string,
  { real, hidden, without = [] }: SnapshotOptions = {},
): Snapshots {
  const tooLarge = new Set<string>();
  const spare = { index: join(store, "spare-index") };
  const where = [`--git-dir=${store}`, `--work-tree=${folder}`, "-c", "core.looseCompression=0"];
  const tracker: Git = (args, options) => git(folder, [...where, ...args], { ...options, userConfig: real });
  const borrowFrom = async (repository: Repository): Promise<void> =>
    appendFile(join(store, "objects/info/alternates"), `${await repository.gitPath("objects")}\n`);
  let started: Promise<void> | undefined;
  let latest: Snapshot | undefined;
  let idLength = 40;

  async function start(): Promise<void> {
    if (!real) await mkdir(folder, { recursive: true });
    const isCheckout = existsSync(join(folder, ".git"));
    const format = (isCheckout && (await askGit(folder, "rev-parse", "--show-object-format"))) || "sha1";
    if (format === "sha256") idLength = 64;
    await git(dirname(store), ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, store]);
    await mkdir(join(store, "info"));
    await writeFile(join(store, "info/attributes"), "* !diff\n");
    if (isCheckout) await adopt(openRepository(folder));
    const patterns = [...(real ? NEVER_COPIED : []), ...without.map((path) => `/${path.replace(/\W/g, "\\$&")}`)];
    await appendFile(join(store, "info/exclude"), `\n${patterns.join("\n").replaceAll("\\/", "/")}\n`);
  }

  /** The checkout's index knows which files are unchanged, so that they need not be read. Its time is part of that. */
  async function adopt(repository: Repository): Promise<void> {
    const [index] = await Promise.all([repository.gitPath("index"), borrowFrom(repository)]);
    const shared = (await readdir(dirname(index))).filter((name) => name.startsWith("sharedindex."));
    for (const name of ["index", ...shared, ...(real ? ["info/exclude", "shallow"] : [])]) {
      const from = name === "index" ? index : await repository.gitPath(name);
      if (existsSync(from)) await cp(from, join(store, name), { preserveTimestamps: true });
    }
    const links = itemsOf(await tracker(["ls-files", "-z", "--stage"])).filter((row) => row.startsWith("160000"));
    const input = links.map((row) => row.slice(row.indexOf("\t") + 1)).join("\0");
    if (input) await tracker(["update-index", "--force-remove", "-z", "--stdin"], { input });
    if (hidden) await unhide();
  }

  /** A sparse checkout hides the files that it lacks, and those stay hidden. */
  async function unhide(): Promise<void> {
    const flagged = itemsOf(await tracker(["ls-files", "-z", "-v"])).flatMap((row) =>
      /^[a-zS] /.test(row) ? row.slice(2) : [],
    );
    const input = flagged.filter((file) => existsSync(join(folder, file))).join("\0");
    for (const flag of input ? ["--no-assume-unchanged", "--no-skip-worktree"] : [])
      await tracker(["update-index", flag, "-z", "--stdin"], { input });
  }

  const run: Git = async (args, options) => {
    started ??= start();
    await started;
    return tracker(args, options);
  };
  const writeTree = async (options = {}): Promise<Snapshot> =>
    (await run(["write-tree", "--missing-ok"], options)).toString().trim();
  const treeOf = async (snapshot: Snapshot): Promise<string> => snapshot || emptyTree(run);
  const add = (files: string[], options = {}): Promise<Buffer> =>
    run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { ...options, input: files.join("\0") });

  /** Git lists another repository as `name/`, and looks inside once the index has any entry there. */
  async function differing(): Promise<string[]> {
    const listed = itemsOf(await run(["ls-files", "-z", "--others", "--modified", "--exclude-standard"]));
    const closed = listed.filter((path) => path.endsWith("/") && !(real && isLinkedWorktree(join(folder, path))));
    if (closed.length === 0) return listed.filter((path) => !path.endsWith("/"));
    const input = closed.map((path) => `100644 ${"1".repeat(idLength)}\t${path}.no-such-file\0`).join("");
    await run(["update-index", "-z", "--index-info"], { input });
    return differing();
  }

  /** One file that is huge, or another user's, must not keep the rest from being tracked. */
  function fits(file: string): boolean {
    const path = join(folder, file);
    try {
      const facts = lstatSync(path);
      if (facts.isFile()) accessSync(path, constants.R_OK);
      if (facts.size > LARGEST_REAL_FILE) tooLarge.add(file);
      return facts.size <= LARGEST_REAL_FILE;
    } catch (error) {
      return errorCode(error) !== "EACCES";
    }
  }

  const isUnused = (): boolean => !started && (!existsSync(folder) || readdirSync(folder).length === 0);

  async function take(isLeftAsItWas?: (file: string) => boolean): Promise<Snapshot> {
    if (isUnused()) return NO_FILES;
    if (!real) await mkdir(folder, { recursive: true });
    const files = (await differing()).filter((file) => !isLeftAsItWas?.(file) && (!real || fits(file)));
    // A file that became a folder must go before what is in that folder can be added.
    if (files.length > 0) await add(files.sort());
    if (files.length > 0 || !latest) latest = await writeTree();
    return latest;
  }

  return {
    run,
    take,
    isUnused,
    tooLarge,
    async takeOnly(files) {
      if (files.length === 0) return NO_FILES;
      await rm(spare.index, { force: true });
      await add(files, spare);
      return writeTree(spare);
    },
    async ofCommit(repository, commit, patches = []) {
      const [submodules] = await Promise.all([repository.submodules(commit), run(["read-tree", "--empty"], spare)]);
      for (const one of [repository, ...submodules.flatMap((own) => own.repository ?? [])]) await borrowFrom(one);
      if (submodules.length + patches.length === 0) return String(await run(["rev-parse", `${commit}^{tree}`])).trim();
      await run(["read-tree", commit], spare);
      for (const { path, commit: pinned, repository: checkedOut } of submodules) {
        await run(["update-index", "--force-remove", "--", path], spare);
        if (checkedOut) await run(["read-tree", `--prefix=${path}/`, pinned], spare);
      }
      for (const input of patches) await run(["apply", "--cached", "--whitespace=nowarn"], { ...spare, input });
      return writeTree(spare);
    },
    changed: async (from, to) => (from === to ? [] : filesBetween(run, await treeOf(from), await treeOf(to))),
    diff: async (from, to) => (from === to ? [] : patchesBetween(run, await treeOf(from), await treeOf(to))),
    async restore(snapshot) {
      if ((await take()) === snapshot) return;
      latest = undefined;
      await run(["read-tree", "--reset", "-u", await treeOf(snapshot)]);
    },
  };
}

function isLinkedWorktree(folder: string): boolean {
  const link = join(folder, ".git");
  return lstatSync(link).isFile() && /\/worktrees\/[^/]+$/.test(readFileSync(link, "utf8"));
}
