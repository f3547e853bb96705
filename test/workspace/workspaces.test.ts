import { appendFileSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { CHECKOUT_CHANGED } from "../../src/data/errors.js";
import { whyBoundToError } from "../../src/replay/obstacles.js";
import { folderWith, git } from "../folders.js";
import { checkout, codingAgent, trials } from "./trials.js";

/** A baseline as release 0.1.0 stored it: one call at the checkout's commit, and no files. */
function oneCall(cwd, call = {}) {
  const options = { label: "work", cwd: "<workflow-folder>", ...call.options };
  const calls = [
    { index: 0, kind: "agent", label: "work", step: "work", prompt: "Work", outcome: "result", ...call, options },
  ];
  return { format: 1, script: "", git: { commit: git(cwd, "rev-parse", "HEAD").trim(), dirty: false }, calls };
}
const WROTE = { wrote: true, tools: [{ name: "Write", title: "Write" }] };
const working = (work) => codingAgent({ work });

test("the state that keys a format-1 baseline's stored answers is its commit and the digests of its changes", () => {
  const cwd = checkout();
  const [baseline, { workspaces }] = [oneCall(cwd), trials(cwd)];
  const files = workspaces.open({ baseline });
  files.reuse("abc");
  expect(files.state()).toBe(`${baseline.git.commit} ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad`);
  expect(workspaces.open({ baseline, call: { ...baseline.calls[0], tools: [] } }).state()).toBe("empty");
});

test("a real file outside the run's folder is not overwritten, and its path is mapped back", async () => {
  const [cwd, review] = [checkout(), join(folderWith({ "review.md": "real\n" }), "review.md")];
  const baseline = oneCall(cwd, { ...WROTE, prompt: `Add to ${review}.` });
  const agent = working(({ append, prompt }) => append(prompt.slice(7, -1), "trial\n") ?? prompt);
  const { answer, files } = await trials(cwd).isolate(baseline, "work", agent);
  expect([answer, readFileSync(review, "utf8")]).toEqual([`Add to ${review}.`, "real\n"]);

  const later = trials(cwd).workspaces.open({ baseline });
  later.reuse(await files.diff());
  const reader = working(({ read, prompt }) => read(prompt));
  expect(await later.wrap(reader).run(review, { label: "work" })).toBe("real\ntrial\n");
  await later.dispose();
});

test.each([
  [
    "worked in a folder that the baseline lacks",
    (path) => ({ options: { cwd: path } }),
    /outside the workflow's folder/,
  ],
  ["may write to a folder too large to copy", (path) => ({ prompt: `Write in ${path}` }), /too large to copy/],
])("a call that %s is known to fail", async (_name, call, reason) => {
  const cwd = checkout();
  const baseline = oneCall(cwd, { ...WROTE, ...call(folderWith({ big: Buffer.alloc(5 * 2 ** 20) })) });
  expect((await whyBoundToError({ baseline, call: baseline.calls[0] }, trials(cwd))).reason).toMatch(reason);
});

test("a runner that edits the checkout is stopped, and the uncommitted work is kept", async () => {
  const cwd = checkout();
  writeFileSync(join(cwd, "sum.js"), "a day's work");
  const [agent, { isolate }] = [working(({ write }) => write(join(cwd, "sum.js"), "gone")), trials(cwd)];
  const { error } = await isolate(oneCall(cwd), "work", agent);
  expect(error).toMatchObject({ code: CHECKOUT_CHANGED, message: expect.stringContaining("ran: sum.js.") });
  expect(readFileSync(join(/are in (.*)\. If/.exec(error.message)[1], "sum.js"), "utf8")).toBe("a day's work");
  expect([(await isolate(oneCall(cwd), "work", agent)).error.code, agent.calls.length]).toEqual([CHECKOUT_CHANGED, 1]);
});

test.each([
  ["branch", "-D", "idea"],
  ["branch", "-f", "idea", "main"],
  ["tag", "-d", "v1"],
  ["stash", "drop", "stash@{1}"],
  ["stash", "clear"],
])("git %s %s in the checkout stops the run, and the message's commands undo it", async (...command) => {
  const cwd = checkout();
  git(cwd, "branch", "idea", git(cwd, "commit-tree", "-p", "HEAD", "-m", "Idea", "HEAD^{tree}").trim());
  git(cwd, "tag", "-am", "One", "v1");
  for (const text of ["first try", "second try"]) {
    writeFileSync(join(cwd, "sum.js"), text);
    git(cwd, "stash", "-q");
  }
  const kept = () =>
    git(cwd, "show-ref", "--heads", "--tags") + git(cwd, "stash", "list", "--format=%H").split("\n").sort();
  const before = kept();
  const { error } = await trials(cwd).isolate(
    oneCall(cwd),
    "work",
    working(() => git(cwd, ...command)),
  );
  expect(error.code).toBe(CHECKOUT_CHANGED);
  for (const restore of /run: (.*?)\. /.exec(error.message)[1].split("; ")) git(cwd, ...restore.split(" ").slice(1));
  expect(kept()).toBe(before);
});

test("a new commit or branch during a call, and a branch deleted between calls, stop nothing", async () => {
  const cwd = checkout();
  const { isolate } = trials(cwd);
  const agent = working(() => [git(cwd, "commit", "--allow-empty", "-qm", "More"), git(cwd, "branch", "new")]);
  expect((await isolate(oneCall(cwd), "work", agent)).status).toBe("completed");
  git(cwd, "branch", "-D", "new");
  expect((await isolate(oneCall(cwd), "work", agent)).status).toBe("completed");
});

// A git before 2.45 has no reftable, and ignores the variable.
test("a copy has the user's head and tags when repositories are reftable by default", async () => {
  vi.stubEnv("GIT_DEFAULT_REF_FORMAT", "reftable");
  onTestFinished(() => vi.unstubAllEnvs());
  const cwd = checkout();
  git(cwd, "tag", "v1");
  const agent = working(({ git, read }) => `${git("describe", "--tags")} ${read("sum.js")}`);
  expect((await trials(cwd).isolate(oneCall(cwd), "work", agent)).answer).toBe("v1 a - b\n");
});

test("our own folders, a runner's log and the user's edits between calls are no agent's", async () => {
  const cwd = checkout();
  const { isolate } = trials(cwd, { own: ["answers"] });
  const paths = ["fixtures/a.json", ".agentprism-evals/report.json", "answers/1", "calls.log"];
  const agent = working(({ append }) => paths.map((path) => append(join(cwd, path), "x")));
  expect((await isolate(oneCall(cwd), "work", agent)).status).toBe("completed");
  appendFileSync(join(cwd, "sum.js"), "mine");
  expect((await isolate(oneCall(cwd), "work", agent)).status).toBe("completed");
});

test("the files of a repository that an agent starts in a subfolder are in the diff", async () => {
  const cwd = checkout();
  const agent = working(({ write, git }) => write("app/main.js", "new\n") ?? git("init", "-q", "app"));
  const { files } = await trials(cwd).isolate(oneCall(cwd, WROTE), "work", agent);
  expect(await files.diff()).toMatch(/^diff --git a\/app\/main\.js[\s\S]*\+new\n$/);
});

test("a runner that never asks for its folder gets no copy, and one that does finds it whole", async () => {
  const cwd = checkout();
  const { isolate } = trials(cwd);
  const { files } = await isolate(oneCall(cwd), "work", { run: async () => "ok" });
  expect(readdirSync(files.path)).toEqual([".git"]);
  const asked = await isolate(
    oneCall(cwd),
    "work",
    working(({ append }) => append("sum.js", "more\n")),
  );
  expect(await asked.files.diff()).toMatch(/ a - b\n\+more\n$/);
});

test("each way in which a clone can lack a commit has its own remedy, and a partial clone's own commit can be copied", async () => {
  const origin = checkout();
  const first = oneCall(origin, WROTE);
  writeFileSync(join(origin, "sum.js"), "second");
  git(origin, "commit", "-qam", "Second");
  git(origin, "config", "uploadpack.allowFilter", "true");
  const clone = (flag) => {
    const folder = folderWith();
    git(folder, "clone", "-q", flag, pathToFileURL(origin).href, ".");
    return trials(folder);
  };
  const partial = clone("--filter=blob:none");
  expect(await partial.workspaces.problem({ baseline: first })).toMatch(/partial clone.*git archive/);
  expect(
    (
      await partial.isolate(
        oneCall(origin, WROTE),
        "work",
        working(({ read }) => read("sum.js")),
      )
    ).answer,
  ).toBe("second");
  expect(await clone("--depth=1").workspaces.problem({ baseline: first })).toMatch(/shallow.*fetch-depth: 0/);
  expect(await trials(checkout({ other: "" })).workspaces.problem({ baseline: first })).toMatch(
    /squash.*git fetch origin \w{40}/,
  );
});

test("git's variables are hidden from an agent, and are back when its trial ends", async () => {
  const cwd = checkout();
  const baseline = oneCall(cwd, WROTE);
  vi.stubEnv("GIT_DIR", join(cwd, ".git"));
  onTestFinished(() => vi.unstubAllEnvs());
  const { answer, files } = await trials(cwd).isolate(
    baseline,
    "work",
    working(() => String(process.env.GIT_DIR)),
  );
  await files.dispose();
  expect([answer, process.env.GIT_DIR, existsSync(files.path)]).toEqual(["undefined", join(cwd, ".git"), false]);
});

test("a supplied folder that still holds a trial's changes is refused", async () => {
  const [cwd, supplied] = [checkout(), folderWith({ a: "a" })];
  const { isolate } = trials(cwd, { option: () => supplied });
  const agent = working(({ append }) => append("a", "b"));
  await (await isolate(oneCall(cwd), "work", agent)).files.dispose();
  expect((await isolate(oneCall(cwd), "work", agent)).error.message).toMatch(/still holds the changes/);
});

test.each([
  ["a file that git is told to skip", "--skip-worktree", "mine"],
  ["a file that git is told is unchanged", "--assume-unchanged", "mine"],
  ["a file that is too large to save", undefined, Buffer.alloc(17 * 2 ** 20)],
])("a runner that overwrites %s is stopped", async (_name, flag, mine) => {
  const cwd = checkout();
  if (flag) git(cwd, "update-index", flag, "sum.js");
  writeFileSync(join(cwd, "sum.js"), mine);
  const { isolate } = trials(cwd);
  expect(
    (
      await isolate(
        oneCall(cwd),
        "work",
        working(() => "read"),
      )
    ).status,
  ).toBe("completed");
  const agent = working(({ write }) => write(join(cwd, "sum.js"), flag ? "gone" : Buffer.alloc(mine.length, 1)));
  const { error } = await isolate(oneCall(cwd), "work", agent);
  expect(error).toMatchObject({ code: CHECKOUT_CHANGED, message: expect.stringContaining("ran: sum.js.") });
});

test("a committed link to an absolute path leads to the copy or to a stand-in, and to no real file", async () => {
  const [cwd, notes] = [checkout(), folderWith({ "a.txt": "real" })];
  symlinkSync(notes, join(cwd, "notes"));
  symlinkSync(join(cwd, "sum.js"), join(cwd, "alias.js"));
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "Links");
  const agent = working(({ read, write, git: ownGit }) => {
    const before = [ownGit("status", "--porcelain"), read("notes/a.txt")];
    for (const file of ["notes/a.txt", "alias.js"]) write(file, "trial");
    return [...before, read("sum.js")].join();
  });
  const { calls } = await trials(cwd).isolate(oneCall(cwd, WROTE), "work", agent);
  expect(calls[0].result).toBe(",real,trial");
  expect([join(notes, "a.txt"), join(cwd, "sum.js")].map((file) => readFileSync(file, "utf8"))).toEqual([
    "real",
    "a - b\n",
  ]);
});
