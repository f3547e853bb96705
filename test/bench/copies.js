// What a trial's copy of a 20,000-file repository costs, beside `git worktree add`.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "./projects.js";

const { openWorkspaces } = await load("workspace/workspaces.js");
const ROUNDS = 7;
const top = mkdtempSync(join(tmpdir(), "copies-"));
const repository = join(top, "repository");
const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.test", "-c", "gc.auto=0"];
const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: repository, encoding: "utf8" }).trim();
for (let n = 0; n < 20_000; n++) {
  mkdirSync(join(repository, `${n % 200}`), { recursive: true });
  writeFileSync(join(repository, `${n % 200}/${n}.js`), `export const value = ${n};\n`.repeat(40));
}
for (const args of [
  ["init", "-q"],
  ["add", "-A"],
  ["commit", "-qm", "First"],
  ["gc", "-q"],
])
  git(...args);

const workspaces = openWorkspaces({ repository });
async function trial(tools, run) {
  const call = { kind: "agent", prompt: "Work", options: { label: "work" }, tools };
  const files = workspaces.open({ baseline: { git: { commit: git("rev-parse", "HEAD") }, calls: [call] }, call });
  await files.wrap({ run }).run(call.prompt, call.options);
  await files.diff();
  return () => files.dispose();
}
const WAYS = {
  async "git worktree add"() {
    git("worktree", "add", "-q", "--detach", join(top, "tree"));
    return () => git("worktree", "remove", "--force", join(top, "tree"));
  },
  "a trial that edits a file, with its diff": () =>
    trial([{ name: "Edit" }], async (_prompt, { cwd }) => appendFileSync(join(cwd, "0/0.js"), "//") ?? "done"),
  "a trial whose runner never asks for its folder": () => trial(undefined, async () => "done"),
};

const times = Object.fromEntries(Object.keys(WAYS).map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, way] of Object.entries(WAYS)) {
    const started = performance.now();
    const remove = await way();
    times[name].push(performance.now() - started);
    await remove();
  }
}
await workspaces.close();
rmSync(top, { recursive: true, force: true });
for (const [name, own] of Object.entries(times))
  console.log(`${name}: ${Math.round(own.sort((a, b) => a - b)[ROUNDS >> 1])} ms (median of ${ROUNDS})`);
