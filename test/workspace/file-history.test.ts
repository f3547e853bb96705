import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { loadBaseline, saveBaseline } from "../../src/core.js";
import { whyBoundToError } from "../../src/replay/obstacles.js";
import { folderWith, git } from "../folders.js";
import { checkout, codingAgent, inTurn, record, trials } from "./trials.js";

const FIX = {
  look: ({ read }) => read("sum.js") + read("notes.txt"),
  fix: ({ write, model }) => write("sum.js", model === "sim/big" ? "a + b\n" : "b + a\n"),
  review: ({ read }) => read("sum.js"),
};

async function fixed() {
  const cwd = checkout();
  writeFileSync(join(cwd, "notes.txt"), "uncommitted");
  const baseline = await record(inTurn("look", "fix", "review"), FIX, { cwd });
  git(cwd, "stash", "-qu");
  return { cwd, baseline, ...trials(cwd) };
}

test("a case starts from the files that its call saw, uncommitted ones included", async () => {
  const { baseline, isolate, workspaces } = await fixed();
  const [look, review] = await Promise.all(["look", "review"].map((one) => isolate(baseline, one, codingAgent(FIX))));
  expect([baseline.format, look.answer, review.answer]).toEqual([3, "a - b\nuncommitted", "a + b\n"]);
  expect(await review.files.diff()).toBe("");
  expect(await whyBoundToError({ baseline, call: baseline.calls[2] }, { workspaces })).toBeUndefined();
});

test("an unchanged writing step is served, and the step after it has the same files as in isolation", async () => {
  const { baseline, rerun, workspaces } = await fixed();
  const agent = codingAgent(FIX);
  const { result, files } = await rerun(baseline, "review", agent);
  expect([result, agent.calls, await files.diff()]).toEqual([baseline.result, ["review sim/small"], ""]);
  expect(files.state()).toBe(workspaces.open({ baseline, call: baseline.calls[2] }).state());
});

test("no recorded answer is served on files that a candidate changed, or whose writer a script dropped", async () => {
  const { baseline, rerun } = await fixed();
  expect((await rerun(baseline, "fix", codingAgent(FIX))).result[2]).toBe("b + a\n");
  const script = baseline.script.replace('"fix",', "");
  expect((await rerun(baseline, "look", codingAgent(FIX), { script })).result[1]).toBe("a - b\n");
});

test("saved baselines and reports do not make the next recording dirty", async () => {
  const cwd = checkout({ "sum.js": "a", ".agentprism-evals/keep": "" });
  await saveBaseline(join(cwd, "fixtures/w/1.json"), await record(inTurn("review"), FIX, { cwd }));
  writeFileSync(join(cwd, ".agentprism-evals/report.json"), "{}");
  const { git: state, files } = await record(inTurn("review"), FIX, { cwd });
  expect([state.dirty, files.start]).toEqual([false, undefined]);
});

test("calls that write in one checkout at the same time are untestable, and the call after them is not", async () => {
  const cwd = checkout();
  const slowly =
    (name) =>
    async ({ write }) =>
      write(name, "x") ?? sleep(30);
  const steps = { a: slowly("a.txt"), b: slowly("b.txt"), both: ({ read }) => read("a.txt") + read("b.txt") };
  const body = `await parallel(["a", "b"].map((label) => () => agent(label, { label }))); ${inTurn("both")}`;
  const baseline = await record(body, steps, { cwd });
  const { workspaces, isolate } = trials(cwd);
  const obstacles = await Promise.all(
    baseline.calls.map((call) => whyBoundToError({ baseline, call }, { workspaces })),
  );
  const overlap = { reason: expect.stringContaining("overlapped in time"), when: "always" };
  expect([obstacles, (await isolate(baseline, "both", codingAgent(steps))).answer]).toEqual([
    [overlap, overlap, undefined],
    "xx",
  ]);
});

test("what the user edits beside a call that only reads is no write of that call", async () => {
  const cwd = checkout();
  const steps = { ...FIX, look: ({ read }) => writeFileSync(join(cwd, "sum.js"), "mine") ?? read("notes.txt") };
  const baseline = await record(inTurn("look", "review"), steps, { cwd });
  const { result } = await trials(cwd).rerun(baseline, "review", codingAgent(FIX));
  expect([baseline.calls[0].wrote, result[1]]).toEqual([undefined, "mine"]);
});

