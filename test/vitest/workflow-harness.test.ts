import { expect, test } from "vitest";
import { recordBaseline, saveBaseline, workflowHarness } from "../../src/index.js";
import { SCRIPT, simulated } from "../simulated.js";
import { projectWith } from "../study/project.js";

const PARENT = 'export const meta = { name: "p", description: "d" }; return workflow("child", args);';
const BROKEN = SCRIPT.replace("return {", 'throw new Error("the child is broken");\nreturn {');

test.each([
  [{ script: "w/p.js" }, { baseline: "p.json" }],
  [{ workflows: { child: "w/child.js" } }, { baseline: "p.json" }],
  [{ script: "w/p.js" }, { args: { n: 1 } }],
  [{ script: PARENT, workflows: { child: "w/child.js" } }, { args: { n: 1 } }],
])("with %j, %j runs today's nested workflow", async (options, input) => {
  (await projectWith({ baselines: 0 })).write({ "w/p.js": PARENT, "w/child.js": BROKEN });
  const recording = { runner: simulated(), args: { n: 1 }, workflows: { child: SCRIPT } };
  await saveBaseline("p.json", await recordBaseline(PARENT, recording));
  await expect(workflowHarness({ runner: simulated(), ...options }).run(input)).rejects.toThrow("the child is broken");
});
