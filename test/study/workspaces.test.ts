import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test, vi } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { sha256 } from "../../src/data/json.js";
import { folderWith, git } from "../folders.js";
import { checkout } from "../workspace/trials.js";
import { META, projectWith } from "./project.js";

const SCRIPT = `${META} await agent("Fix " + cwd + "/sum.js", { label: "fix" });
return agent("Review it", { label: "review" });`;
const FIX = { candidates: ["sim/small"], steps: ["fix"], confirm: false };
const REVIEW = { ...FIX, steps: ["review"] };

const sumIn = (folder) => readFileSync(join(folder, "sum.js"), "utf8");
const check = ({ path }) => sumIn(path) === "a + b";

/** A simulated coding agent that notes what it finds. To fix, it edits `sum.js`, and then runs `command`. */
function agent(command = "true") {
  const calls = [];
  async function run(prompt, { cwd, label, model }) {
    const sh = (line) => execSync(line, { cwd, encoding: "utf8" }).trim();
    const refs = sh("git for-each-ref --format='%(refname:short)' refs/heads && git remote");
    calls.push({ cwd, prompt, label, model, refs, sum: sumIn(cwd), old: existsSync(join(cwd, "old.js")) });
    if (label === "review") return "ok";
    writeFileSync(join(cwd, "sum.js"), model === "sim/sloppy" ? "a * b" : "a + b");
    sh(command);
    return "Edited";
  }
  return { id: "agent", run, calls };
}

/** A repository with one recorded run, made with the `uncommitted` files. Since then the user has gone on working. */
async function repository(uncommitted = {}) {
  const project = await projectWith({ baselines: 0, root: checkout({ "sum.js": "a - b", "old.js": "old" }) });
  const { root } = project;
  const run = async (_prompt, { label, onHistory }) => {
    onHistory([{ role: "tool", kind: "toolCall", text: "sum.js", toolName: "Bash" }]);
    if (label === "review") return "ok";
    writeFileSync(join(root, "sum.js"), "a + b");
    return "Edited";
  };
  project.write(uncommitted);
  const baseline = await recordBaseline(SCRIPT, { runner: { run }, cwd: root });
  project.write({ "sum.js": "unstaged" });
  const save = (changes = {}) => saveBaseline("fixtures/triage/run.json", { ...baseline, ...changes });
  await save();
  return { ...project, baseline, save, run: (options) => project.run({ runner: agent(), trials: 1, ...options }) };
}

function fingerprint(root) {
  const files = globSync("**", { cwd: root, dot: true, ignore: ["fixtures"] });
  return files.sort().map((file) => `${file} ${sha256(readFileSync(join(root, file), "latin1"))}`);
}

test("an agent that edits, deletes and commits touches neither the checkout nor the next trial", async () => {
  const { root, write, run } = await repository();
  git(root, "branch", "feature");
  git(root, "remote", "add", "origin", folderWith());
  git(root, "stash", "-q");
  write({ "sum.js": "staged" });
  git(root, "add", "sum.js");
  write({ "sum.js": "unstaged", "untracked.txt": "mine" });
  const before = fingerprint(root);
  // As in a git hook, which points every git command at the checkout.
  vi.stubEnv("GIT_DIR", join(root, ".git"));
  const runner = agent(
    "rm old.js && git branch -D feature && git stash clear && git -c user.name=A -c user.email=a@example.test commit -qam done",
  );
  const { suite, finding, calls } = await run({
    ...FIX,
    candidates: ["sim/small", "sim/sloppy"],
    runner,
    check,
    trials: 2,
    margin: 0.9,
  });

  expect(fingerprint(root)).toEqual(before);
  expect(suite.steps[0].candidates.map(({ trials }) => [trials.pass, trials.fail])).toEqual([
    [2, 0],
    [0, 2],
  ]);
  expect(finding.verdict).toBe("promising");
  expect(finding.results[0].diff).toMatch(/deleted file[\s\S]*\+a \+ b/);
  expect(new Set(calls.map(({ cwd }) => cwd)).size).toBe(6);
  for (const call of calls) {
    expect(call).toMatchObject({ prompt: `Fix ${call.cwd}/sum.js`, sum: "a - b", old: true, refs: "feature\nmain" });
    expect(existsSync(call.cwd)).toBe(false);
  }
});

test("a writing step is not comparable on its summary, and its stored diffs are scored once there is a check", async () => {
  const { run } = await repository();
  expect((await run(FIX)).finding).toMatchObject({
    verdict: "inconclusive",
    cause: { kind: "unscored" },
    results: [{ cause: "unchecked-files" }],
    explanation: [expect.stringContaining("set check"), expect.stringContaining("agentprism-evals review")],
  });
  expect(await run({ ...FIX, check })).toMatchObject({ finding: { trials: { pass: 1 } }, calls: [] });
});

test.each([
  ["wrecks a generated file", "echo broken > dist/made.js", "fail"],
  ["makes the file that is wanted", "echo good > dist/wanted.js", "pass"],
  ["makes it beside more than is stored", "echo good > dist/wanted.js; yes | head -c 400000 > dist/cache", "fail"],
  ["deletes what it was given", "echo good > dist/wanted.js; rm -r node_modules", "pass"],
])("an agent that %s, which git ignores, is checked the same on every run", async (_name, command, outcome) => {
  const { run } = await repository({ ".gitignore": "dist\nnode_modules\n.env\n" });
  const prepare = "mkdir dist node_modules; echo good | tee dist/made.js node_modules/a.js";
  const setup = (cwd) => execSync(`${prepare}${command.includes("broken") ? " dist/wanted.js" : ""}`, { cwd });
  const options = {
    ...FIX,
    control: false,
    workspace: { setup },
    check: ({ path }) =>
      String(execSync("cat dist/made.js dist/wanted.js node_modules/a.js", { cwd: path, stdio: "pipe" })) ===
      "good\n".repeat(3),
  };
  const first = await run({ ...options, runner: agent(`${command}; echo not-for-git > .env`) });
  const second = await run(options);
  expect([first, second].map(({ finding }) => finding.results[0].outcome)).toEqual([outcome, outcome]);
  expect(second.calls).toEqual([]);
  expect(
    globSync("fixtures/answers/*")
      .map((file) => readFileSync(file, "utf8"))
      .join(),
  ).not.toContain("not-for-git");
});

