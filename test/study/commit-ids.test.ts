import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { git } from "../folders.js";
import { checkout } from "../workspace/trials.js";
import { META, oneStep, projectWith, shape } from "./project.js";

const COMMITS = shape({ done: { type: "boolean" }, commits: { type: "array", items: { type: "string" } } });
const SCRIPT = `${META}
const { commits } = await agent("Fix sum.js", { label: "fix", schema: ${JSON.stringify(COMMITS)} });
return { shipped: commits[0].slice(0, 9) };`;

/** A simulated coding agent that commits. `sim/sloppy` names the commit before its own. */
const committer = (root) => ({
  id: "committer",
  async run(_prompt, { cwd = root, model }) {
    writeFileSync(join(cwd, "sum.js"), "a + b");
    git(cwd, "commit", "-qam", `Fixed by ${model}`);
    return { done: true, commits: [git(cwd, "rev-parse", model === "sim/sloppy" ? "HEAD~" : "HEAD").trim()] };
  },
});

test("an answer that names the commit it made matches, and one that names another commit does not", async () => {
  const project = await projectWith({ baselines: 0, root: checkout({ "sum.js": "a - b" }) });
  const runner = committer(project.root);
  await saveBaseline("fixtures/triage/run.json", await recordBaseline(SCRIPT, { runner, cwd: project.root }));
  const { suite } = await project.run({
    runner,
    candidates: ["sim/small", "sim/sloppy"],
    plan: "sim/small",
    trials: 1,
    control: false,
    check: () => true,
  });
  const findings = [...suite.steps[0].candidates, suite.workflow];
  expect(findings.map(({ results }) => results[0].outcome)).toEqual(["pass", "fail", "pass"]);
});

test("a list of ids that are new on every run is set aside, and the fields beside it still count", async () => {
  let made = 0;
  const change = (_prompt, { model }) => ({
    done: model !== "sim/sloppy",
    commits: [createHash("sha1").update(`${made++}`).digest("hex")],
  });
  const project = await projectWith({ baselines: 30, script: oneStep(COMMITS), change });
  const { suite } = await project.run({ candidates: ["sim/small", "sim/sloppy"], confirm: false });
  expect(suite.steps[0].loosened).toMatchObject([{ field: "commits[]", rule: "ignore" }]);
  expect(suite.steps[0].candidates.map(({ verdict }) => verdict)).toEqual(["comparable", "not-comparable"]);
});
