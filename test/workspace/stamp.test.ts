import { chmodSync, mkdirSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CHECKOUT_CHANGED } from "../../src/data/errors.js";
import { git as runGit } from "../../src/workspace/git.js";
import { refsReader } from "../../src/workspace/refs.js";
import { stampOf } from "../../src/workspace/stamp.js";
import { folderWith, git } from "../folders.js";
import { checkout, trials } from "./trials.js";

const stampIn = (top) =>
  stampOf(
    top,
    (args) => runGit(top, args),
    (file) => file === "ours",
  );
const letFilesSettle = () => vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);

/** A checkout with an empty folder, one that holds only an ignored file, and a tracked file in an ignored one. */
function awkwardCheckout() {
  const top = checkout({ "sum.js": "a - b\n", ".gitignore": "*.tmp\nbuild/\nvendor/\n", "ours/a": "" });
  for (const folder of ["empty/inner", "cache", "build", "vendor"]) mkdirSync(join(top, folder), { recursive: true });
  for (const file of ["cache/a.tmp", "build/out", "vendor/kept"]) writeFileSync(join(top, file), "old");
  git(top, "add", "--force", "vendor/kept");
  git(top, "commit", "-qm", "Second");
  return top;
}

test.each([
  [
    "an edit that keeps a file's size and time",
    "sum.js",
    (path) => {
      const { atime, mtime } = statSync(path);
      writeFileSync(path, "a + b\n");
      utimesSync(path, atime, mtime);
    },
  ],
  ["a deletion", "sum.js", rmSync],
  ["a change of mode", "sum.js", (path) => chmodSync(path, 0o755)],
  ["a new link", "link", (path) => symlinkSync("empty", path)],
  ["a new file in an empty folder", "empty/inner/new", (path) => writeFileSync(path, "new")],
  ["a new file beside an ignored one", "cache/new", (path) => writeFileSync(path, "new")],
  ["an edit of a tracked file in an ignored folder", "vendor/kept", (path) => writeFileSync(path, "new")],
])("%s is caught in the very call that made it, however quick the calls are", async (_name, file, change) => {
  const top = awkwardCheckout();
  letFilesSettle();
  vi.spyOn(performance, "now").mockReturnValue(0);
  const files = trials(top).workspaces.open();
  const runner = files.wrap({ id: "agent", run: async (prompt) => void (prompt && change(join(top, file))) ?? "done" });
  expect([await runner.run("", {}), await runner.run("", {})]).toEqual(["done", "done"]);
  await expect(runner.run("change", {})).rejects.toMatchObject({
    code: CHECKOUT_CHANGED,
    message: expect.stringContaining(`ran: ${file}.`),
  });
  await files.dispose();
});

test("a stamp stays the same while only ignored files and those that are left out change", async () => {
  const top = awkwardCheckout();
  const take = stampIn(top);
  letFilesSettle();
  const before = await take();
  for (const file of ["cache/a.tmp", "build/new", "ours/new"]) writeFileSync(join(top, file), "newer");
  expect([await take(), typeof before]).toEqual([before, "string"]);
});

test("a folder with a very new file has no stamp, and neither has a large one", async () => {
  const large = folderWith(Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`${at}`, ""])));
  git(large, "init", "-q");
  const take = stampIn(checkout());
  const clock = vi.spyOn(Date, "now").mockReturnValue(statSync(large).ctimeMs);
  expect(await take()).toBeUndefined();
  clock.mockRestore();
  letFilesSettle();
  expect([typeof (await take()), await stampIn(large)()]).toEqual(["string", undefined]);
});

test.each([
  ["a loose branch", ["branch", "-D", "loose"], "refs/heads/loose"],
  ["a packed tag", ["tag", "-d", "packed"], "refs/tags/packed"],
  ["the older entry of the stash", ["stash", "drop", "stash@{1}"], "stash"],
])("%s that goes after the files have settled is seen to be gone", async (_, args, name) => {
  const top = checkout({ "sum.js": "a - b\n" });
  git(top, "tag", "packed");
  git(top, "pack-refs", "--all");
  git(top, "branch", "loose");
  for (const text of ["one", "two"]) {
    writeFileSync(join(top, "sum.js"), text);
    git(top, "stash");
  }
  letFilesSettle();
  const read = await refsReader(top);
  const before = await read();
  expect(await read()).toBe(before);
  git(top, ...args);
  const now = (await read()).map((ref) => ref.name);
  expect(before.map((ref) => ref.name).filter((one) => !now.includes(one))).toEqual([expect.stringContaining(name)]);
});