test("the step after a writer sees the recorded edits, alone and in a plan", async () => {
  const { run } = await repository();
  for (const options of [REVIEW, { plan: { review: "sim/small" }, check }]) {
    const { problems, calls } = await run({ ...options, mode: "off", trials: 2, margin: 0.9 });
    expect([problems, calls.map(({ label, sum }) => `${label} ${sum}`)]).toEqual([[], Array(2).fill("review a + b")]);
  }
});

test("without recorded files, the step after a writer needs a set-up hook, or a plan that makes the edits live", async () => {
  const { run, save } = await repository();
  await save({ files: undefined });
  const alone = await run(REVIEW);
  expect([alone.calls, alone.suite.steps[0].untestable[0].reason]).toEqual([
    [],
    expect.stringMatching(/follows fix.*workspace/),
  ]);
  const workspace = { providesState: true, setup: (folder) => writeFileSync(join(folder, "sum.js"), "a + b") };
  expect((await run({ ...REVIEW, workspace })).calls).toMatchObject([{ sum: "a + b" }]);
  expect((await run({ plan: { review: "sim/small" }, check })).calls).toMatchObject([
    { label: "fix", model: "sim/big" },
    { label: "review", sum: "a + b" },
  ]);
});

test("a run that was recorded on uncommitted changes starts from them", async () => {
  const { calls, finding } = await (await repository({ "sum.js": "a / b" })).run({ ...FIX, check });
  expect([calls.map(({ sum }) => sum), finding.trials.pass]).toEqual([["a / b"], 1]);
});

test.each([
  ["a missing commit", ({ git }) => ({ git: { ...git, commit: "1".repeat(40) } }), {}, /squash merge.*git fetch/],
  [
    "a change that was not recorded",
    ({ git }) => ({ git: { ...git, dirty: true }, files: undefined }),
    {},
    /uncommitted changes/,
  ],
  ["the checkout as workspace", () => ({}), { workspace: () => process.cwd() }, /inside your checkout/],
])("%s is said before any call", async (_name, change, options, message) => {
  const [{ save, baseline, run }, runner] = [await repository(), agent()];
  await save(change(baseline));
  const said = await run({ ...FIX, check, runner, ...options }).then(({ problems }) => problems.join(), String);
  expect([runner.calls, said]).toEqual([[], expect.stringMatching(message)]);
});

test("a path into the checkout leads to the copy, wherever in a request it came from", async () => {
  const { root, baseline, save, run } = await repository();
  await save({ calls: [{ ...baseline.calls[0], prompt: `Fix ${root}/sum.js` }] });
  const [call] = (await run({ ...FIX, check })).calls;
  expect(call.prompt).toBe(`Fix ${call.cwd}/sum.js`);
});

test("a run in a subfolder keeps no path of its repository", async () => {
  const root = checkout({ "sum.js": "a - b", "evals/a.js": "" });
  const script = SCRIPT.replace("Review it", `Review ${root}/sum.js`);
  const baseline = await recordBaseline(script, { runner: { run: async () => "ok" }, cwd: join(root, "evals") });
  expect(JSON.stringify(baseline)).not.toContain(root);
  expect(baseline.calls[1].prompt).toBe("Review <workflow-folder>/../sum.js");
});

test("a read-only step that writes fails, alone and in a plan", async () => {
  const { root, run } = await projectWith({ baselines: 0, root: checkout() });
  const script = SCRIPT.replace('label: "fix"', 'label: "fix", mode: "plan"');
  const reader = { run: async (_prompt, { label }) => (label === "fix" ? "Edited" : "ok") };
  await saveBaseline("fixtures/triage/run.json", await recordBaseline(script, { runner: reader, cwd: root }));
  const options = { runner: agent(), check, trials: 1, control: false };
  const alone = await run({ ...options, ...FIX });
  const planned = await run({ ...options, plan: { fix: "sim/small" } });
  const failed = { results: [{ outcome: "fail", reason: "changed files in a read-only step" }] };
  expect([alone.finding, planned.suite.workflow]).toMatchObject([failed, failed]);
});

test.each([
  ["a key that it adds", "AKIAIOSFODNN7EXAMPLE", ["fail", "unscored"]],
  ["a name that starts like a key", "npm_config_ignore_scripts_too", ["pass", "pass"]],
])("the check of a stored change is never fooled by %s", async (_name, added, expected) => {
  const { run } = await repository();
  const options = {
    ...FIX,
    control: false,
    runner: agent(`echo ${added} > sum.js`),
    check: ({ path, diff }) => !diff.includes("AKIA") && /^npm_|redacted/.test(sumIn(path)),
  };
  const [live, stored] = [await run(options), await run(options)].map(({ finding }) => finding.results[0]);
  expect([live.outcome, stored.outcome]).toEqual(expected);
  if (stored.outcome === "unscored") expect(stored.reason).toMatch(/secret.*=record to buy it afresh/);
});