test("a train of commits in a worktree, with reviews written side by side elsewhere, is testable throughout", async () => {
  const [cwd, design, work] = [checkout(), folderWith({ "focus.md": "Add" }), join(folderWith(), "tree")];
  git(cwd, "worktree", "add", "-qb", "feature", work);
  const folderIn = (prompt) => prompt.split("\n")[0];
  const lens =
    (name) =>
    async ({ git, write, prompt }) => {
      write(`${folderIn(prompt)}/${name}.md`, `${name} agrees`);
      await sleep(20);
      return git("log", "-1", "--format=%H") + git("status", "--short", "--branch");
    };
  const steps = {
    build: ({ write, git, read, prompt, model }) => {
      write("sum.js", read(`${folderIn(prompt)}/focus.md`) + model);
      git("commit", "-qam", "Build");
      return git("rev-parse", "HEAD");
    },
    left: lens("left"),
    right: lens("right"),
    judge: ({ read, prompt }) => ["left", "right"].map((name) => read(`${folderIn(prompt)}/${name}.md`)).join(),
  };
  const body = `const ask = (label) => agent(args.design + "\\n" + label, { label, cwd: args.work });
    return [await ask("build"), await parallel([() => ask("left"), () => ask("right")]), await ask("judge")];`;
  const baseline = await record(body, steps, { cwd, args: { design, work } });
  git(cwd, "worktree", "remove", work);
  git(cwd, "branch", "-qD", "feature");
  git(cwd, "reflog", "expire", "--expire=now", "--all");
  git(cwd, "gc", "-q", "--prune=now");
  writeFileSync(join(design, "left.md"), "the real review");

  const { isolate, rerun } = trials(cwd);
  const [left, judge] = await Promise.all(["left", "judge"].map((one) => isolate(baseline, one, codingAgent(steps))));
  expect(baseline.calls.map(({ wrote, overlaps }) => [wrote, overlaps])).toEqual([
    ...Array(3).fill([true, undefined]),
    [undefined, undefined],
  ]);
  expect([left.answer, judge.answer]).toEqual([`${baseline.result[0]}## feature`, "left agrees,right agrees"]);
  expect(await left.files.diff()).toMatch(/left\.md[\s\S]*\+left agrees/);
  expect(await left.files.inspect((path) => readFileSync(join(path, "sum.js"), "utf8"))).toBe("Addsim/big");
  const agent = codingAgent(steps);
  expect((await rerun(baseline, "left", agent)).result).toEqual(baseline.result);
  expect([agent.calls, readFileSync(join(design, "left.md"), "utf8")]).toEqual([
    ["left sim/small", "judge sim/big"],
    "the real review",
  ]);
});

test("a stored answer's commits are made again, under the same ids", async () => {
  const cwd = checkout();
  const steps = {
    fix: ({ write, git, model }) => write("sum.js", model) ?? git("commit", "-qam", "Fix") + git("rev-parse", "HEAD"),
    review: ({ git }) => git("rev-parse", "HEAD"),
  };
  const baseline = await record(inTurn("fix", "review"), steps, { cwd });
  const { workspaces } = trials(cwd);
  const [bought, reused] = [workspaces.open({ baseline }), workspaces.open({ baseline })];
  const id = await bought.wrap(codingAgent(steps)).run("fix", { label: "fix", model: "x", onDiff: reused.reuse });
  expect(await reused.wrap(codingAgent(steps)).run("review", { label: "review" })).toBe(id);
  await Promise.all([bought.dispose(), reused.dispose()]);
});

test("an ignored file that one call makes is there for the next, unless it is too large", async () => {
  const cwd = checkout({ ".gitignore": "out/\n*.bin\n", "out/earlier.png": "not this run's" });
  const steps = {
    draw: ({ write }) => write("out/new.png", Buffer.from([0, 1, 65])) ?? write("huge.bin", Buffer.alloc(5 * 2 ** 20)),
    view: ({ read }) => read("out/new.png") + read("out/earlier.png"),
    weigh: ({ read }) => String(read("huge.bin").length),
  };
  const baseline = await record(inTurn("draw", "view", "weigh"), steps, { cwd });
  expect((await trials(cwd).isolate(baseline, "view", codingAgent(steps))).answer).toBe("\0\x01Anone");
  expect(baseline.calls.map(({ untestable }) => untestable)).toEqual([
    undefined,
    undefined,
    expect.stringMatching(/huge\.bin.*4 MiB/),
  ]);
});

test("a run outside git keeps its folder's files", async () => {
  const baseline = await record(inTurn("fix", "look"), FIX, { cwd: folderWith({ "sum.js": "a", "notes.txt": "n" }) });
  expect((await trials(folderWith()).isolate(baseline, "look", codingAgent(FIX))).answer).toBe("a + b\nn");
});

test("no secret in a file or a commit reaches the baseline, and a change beside one still applies", async () => {
  const [held, added] = [`sk-${"a1".repeat(16)}`, `sk-${"b2".repeat(16)}`];
  const cwd = checkout({ "sum.js": `${held}\n` });
  writeFileSync(join(cwd, ".env"), "PIN=made-up-pin");
  const steps = {
    ...FIX,
    fix: ({ append, git }) => append("sum.js", `${added}\n`) ?? git("commit", "-qam", `Use ${added}`),
  };
  const baseline = await record(inTurn("fix", "review"), steps, { cwd });
  expect(JSON.stringify(baseline)).not.toMatch(/sk-|made-up-pin/);
  expect((await trials(cwd).isolate(baseline, "review", codingAgent(steps))).answer).toMatch(
    new RegExp(`^${held}\n\\[redacted`),
  );
});

