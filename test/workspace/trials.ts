import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { loadBaseline, recordBaseline, runIsolation, runPropagation, saveBaseline } from "../../src/core.js";
import { openWorkspaces } from "../../src/workspace/workspaces.js";
import { folderWith, git } from "../folders.js";

export const META = 'export const meta = { name: "w", description: "d", model: "sim/big" };';

/** A repository with one commit of `files`. */
export function checkout(files = { "sum.js": "a - b\n" }) {
  const root = folderWith(files);
  git(root, "init", "-q", "-b", "main");
  git(root, "add", "-A");
  git(root, "commit", "-qm", "First");
  return root;
}

/** A simulated coding agent. Each step gets tools that work in the call's folder and report themselves. */
export function codingAgent(steps) {
  const calls = [];
  async function run(prompt, { label, model, cwd, onHistory }) {
    const history = [];
    const use = (toolName, args) => history.push({ role: "tool", kind: "toolCall", text: toolName, toolName, args });
    const writer = (save) => (path, text) => {
      use("Write", { path });
      mkdirSync(dirname(resolve(cwd, path)), { recursive: true });
      save(resolve(cwd, path), text);
    };
    const tools = {
      write: writer(writeFileSync),
      append: writer(appendFileSync),
      read: (path) =>
        use("Read", { path }) && (existsSync(resolve(cwd, path)) ? readFileSync(resolve(cwd, path), "utf8") : "none"),
      git: (...args) => use("Bash", { command: `git ${args.join(" ")}` }) && git(cwd, ...args).trim(),
    };
    calls.push(`${label} ${model}`);
    const result = await steps[label]({ ...tools, prompt, model, cwd });
    onHistory?.(history);
    return typeof result === "string" ? result : "done";
  }
  return { id: "agent", run, calls };
}

/** A baseline of `body`, as it comes back from its file. */
export async function record(body, steps, options) {
  const file = join(folderWith(), "baseline.json");
  await saveBaseline(file, await recordBaseline(`${META} ${body}`, { runner: codingAgent(steps), ...options }));
  return loadBaseline(file);
}

/** A script that makes these calls in turn, and returns their answers. */
export const inTurn = (...labels) =>
  `const all = []; for (const label of ${JSON.stringify(labels)}) all.push(await agent(label, { label })); return all;`;

/** Trials in the workspaces of one suite. */
export function trials(repository, options = {}) {
  const workspaces = openWorkspaces({ repository, ...options });
  onTestFinished(() => workspaces.close());
  async function within(recorded, inner, replay) {
    const files = workspaces.open(recorded);
    onTestFinished(() => files.dispose());
    const outcome = await replay({ baseline: recorded.baseline, runner: files.wrap(inner), cwd: files.path, files });
    return { ...outcome, files, answer: outcome.report.calls[recorded.call?.index]?.liveResult };
  }
  return {
    workspaces,
    isolate: (baseline, label, runner) =>
      within({ baseline, call: baseline.calls.find((call) => call.label === label) }, runner, (setting) =>
        runIsolation({ ...setting, live: [{ label, model: "sim/small" }] }),
      ),
    rerun: (baseline, step, runner, more = {}) =>
      within({ baseline }, runner, (setting) =>
        runPropagation({ ...setting, live: step ? [{ step, model: "sim/small" }] : [], ...more }),
      ),
  };
}
