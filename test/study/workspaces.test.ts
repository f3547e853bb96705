import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test, vi } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { sha256 } from "../../src/data/json.js";
import { folderWith, git } from "../folders.js";
import { HEAD, sandbox } from "../vitest/triage-project.js";
import { verdicts } from "./project.js";

const SCRIPT = `export const meta = { name: "fix", description: "Fix and review", model: "sim/big" };
await agent("Fix " + cwd + "/sum.js", { label: "fix" });
return agent("Review it", { label: "review" });`;

/** A simulated coding agent that notes what it finds, and then edits, deletes, commits and clears the stash. */
const AGENT = `import { execSync } from "node:child_process";
import * as fs from "node:fs";
const notes = process.cwd() + "/calls.log";
const runner = { id: "agent", async run(prompt, { cwd, label, model }) {
  const sh = (command) => execSync(command, { cwd, encoding: "utf8" }).trim();
  const found = { cwd, prompt, label, sum: sh("cat sum.js"), old: fs.existsSync(cwd + "/old.js"), branches: sh("git for-each-ref --format='%(refname:short)' refs/heads"), remotes: sh("git remote") };
  fs.appendFileSync(notes, JSON.stringify(found) + "\\n");
  if (process.env.HANG) await new Promise(() => {});
  if (label === "review") return "ok";
  fs.writeFileSync(cwd + "/sum.js", model === "sim/sloppy" ? "a * b" : "a + b");
  sh("rm old.js && git branch -D feature && git stash clear && git -c user.name=A -c user.email=a@example.test commit -qam done");
  return "Edited " + cwd + "/sum.js";
} };
const check = ({ path }) => fs.readFileSync(path + "/sum.js", "utf8") === "a + b";`;

async function repository(options) {
  const project = sandbox.project({ "sum.js": "a - b", "old.js": "old" });
  const { root } = project;
  git(root, "init", "-q", "-b", "main");
  git(root, "add", "-A");
  git(root, "commit", "-qm", "First");
  git(root, "branch", "feature");
  git(root, "remote", "add", "origin", folderWith());
  const run = async (_prompt, { label, onHistory }) => {
    onHistory([{ role: "tool", kind: "toolCall", text: "sum.js", toolName: "Bash" }]);
    if (label === "review") return "ok";
    writeFileSync(join(root, "sum.js"), "a + b");
    return `Edited ${root}/sum.js`;
  };
  const baseline = await recordBaseline(SCRIPT, { runner: { run }, cwd: root });
  git(root, "stash", "-q");
  project.write({ "sum.js": "staged" });
  git(root, "add", "sum.js");
  project.write({ "sum.js": "unstaged", "untracked.txt": "mine" });
  const save = (changes = {}) => saveBaseline(project.path("fixtures/fix/run.json"), { ...baseline, ...changes });
  const set = (more) =>
    project.write({
      "evals/fix.eval.ts": `${HEAD}${AGENT}\nawait describeSubstitution("fix", { baselines: "fixtures/fix", runner, trials: 4, ${more} });`,
    });
  await save();
  set(options);
  const files = () =>
    globSync("**", {
      cwd: root,
      dot: true,
      ignore: ["fixtures", "evals", ".agentprism-evals", "calls.log", "node_modules"],
    });
  const fingerprint = () =>
    files()
      .sort()
      .map((file) => `${file} ${sha256(readFileSync(join(root, file), "latin1"))}`);
  return { ...project, baseline, save, set, fingerprint };
}

test("an agent that edits, deletes and commits touches neither the checkout nor the next trial", async () => {
  const project = await repository('candidates: ["sim/small", "sim/sloppy"], check');
  const [before, TMPDIR] = [project.fingerprint(), folderWith()];
  // As in a git hook, which points every git command at the checkout.
  const { suite, calls } = await project.vitest(undefined, { TMPDIR, GIT_DIR: project.path(".git") });

  expect(project.fingerprint()).toEqual(before);
  expect(verdicts(suite)).toMatchObject({
    "fix sim/small": "comparable",
    "fix sim/sloppy": "not-comparable",
    "review sim/small": "inconclusive",
  });
  expect(suite.steps[1].untestable[0].reason).toMatch(/follows fix.*workspace/);
  expect(suite.steps[0].candidates[0].results[0].diff).toMatch(/deleted file[\s\S]*\+a \+ b/);
  expect(new Set(calls.map(({ cwd }) => cwd)).size).toBe(12);
  for (const call of calls)
    expect(call).toMatchObject({
      prompt: `Fix ${call.cwd}/sum.js`,
      sum: "a - b",
      old: true,
      branches: "feature\nmain",
      remotes: "",
    });
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("agentprism-evals"))).toEqual([]);
});

