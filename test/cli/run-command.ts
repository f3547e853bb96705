import { randomUUID } from "node:crypto";
import { format } from "node:util";
import { vi } from "vitest";

/** Runs the program's own entry file in this process, and gives its exit code and what it printed. */
export async function runCommand(cwd, args) {
  const before = { cwd: process.cwd(), argv: process.argv, exitCode: process.exitCode };
  const spies = ["log", "error"].map((stream) => vi.spyOn(console, stream).mockImplementation(() => {}));
  process.chdir(cwd);
  process.argv = ["node", "agentprism-evals", ...args];
  try {
    // The file runs when it is imported, and the query makes each import a new one.
    await import(/* @vite-ignore */ `../../src/cli/main.ts?${randomUUID()}`);
    const [stdout, stderr] = spies.map(({ mock }) => mock.calls.map((call) => `${format(...call)}\n`).join(""));
    return { code: process.exitCode, stdout, output: stdout + stderr };
  } finally {
    process.chdir(before.cwd);
    Object.assign(process, { argv: before.argv, exitCode: before.exitCode });
    for (const spy of spies) spy.mockRestore();
  }
}
