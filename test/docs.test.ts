import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openSandbox, REPOSITORY } from "./project.js";

const read = (file) => readFileSync(join(REPOSITORY, file), "utf8");
const pages = [
  "README.md",
  ...readdirSync(join(REPOSITORY, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);

test("every TypeScript sample type-checks", ({ onTestFinished }) => {
  const sandbox = openSandbox();
  onTestFinished(sandbox.remove);
  const samples = pages.flatMap((page) => blocks(page, "ts").map((code, at) => [`${page}.${at + 1}.ts`, code]));
  const compilerOptions = {
    strict: true,
    module: "NodeNext",
    target: "ES2023",
    noEmit: true,
    skipLibCheck: true,
    types: ["node"],
  };
  const { root } = sandbox.project({
    ...Object.fromEntries(samples),
    "sdk.d.ts": 'declare module "@automatalabs/workflows";',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  const { status, stdout } = spawnSync(join(REPOSITORY, "node_modules/.bin/tsc"), { cwd: root, encoding: "utf8" });
  expect([samples.length > 10, stdout, status]).toEqual([true, "", 0]);
});

test("every link between pages leads to a file", () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http|#)([^)#]+)/g)].map(([, path]) => join(dirname(page), path)),
  );
  expect(links.filter((path) => !existsSync(join(REPOSITORY, path)))).toEqual([]);
});

test("the workflow that users copy is the one that this repository runs", () => {
  expect(blocks("docs/ci.md", "yaml")).toEqual([read(".github/workflows/evals.yml")]);
});

test("the API page names every export", async () => {
  const names = Object.keys(await import("../src/index.js"));
  expect(names.filter((name) => !read("docs/api.md").includes(`\`${name}`))).toEqual([]);
});
