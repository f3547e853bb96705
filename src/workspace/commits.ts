import { type ChangePart, MAIN } from "./change.js";
import { askGit, git } from "./git.js";
import { type Git, joined, patchesBetween } from "./patches.js";

/** Where a checkout's `HEAD` is. */
export interface Head {
  id: string;
  branch?: string;
}

/** If an agent has removed `.git`, git must not go on to a repository further up. */
const OWN_REPOSITORY = "--git-dir=.git";
const MOST_COMMITS = 100;

/** The head of the checkout at `top`; `undefined` if it has no commit. */
export async function headOf(top: string): Promise<Head | undefined> {
  const answer = await askGit(top, OWN_REPOSITORY, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD");
  const [id, name = ""] = answer?.split("\n") ?? [];
  return id ? { id, branch: /^refs\/heads\/(.+)/.exec(name)?.[1] } : undefined;
}

/**
 * What leads from one head to another. Commits are kept as text and patches, so that secrets in them can be redacted.
 * `run` must be able to read their objects.
 */
export async function commitsBetween(run: Git, from: Head | undefined, to: Head | undefined): Promise<ChangePart[]> {
  if (!from || !to || (from.id === to.id && from.branch === to.branch)) return [];
  const listed = await run(["rev-list", "--reverse", "--topo-order", "--parents", to.id, "--not", from.id]);
  const rows = listed.toString().split("\n").filter(Boolean);
  const parts: ChangePart[] = [];
  // So many come from moving to another branch, whose commits a copy has already.
  for (const [id = "", parent] of rows.length > MOST_COMMITS ? [] : rows.map((row) => row.split(" "))) {
    const text = (await run(["cat-file", "commit", id])).toString();
    const patch = joined(await patchesBetween(run, parent ?? (await emptyTree(run)), id));
    parts.push({ place: MAIN, kind: "commit", id, text, patch });
  }
  return [...parts, { place: MAIN, kind: "head", ...to, patch: "" }];
}

/** The id of the tree that has no files. */
export async function emptyTree(run: Git): Promise<string> {
  return (await run(["mktree"])).toString().trim();
}

/** Makes commits again in the copy at `top`, and moves its head. A commit gets its old id unless it was redacted. */
export function commitMaker(top: string, index: string): (part: Extract<ChangePart, { id: string }>) => Promise<void> {
  const newIds = new Map<string, string>();
  const idOf = (id: string): string => newIds.get(id) ?? id;
  const run = async (args: string[], input?: string): Promise<string> =>
    (await git(top, [OWN_REPOSITORY, ...args], { index, input })).toString().trim();

  return async (part) => {
    if (part.kind === "head") return moveHead(top, { ...part, id: idOf(part.id) });
    const text = part.text.replace(/(?<=^parent )[\da-f]+$/gm, idOf);
    await run(["read-tree", /^tree .*\nparent ([\da-f]+)/.exec(text)?.[1] ?? "--empty"]);
    if (part.patch) await run(["apply", "--cached", "--whitespace=nowarn"], part.patch);
    const remade = text.replace(/^tree .*/, `tree ${await run(["write-tree"])}`);
    newIds.set(part.id, await run(["hash-object", "-w", "-t", "commit", "--stdin"], remade));
  };
}

/** Moves the head of the copy at `top`, and leaves its files as they are. */
export async function moveHead(top: string, { id, branch }: Head): Promise<void> {
  await git(top, [OWN_REPOSITORY, "update-ref", "--no-deref", "--", branch ? `refs/heads/${branch}` : "HEAD", id]);
  if (branch) await git(top, [OWN_REPOSITORY, "symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await git(top, [OWN_REPOSITORY, "reset", "--quiet"]);
}
