import { existsSync } from "node:fs";
import { copyFile, mkdir, realpath, writeFile } from "node:fs/promises";
import { isAbsolute, join, resolve, sep } from "node:path";
import type { Head } from "./commits.js";
import { askGit, git, itemsOf } from "./git.js";

/** A repository of the user's. Git is asked each question once. */
export interface Repository {
  /** A folder in the checkout. */
  folder: string;
  /** The checkout's top level; outside git, `folder` itself. */
  checkout(): Promise<string>;
  /** The path of a file in its git directory, such as `objects`. */
  gitPath(name: string): Promise<string>;
  has(commit: string): Promise<boolean>;
  /** Why no copy at `commit` can be made, and what to do about it. */
  whyNoCopy(commit: string): Promise<string | undefined>;
  /** The submodules of `commit`, at any depth. One has a `repository` if the user has checked it out. */
  submodules(commit: string): Promise<Submodule[]>;
  /** The symbolic links of `commit` that lead to an absolute path. */
  absoluteLinks(commit: string): Promise<Link[]>;
  /** Makes `target` a repository at `head`, with the user's branches and tags. `CHECK_OUT` then writes its files. */
  copyTo(target: string, head: Head): Promise<void>;
}

/** A submodule, by its path from the top level. */
export interface Submodule {
  path: string;
  commit: string;
  repository?: Repository;
}

/** A symbolic link, by its path from the top level. */
export interface Link {
  path: string;
  target: string;
}

/** The git command that writes a copy's files. */
export const CHECK_OUT = ["-c", "checkout.workers=0", "read-tree", "--reset", "-u", "HEAD"];

/** The repository that holds `folder`. */
export function openRepository(folder: string): Repository {
  const answers = new Map<string, Promise<string | undefined>>();
  const inner = new Map<string, Repository>();
  const links = new Map<string, Promise<Link[]>>();
  const ask = (...args: string[]): Promise<string | undefined> => {
    const answer = answers.get(args.join()) ?? askGit(folder, ...args);
    answers.set(args.join(), answer);
    return answer;
  };
  let top: Promise<string> | undefined;
  const checkout = (): Promise<string> => {
    top ??= ask("rev-parse", "--show-toplevel").then((path) => realpath(path ?? folder));
    return top;
  };
  const gitPath = async (name: string): Promise<string> =>
    resolve(await realpath(folder), (await ask("rev-parse", "--git-path", name)) ?? name).replaceAll(sep, "/");
  const has = async (commit: string): Promise<boolean> =>
    /^[0-9a-f]{40,64}$/.test(commit) && (await ask("cat-file", "-e", `${commit}^{commit}`)) !== undefined;

  async function whyNoCopy(commit: string): Promise<string | undefined> {
    const recorded = `The baseline was recorded at commit ${commit.slice(0, 12)}`;
    if (!(await has(commit))) {
      const remedy = existsSync(await gitPath("shallow"))
        ? "This clone is shallow: run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout."
        : "A squash merge or a rebase leaves a commit on no branch, so more history will not bring it. Run " +
          `\`git fetch origin ${commit}\` or \`git fetch origin pull/<number>/head\`, or push a tag on it from a clone ` +
          "that has it. If none has, record the baseline again.";
      return `${recorded}, which ${folder} does not have. ${remedy}`;
    }
    if (!(await ask("rev-list", "--objects", "--quiet", "--missing=print", `${commit}^{tree}`))) return undefined;
    return (
      `${recorded}, whose files this partial clone has not downloaded. Run \`git archive ${commit} > /dev/null\` to ` +
      "fetch them, or clone without `--filter`."
    );
  }

  async function submodules(commit: string): Promise<Submodule[]> {
    const found: Submodule[] = [];
    for (const row of itemsOf(await ask("ls-tree", "-r", "-d", "-z", "--full-tree", commit))) {
      const [, pinned, path] = /^160000 commit (\w+)\t(.*)/s.exec(row) ?? [];
      if (!pinned || !path) continue;
      const top = join(await checkout(), path);
      const own = inner.get(top) ?? openRepository(top);
      inner.set(top, own);
      const repository = existsSync(join(top, ".git")) && (await own.has(pinned)) ? own : undefined;
      const deeper = (await repository?.submodules(pinned)) ?? [];
      found.push({ path, commit: pinned, repository });
      found.push(...deeper.map((one) => ({ ...one, path: `${path}/${one.path}` })));
    }
    return found;
  }

  async function findLinks(commit: string): Promise<Link[]> {
    const listing = (await askGit(folder, "ls-tree", "-r", "-z", "--full-tree", commit)) ?? "";
    const rows = [...listing.matchAll(/(?<=^|\0)120000 blob (\w+)\t([^\0]*)/g)];
    if (rows.length === 0) return [];
    const input = rows.map(([, blob]) => `${blob}\n`).join("");
    const output = String(await git(folder, ["cat-file", "--batch=%(objectname)"], { input, userConfig: true }));
    const targets = output
      .split(/(?:^|\n)[\da-f]{40,64}\n/)
      .slice(1)
      .map((text) => text.replace(/\n$/, ""));
    return rows
      .map(([, , path = ""], at) => ({ path, target: targets[at] ?? "" }))
      .filter(({ target }) => isAbsolute(target));
  }

  function absoluteLinks(commit: string): Promise<Link[]> {
    const found = links.get(commit) ?? findLinks(commit);
    links.set(commit, found);
    return found;
  }

  async function copyTo(target: string, { id, branch }: Head): Promise<void> {
    await mkdir(target, { recursive: true });
    await git(target, ["init", "--quiet", "--template=", `--object-format=${id.length > 40 ? "sha256" : "sha1"}`]);
    // The copy reads the user's objects and writes its own. It gets no stash, hook or remote.
    await writeFile(join(target, ".git/objects/info/alternates"), `${await gitPath("objects")}\n`);
    if (existsSync(await gitPath("shallow"))) await copyFile(await gitPath("shallow"), join(target, ".git/shallow"));
    const listed = await ask("for-each-ref", "--format=%(refname) %(objectname)", ...REF_KINDS);
    const refs = withLocalBranches((listed ?? "").split("\n").filter(Boolean), branch && `refs/heads/${branch} ${id}`);
    await writeFile(join(target, ".git/packed-refs"), refs.map(([name, object]) => `${object} ${name}\n`).join(""));
    await writeFile(join(target, ".git/HEAD"), branch ? `ref: refs/heads/${branch}\n` : `${id}\n`);
  }

  return { folder, checkout, gitPath, has, whyNoCopy, submodules, absoluteLinks, copyTo };
}

const REF_KINDS = ["refs/heads", "refs/tags", "refs/remotes"];

/** A clone made by CI knows most branches only as origin's. Of two refs whose names clash, the first is kept. */
function withLocalBranches(rows: string[], current: string | undefined): [string, string][] {
  const origin = rows.filter((row) => row.startsWith("refs/remotes/origin/") && !row.includes("/HEAD "));
  const refs = new Map<string, string>();
  const folders = new Set<string>();
  for (const row of [current || [], rows, origin.map((one) => one.replace("remotes/origin", "heads"))].flat()) {
    const [name = "", object = ""] = row.split(" ");
    const above = [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
    if (folders.has(name) || [name, ...above].some((one) => refs.has(one))) continue;
    refs.set(name, object);
    for (const one of above) folders.add(one);
  }
  return [...refs];
}
