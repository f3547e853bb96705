import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { openProvider } from "../apps/provider.js";
import { folderWith } from "../folders.js";
import { answer, recorder, SCRIPT } from "../shop.js";
import { sh } from "./shell.js";

const PROJECT = {
  "package.json": JSON.stringify({ type: "module", dependencies: { ai: "^7" }, devDependencies: { vitest: "^5" } }),
  "vitest.config.ts": 'export default { test: { globals: true, setupFiles: "./src/no-network.ts" } };',
  "src/no-network.ts": 'vi.stubGlobal("fetch", () => Promise.reject(new Error("No network in unit tests")));',
  "src/sum.test.ts": 'test("sum", () => expect(1 + 1).toBe(2));',
  "workflows/triage.js": SCRIPT,
  "record.js": recorder(40),
  "evals/agent.eval.ts": `import { agentHarness, describeAgent, expectation } from "agentprism-evals";
    await describeAgent("greeter", {
      agents: { idle: agentHarness(() => ({ toolCalls: [] })) },
      cases: [{ name: "waves", instruction: "Wave", expect: [expectation.calledTool("wave")] }],
      gate: false,
    });`,
};
const runsVitest5 = Number.parseInt(process.versions.node, 10) >= 22;

test.runIf(runsVitest5)(
  "init sets up a project on Vitest 5 and the AI SDK 7, and leaves its unit tests alone",
  async () => {
    const provider = await openProvider(answer);
    onTestFinished(provider.close);
    const project = folderWith(PROJECT);
    const run = (command) => sh(project, command, { ...provider.env, VITEST_EVALS_REPLAY_MODE: "auto" });
    const read = (file) => readFileSync(join(project, file), "utf8");
    const versions = () =>
      ["vitest", "ai"].map((name) => JSON.parse(read(`node_modules/${name}/package.json`)).version);
    await run("npm install");
    const before = versions();
    expect(before).toEqual([expect.stringMatching(/^5\./), expect.stringMatching(/^7\./)]);

    await run(`npm install --save-dev "${inject("packed").tarball}"`);
    await run("node record.js");
    const { command } = JSON.parse(await run("npx agentprism-evals init --json"));
    await run("npm ls --all && npm ci --dry-run");
    expect([versions(), read("vitest.config.ts")]).toEqual([before, PROJECT["vitest.config.ts"]]);
    expect(await run("npx vitest run")).toContain("Tests  1 passed (1)");

    expect(await run(`${command} --reporter=json --outputFile=results.json`)).toContain("Move classify and reply to");
    const rows = JSON.parse(read("results.json")).testResults.flatMap(({ assertionResults }) => assertionResults);
    expect(rows.filter(({ status }) => status === "failed")).toMatchObject([
      { fullName: expect.stringMatching(/waves/) },
    ]);

    await run(`${command} --shard=1/2 --reporter=blob`);
    await expect(run(command.replace("evals/", "--merge-reports"))).rejects.toThrow("A shard is missing");
  },
);