test("a writing step is not comparable on its summary, and its stored diffs are scored once there is a check", async () => {
  const project = await repository('candidates: ["sim/small"], steps: ["fix"]');
  const { suite } = await project.vitest();
  expect(suite.steps[0].candidates[0]).toMatchObject({
    verdict: "inconclusive",
    explanation: [expect.stringContaining("set check")],
  });
  project.set('candidates: ["sim/small"], steps: ["fix"], check');
  expect(await project.vitest()).toMatchObject({ code: 0, calls: [] });
});

test("in a plan, the step after a writer sees the writer's edits, made live", async () => {
  const { code, calls } = await (await repository('plan: { review: "sim/small" }, check')).vitest();
  expect([code, calls.filter(({ label }) => label === "review").map(({ sum }) => sum)]).toEqual([
    0,
    Array(4).fill("a + b"),
  ]);
});

test("a set-up hook can provide the state that a later step needs", async () => {
  const workspace = '{ providesState: true, setup: (folder) => fs.writeFileSync(folder + "/sum.js", "a + b") }';
  const { code, calls } = await (
    await repository(`candidates: ["sim/small"], steps: ["review"], workspace: ${workspace}`)
  ).vitest();
  expect([code, calls[0].sum]).toEqual([0, "a + b"]);
});

test.each([
  ["a missing commit", (git) => ({ ...git, commit: "1".repeat(40) }), "", /fetch-depth: 0/],
  ["uncommitted changes", (git) => ({ ...git, dirty: true }), "", /uncommitted changes/],
  ["the checkout as workspace", (git) => git, "workspace: () => process.cwd()", /inside your checkout/],
])("%s is said before any call", async (_name, change, options, message) => {
  const project = await repository(`candidates: ["sim/small"], check, ${options}`);
  await project.save({ git: change(project.baseline.git) });
  const { code, calls, report } = await project.vitest();
  expect([code, calls, report.problems.join()]).toEqual([1, [], expect.stringMatching(message)]);
});

test.each(["SIGINT", "SIGKILL"])("copies are removed after %s", async (signal) => {
  const project = await repository('candidates: ["sim/small"], check');
  const running = project.startVitest(undefined, { HANG: "1" });
  const { cwd } = await vi.waitUntil(() => project.calls()[0], { timeout: 60_000 });
  expect(existsSync(cwd)).toBe(true);
  running.signal(signal);
  await vi.waitUntil(() => !existsSync(cwd), { timeout: 60_000 });
});

test("a path into the checkout leads to the copy, wherever in a request it came from", async () => {
  const project = await repository('candidates: ["sim/small"], steps: ["fix"], check, confirm: false');
  await project.save({ calls: [{ ...project.baseline.calls[0], prompt: `Fix ${project.root}/sum.js` }] });
  const [call] = (await project.vitest()).calls;
  expect(call.prompt).toBe(`Fix ${call.cwd}/sum.js`);
});

test("a run in a subfolder keeps no path of its repository", async () => {
  const project = await repository("");
  const script = SCRIPT.replace("Review it", `Review ${project.root}/sum.js`);
  const baseline = await recordBaseline(script, { runner: { run: async () => "ok" }, cwd: project.path("evals") });
  expect(JSON.stringify(baseline)).not.toContain(project.root);
  expect(baseline.calls[1].prompt).toBe("Review <workflow-folder>/../sum.js");
});

test.each(['candidates: ["sim/small"], steps: ["fix"]', 'plan: { fix: "sim/small" }'])(
  "a read-only step that writes fails, with %s",
  async (options) => {
    const project = await repository(`${options}, check`);
    const script = SCRIPT.replace('label: "fix"', 'label: "fix", mode: "plan"');
    const [fix, review] = project.baseline.calls;
    await project.save({
      script,
      calls: [{ ...fix, wrote: undefined, options: { ...fix.options, mode: "plan" } }, review],
    });
    const { code, output } = await project.vitest();
    expect([code, output]).toEqual([1, expect.stringContaining("changed files in a read-only step")]);
  },
);

test.each([
  ["a key that it adds", "AKIAIOSFODNN7EXAMPLE", ["not-comparable", "inconclusive"]],
  ["a name that starts like a key", "npm_config_ignore_scripts_too", ["comparable", "comparable"]],
])("the check of a stored change is never fooled by %s", async (_name, added, expected) => {
  const project = await repository("");
  project.set(`candidates: ["sim/small"], steps: ["fix"], confirm: false, control: false,
    runner: { async run(_prompt, { cwd }) { fs.writeFileSync(cwd + "/sum.js", "${added}"); return "Edited " + cwd + "/sum.js"; } },
    check: ({ path, diff }) => !diff.includes("AKIA") && /^npm_|redacted/.test(fs.readFileSync(path + "/sum.js", "utf8"))`);
  const runs = [await project.vitest(), await project.vitest()].map(({ suite }) => suite.steps[0].candidates[0]);
  expect(runs.map(({ verdict }) => verdict)).toEqual(expected);
  if (expected[1] === "inconclusive")
    expect(runs[1].explanation[0]).toMatch(/unscored: .*secret.*=record to buy it afresh$/);
});
