import { resolve } from "node:path";
import { askGit, git } from "./git.js";
import { refsStamp } from "./stamp.js";

/** A branch, a tag or an entry of the stash, with the command that makes it again. */
export interface Ref {
  name: string;
  id: string;
  restore: string;
}

const STASH = "refs/stash";

/** Makes the function that gives the branches, tags and stash of the checkout at `top`. It starts git only after a change. */
export async function refsReader(top: string): Promise<() => Promise<Ref[]>> {
  const common = resolve(
    top,
    (await git(top, ["rev-parse", "--git-common-dir"], { userConfig: true })).toString().trim(),
  );
  let last: { stamp: string | undefined; refs: Ref[] } | undefined;
  return async () => {
    const stamp = refsStamp(common);
    if (stamp === undefined || stamp !== last?.stamp) last = { stamp, refs: await refsOf(top) };
    return last.refs;
  };
}

async function refsOf(top: string): Promise<Ref[]> {
  const rows = async (...args: string[]): Promise<string[]> =>
    (await git(top, args, { userConfig: true })).toString().split("\n").filter(Boolean);
  const refs: Ref[] = [];
  for (const row of await rows("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", STASH)) {
    const [name = "", id = ""] = row.split(" ");
    if (name !== STASH) refs.push({ name, id, restore: `git update-ref ${name} ${id}` });
    else {
      const entries = await rows("rev-list", "--walk-reflogs", STASH, "--");
      refs.push(...entries.map((id) => ({ name: `stash ${id.slice(0, 12)}`, id, restore: `git stash store ${id}` })));
    }
  }
  return refs;
}

/** Those of `before` that are gone `now`, or have moved. A branch that only gained commits has lost nothing. */
export async function lostRefs(top: string, before: Ref[], now: Ref[]): Promise<Ref[]> {
  const ids = new Map(now.map(({ name, id }) => [name, id]));
  const lost: Ref[] = [];
  for (const ref of before.filter(({ name, id }) => ids.get(name) !== id)) {
    const tip = ref.name.startsWith("refs/heads/") ? ids.get(ref.name) : undefined;
    const hasGrown = tip && (await askGit(top, "merge-base", "--is-ancestor", ref.id, tip)) !== undefined;
    if (!hasGrown) lost.push(ref);
  }
  return lost;
}
