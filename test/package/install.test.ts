import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, test } from "vitest";
import { folderWith } from "../folders.js";
import { REPOSITORY } from "../project.js";
import { sh } from "./shell.js";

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
    import { local } from "./local-models.js";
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
  const { files } = inject("packed");
  expect(files).toContain("dist/index.d.ts");
  expect(files.filter((path) => /^(fixtures|test|src)\/|\.(test|eval)\./.test(path))).toEqual([]);
});

test.each([
  ["the tarball", () => inject("packed").tarball],
  ["a git URL", () => `git+${pathToFileURL(REPOSITORY)}`],
])("a new project installs %s, type-checks and runs the main job", async (_name, source) => {
  const project = folderWith(PROJECT);
  await sh(project, `npm install --save-dev "${source()}" vitest@4.1.0 typescript @types/node@20`);
  await sh(project, "npx agentprism-evals init");
  for (const path of ["evals", "fixtures"]) cpSync(join(REPOSITORY, path), join(project, path), { recursive: true });

  await sh(project, "npx tsc");
  expect(await sh(project, "npx vitest run")).toContain("Tests  1 passed (1)");
  const [, shown] = /```text\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "README.md"), "utf8"));
  expect(await sh(project, "npx vitest run evals/")).toContain(shown);
  const { complete, suites } = JSON.parse(readFileSync(join(project, ".agentprism-evals/report.json"), "utf8"));
  expect([complete, suites.map(({ name }) => name).sort()]).toEqual([
    true,
    ["expenses", "own", "triage", "triage script"],
  ]);
  expect(await sh(project, "npx agentprism-evals steps")).toContain("classify");

  await sh(project, "rm -r node_modules/vitest node_modules/vitest-evals");
  expect(
    await sh(
      project,
      `node --input-type=module -e "console.log((await import('agentprism-evals/core')).passHatK(4, 2, 1))"`,
    ),
  ).toBe("0.5\n");
});
