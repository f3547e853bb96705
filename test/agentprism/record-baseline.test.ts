import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { recordBaseline } from "../../src/core.js";
import { folderWith, git } from "../folders.js";

const SCRIPT = `export const meta = { name: "format", description: "d", model: "sim/big" };
for (const label of ["look", "format", "test", "silent"]) await agent("Do " + label, { label });`;

/** Its `format` writes through a command that does not show it, and its `silent` writes and reports no tool. */
const runner = {
  async run(_prompt, { label, cwd, onHistory }) {
    if (label === "format" || label === "silent") writeFileSync(join(cwd, "sum.js"), label);
    if (label !== "silent")
      onHistory([{ role: "assistant", kind: "toolCall", toolName: "Bash", text: `npm run ${label}` }]);
    return "done";
  },
};

function checkout() {
  const cwd = folderWith({ "sum.js": "a+b" });
  git(cwd, "init", "-q");
  git(cwd, "add", ".");
  git(cwd, "commit", "-qm", "first");
  return cwd;
}

const writers = ({ calls }) => calls.filter(({ wrote }) => wrote).map(({ label }) => label);

test("in a folder given to the run, each call during which the checkout changes wrote", async () => {
  expect(writers(await recordBaseline(SCRIPT, { runner, cwd: checkout() }))).toEqual(["format", "silent"]);
});

test("in the current folder, a shell call during which the checkout changes wrote", async ({ onTestFinished }) => {
  const current = vi.spyOn(process, "cwd").mockReturnValue(checkout());
  onTestFinished(() => current.mockRestore());
  expect(writers(await recordBaseline(SCRIPT, { runner }))).toEqual(["format"]);
});
