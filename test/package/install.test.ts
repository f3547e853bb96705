import { execSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { folderWith } from "../folders.js";
import { REPOSITORY } from "../project.js";

const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(VITEST|npm_(package|lifecycle|config_local))/.test(name)),
);
// A missing answer must fail the test, and not be asked of whatever listens on the example's port.
Object.assign(env, { NO_COLOR: "1", VITEST_EVALS_REPLAY_MODE: "strict" });
const sh = (cwd, command) => execSync(command, { cwd, env, encoding: "utf8", stdio: "pipe" });

function pack() {
  const folder = folderWith();
  const [{ filename, files }] = JSON.parse(sh(REPOSITORY, `npm pack --json --silent --pack-destination "${folder}"`));
  return { tarball: join(folder, filename), files: files.map(({ path }) => path) };
}

const PROJECT = {
  "package.json": '{ "name": "shop", "private": true, "type": "module" }',
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      strict: true,
      module: "NodeNext",
      target: "ES2023",
      noEmit: true,
      skipLibCheck: true,
      allowJs: true,
      types: ["node"],
    },
  }),
  "vitest.config.ts": `import { evalsPlugin } from "agentprism-evals/plugin";
    import { defineConfig } from "vitest/config";
    export default defineConfig({ plugins: [evalsPlugin()] });`,
  "src/sum.test.ts": 'import { expect, test } from "vitest"; test("sum", () => expect(1 + 1).toBe(2));',
  "evals/own.eval.ts": `import { existsSync } from "node:fs";
    import { comparable, field, starterCases, substitutionHarness } from "agentprism-evals";
    import { describeEval } from "vitest-evals";
    import { local } from "./triage/local-models.js";
    type Facts = { orderId: string | null; refundAmount: number | null };
    // @ts-expect-error A path is checked against the answer's type.
    void (() => comparable<Facts>({ fields: { refundAmuont: field.ignore() } }));
    const judges = [comparable<Facts>({ fields: { refundAmount: field.number({ tolerance: 0.01 }) } })];
    describeEval("own", { harness: substitutionHarness<Facts>(local), judges, judgeThreshold: null }, (it) => {
      it("extracts", async ({ run, expect }) => {
        const { output } = await run({ baseline: "fixtures/triage/ticket-146.json", target: "extract", model: "local/granite-3.3-2b-q4" });
        expect([typeof output.orderId, existsSync(starterCases)]).toEqual(["string", true]);
      });
    });`,
};

test("the tarball holds no fixtures, tests or sources", () => {
  const { files } = pack();
  expect(files).toContain("dist/index.d.ts");
  expect(files.filter((path) => /^(fixtures|test|src)\/|\.(test|eval)\./.test(path))).toEqual([]);
});

test.each([
  ["the tarball", () => pack().tarball],
  ["a git URL", () => `git+${pathToFileURL(REPOSITORY)}`],
])("a new project installs %s, type-checks and runs the main job", (_name, source) => {
  const project = folderWith(PROJECT);
  for (const path of ["evals", "fixtures"]) cpSync(join(REPOSITORY, path), join(project, path), { recursive: true });
  sh(project, `npm install --save-dev "${source()}" vitest@4 vitest-evals@0.16.1 typescript @types/node@20`);

  sh(project, "npx tsc");
  expect(sh(project, "npx vitest run")).toContain("Tests  1 passed (1)");
  const [, shown] = /```text\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "README.md"), "utf8"));
  expect(sh(project, "npx vitest run evals/")).toContain(shown);
  const { complete, suites } = JSON.parse(readFileSync(join(project, ".agentprism-evals/report.json"), "utf8"));
  expect([complete, suites.map(({ name }) => name).sort()]).toEqual([true, ["own", "triage", "triage script"]]);
  expect(sh(project, "npx agentprism-evals steps")).toContain("classify");

  sh(project, "rm -r node_modules/vitest node_modules/vitest-evals");
  expect(
    sh(project, `node --input-type=module -e "console.log((await import('agentprism-evals/core')).passHatK(4, 2, 1))"`),
  ).toBe("0.5\n");
});

test("Vitest 5 gets a message that names the version to install", () => {
  const project = folderWith(PROJECT);
  sh(project, `npm install --save-dev --legacy-peer-deps "${pack().tarball}" vitest@5 vite vitest-evals@0.16.1`);
  const { status, stderr } = spawnSync("npx", ["vitest", "run", "evals/"], { cwd: project, env, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringContaining("npm install --save-dev vitest@4")]);
});

test("beside ai 7, the package installs only with the override in the guide", () => {
  const [, override] = /```json\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "docs/traces.md"), "utf8"));
  const install = `npm install --save-dev --package-lock-only "${pack().tarball}" vitest@4 vitest-evals@0.16.1`;
  const appWith = (more) => folderWith({ "package.json": JSON.stringify({ dependencies: { ai: "^7.1.5" }, ...more }) });
  const [plain, overridden] = [appWith({}), appWith(JSON.parse(override))];
  for (const app of [plain, overridden]) sh(app, "npm install --package-lock-only");
  expect(() => sh(plain, install)).toThrow(/ERESOLVE/);
  sh(overridden, install);
  const { packages } = JSON.parse(readFileSync(join(overridden, "package-lock.json"), "utf8"));
  expect([packages["node_modules/ai"].version, packages["node_modules/vitest-evals"].version]).toEqual([
    expect.stringMatching(/^7\./),
    "0.16.1",
  ]);
});
