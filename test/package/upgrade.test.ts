import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { openProvider } from "../apps/provider.js";
import { folderWith } from "../folders.js";
import { REPOSITORY } from "../project.js";
import { answer } from "../shop.js";
import { PROJECT } from "./project-0.2.0.js";
import { sh } from "./shell.js";

const STORED = join(REPOSITORY, "test/frozen/0.2.0");

const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((name) => /\.jsonl?$/.test(name))
      .map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  );
const verdictsIn = (text) =>
  JSON.parse(text).suites.map(({ name, steps, workflow }) => ({
    name,
    steps: steps.flatMap(({ candidates }) => candidates.map(({ model, verdict }) => [model, verdict])),
    workflow: workflow?.verdict,
  }));

test("what release 0.2.0 stored opens, and its suites reach the same verdicts and buy no stored answer again", async () => {
  const provider = await openProvider(answer);
  onTestFinished(provider.close);
  const report = readFileSync(join(STORED, "report.json"), "utf8");
  const project = folderWith({ ...PROJECT, ".agentprism-evals/report.json": report });
  cpSync(join(STORED, "fixtures"), join(project, "fixtures"), { recursive: true });
  await sh(project, `npm install --save-dev "${inject("packed").tarball}" vitest@4 vitest-evals@0.16.1`);

  expect(await sh(project, "npx agentprism-evals report")).toContain("Move classify and reply to");
  const { workflows } = JSON.parse(await sh(project, "npx agentprism-evals steps --json"));
  expect(workflows.flatMap(({ steps }) => steps.map(({ step }) => step))).toEqual(["support", "classify", "reply"]);

  await sh(project, "npx vitest run evals/", { ...provider.env, VITEST_EVALS_REPLAY_MODE: "auto" });
  const now = readFileSync(join(project, ".agentprism-evals/report.json"), "utf8");
  expect(now).not.toBe(report);
  expect(verdictsIn(now)).toEqual(verdictsIn(report));

  const [before, after] = [STORED, project].map((root) => filesIn(join(root, "fixtures")));
  expect(after).toMatchObject(before);
  const bought = Object.entries(after)
    .flatMap(([name, text]) => (name in before ? [] : text.trim().split("\n")))
    .map((line) => JSON.parse(line));
  expect(bought).toHaveLength(provider.requests.length);
  // A tool loop is now one input, so other turns are repeated than before, and the judge is checked on a whole loop.
  const isRepeat = ({ model, trial }) => model === "openai/gpt-5.4-mini" && trial > 1;
  expect(bought.filter((answer) => !isRepeat(answer))).toMatchObject([
    { model: "anthropic/claude-sonnet-5-5", result: { verdict: expect.stringMatching(/is_worse/) } },
    { model: "anthropic/claude-sonnet-5-5", result: { verdict: expect.stringMatching(/is_worse/) } },
  ]);
});
