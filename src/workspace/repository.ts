import { realpath } from "node:fs/promises";
import { isAbsolute, relative, sep } from "node:path";
import { askGit, git } from "./git.js";

/** Whether `path` is `folder` or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The user's repository. Git is asked each question once. */
export interface Repository {
  /** A folder in the checkout. */
  folder: string;
  /** The checkout's top level; outside git, `folder` itself. */
  checkout(): Promise<string>;
  has(commit: string): Promise<boolean>;
}

/** The repository that holds `folder`. */
export function openRepository(folder: string): Repository {
  const answers = new Map<string, Promise<string | undefined>>();
  const ask = (...args: string[]): Promise<string | undefined> => {
    const answer = answers.get(args.join()) ?? askGit(folder, ...args);
    answers.set(args.join(), answer);
    return answer;
  };
  return {
    folder,
    checkout: async () => realpath((await ask("rev-parse", "--show-toplevel")) ?? folder),
    has: async (commit) =>
      /^[0-9a-f]{40,64}$/.test(commit) && (await ask("cat-file", "-e", `${commit}^{commit}`)) !== undefined,
  };
}

/** Fills the empty folder `target` with a repository at `commit` that has the branches and tags of `checkout`. */
export async function copyRepository(checkout: string, commit: string, target: string): Promise<void> {
  await git(target, ["init", "--quiet", "--template=", `--object-format=${commit.length > 40 ? "sha256" : "sha1"}`]);
  // Fetching shares no file with the checkout, as a local clone would, and brings no stash, hook or remote.
  const refs = ["heads", "tags", "remotes"].map((kind) => `+refs/${kind}/*:refs/${kind}/*`);
  const flags = ["--quiet", "--update-head-ok", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules"];
  const settings = ["-c", "protocol.version=2", "-c", "protocol.file.allow=always", "-c", "fetch.unpackLimit=1"];
  await git(target, [...settings, "fetch", ...flags, checkout, commit, ...refs], { userConfig: true });
  await git(target, ["checkout", "--quiet", "--force", "--detach", commit]);

  // A clone made by CI knows most branches only as origin's.
  const names = (await git(target, ["for-each-ref", "--format=%(refname)"])).toString().split("\n");
  const local = names.filter((name) => name.startsWith("refs/heads/"));
  const missing = names
    .filter((name) => name.startsWith("refs/remotes/origin/") && !name.endsWith("/HEAD"))
    .map((name) => ({ name, branch: name.replace("remotes/origin", "heads") }))
    .filter(({ branch }) => !local.some((own) => isWithin(own, branch) || isWithin(branch, own)));
  const input = missing.map(({ name, branch }) => `create ${branch} ${name}\n`).join("");
  if (input) await git(target, ["update-ref", "--stdin"], { input });
}
