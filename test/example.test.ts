import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "./project.js";

test("the example has every answer stored, prints at most 60 lines, and holds the README's excerpt", () => {
  const outer = Object.entries(process.env).filter(([name]) => !/^(VITEST|GITHUB_|FORCE_COLOR|COLUMNS)/.test(name));
  const env = { ...Object.fromEntries(outer), NO_COLOR: "1", VITEST_EVALS_REPLAY_MODE: "strict" };
  const { status, stdout } = spawnSync("npm", ["run", "evals"], { cwd: REPOSITORY, env, encoding: "utf8" });
  const [, excerpt] = /```text\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "README.md"), "utf8"));
  expect(stdout).toContain(excerpt);
  expect(stdout).not.toMatch(/not\s+stored/);
  expect(stdout.trimEnd().split("\n").length).toBeLessThanOrEqual(60);
  expect(status).toBe(0);
});