test("edits in a submodule are recorded, made again, and seen in a trial's diff", async () => {
  const cwd = checkout();
  git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", checkout({ "lib.js": "one\n" }), "lib");
  git(cwd, "commit", "-qm", "Add lib");
  const steps = {
    first: ({ append }) => append("lib/lib.js", "two\n"),
    second: ({ append }) => append("lib/lib.js", "three\n"),
  };
  const baseline = await record(inTurn("first", "second"), steps, { cwd });
  const { files } = await trials(cwd).isolate(baseline, "second", codingAgent(steps));
  expect([baseline.files.start, await files.diff()]).toEqual([
    undefined,
    expect.stringMatching(/lib\/lib\.js[\s\S]* one\n two\n\+three/),
  ]);
});

test("an ignored file that was there before the run is not stored for being changed, unless a call names it", async () => {
  const cwd = checkout({ ".gitignore": "*.db\n*.png\n", "customers.db": "private", "banner.png": "old" });
  const draw = ({ write, cwd }) =>
    writeFileSync(join(cwd, "customers.db"), "private, changed") ?? write("banner.png", "newer");
  const { files } = await record(inTurn("draw"), { draw }, { cwd });
  expect(files.changes).toEqual([{ by: 0, change: expect.stringMatching(/^(?!.*private).*banner\.png.*newer/s) }]);
});

test("a call in a worktree inside the checkout has that worktree's files and commits", async () => {
  const cwd = checkout();
  git(cwd, "worktree", "add", "-qb", "side", "trees/side");
  const steps = {
    ...FIX,
    fix: (tools) => FIX.fix(tools) ?? tools.git("commit", "-qam", "Fix"),
    log: ({ git }) => git("log", "--format=%H %s"),
  };
  const body =
    'await agent("a", { label: "fix", cwd: "trees/side" }); return agent("b", { label: "log", cwd: "trees/side" })';
  const baseline = await record(body, steps, { cwd });
  const { answer, files } = await trials(cwd).isolate(baseline, "log", codingAgent(steps));
  expect([baseline.files.start, answer, await files.diff()]).toEqual([undefined, baseline.result, ""]);
});

test("a format-2 baseline opens whole, and its files and commits are made again", async () => {
  const file = fileURLToPath(new URL("../frozen/files/fix.json", import.meta.url));
  const baseline = await loadBaseline(file);
  expect(baseline).toEqual(JSON.parse(readFileSync(file, "utf8")));
  for (const name of ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]) vi.stubEnv(name, "1700000000 +0000");
  const cwd = checkout({ "sum.js": "a - b\n", ".gitignore": "out/\n" });
  vi.unstubAllEnvs();
  const review = ({ read, git }) =>
    ["sum.js", "notes.txt", "out/log.txt"].map(read).join("") + git("rev-parse", "HEAD");
  expect((await trials(cwd).isolate(baseline, "review", codingAgent({ review }))).answer).toBe(
    baseline.calls[1].result,
  );
});

test("a run in a subfolder keeps deletions, links, modes, line ends, other encodings and a file that became a folder", async () => {
  const names = ["gone", "link", "run.sh", "dos.txt", "old.txt", "grows", "é #1.txt"];
  const root = checkout({
    ".gitattributes": "*.bat text eol=crlf\n",
    "go.bat": "one\r\n",
    ...Object.fromEntries(names.map((name) => [`app/${name}`, "one\r\n"])),
  });
  const steps = {
    change({ write, append, cwd }) {
      for (const name of ["gone", "link", "grows"]) rmSync(join(cwd, name));
      symlinkSync("dos.txt", join(cwd, "link"));
      chmodSync(join(cwd, "run.sh"), 0o755);
      write("grows/inside", "");
      write("old.txt", Buffer.from("caf\xe9\n", "latin1"));
      for (const name of ["dos.txt", "../go.bat", "é #1.txt"]) append(name, "#two\r\n");
    },
    look({ read, cwd }) {
      const files = ["../go.bat", ...readdirSync(cwd, { recursive: true }).sort()].filter((name) => name !== "grows");
      const facts = (path) => [
        lstatSync(path).isSymbolicLink(),
        lstatSync(path).mode & 0o100,
        readFileSync(path, "hex"),
      ];
      return read("gone") + files.map((name) => [name, facts(join(cwd, name))]).join(" ");
    },
  };
  const baseline = await record(inTurn("change", "look"), steps, { cwd: join(root, "app") });
  expect((await trials(root).isolate(baseline, "look", codingAgent(steps))).answer).toBe(baseline.result[1]);
});
