import { expect, test } from "vitest";
import { recordBaseline, saveBaseline } from "../../src/core.js";
import { SCRIPT, simulated } from "../simulated.js";
import { HEAD, sandbox } from "./triage-project.js";

const PARENT = 'export const meta = { name: "p", description: "d" }; return workflow("child", args);';
const BROKEN = SCRIPT.replace("return {", 'throw new Error("the child is broken");\nreturn {');

test.each([
  ['script: "w/p.js"', '{ baseline: "p.json" }'],
  ['workflows: { child: "w/child.js" }', '{ baseline: "p.json" }'],
  ['script: "w/p.js"', "{ args: { n: 1 } }"],
  [`script: '${PARENT}', workflows: { child: "w/child.js" }`, "{ args: { n: 1 } }"],
])("with %s, %s runs today's nested workflow", async (options, input) => {
  const project = sandbox.project({
    "w/p.js": PARENT,
    "w/child.js": BROKEN,
    "evals/a.eval.ts": `${HEAD} const harness = evals.workflowHarness({ runner: simulated(), ${options} });
      describeEval("p", { harness }, (it) => it("runs", ({ run }) => run(${input})));`,
  });
  const recording = { runner: simulated(), args: { n: 1 }, workflows: { child: SCRIPT }, cwd: project.root };
  await saveBaseline(project.path("p.json"), await recordBaseline(PARENT, recording));
  expect(await project.vitest()).toMatchObject({
    code: 1,
    report: { complete: true, problems: [expect.stringContaining("the child is broken")] },
  });
});
