import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openSandbox, REPOSITORY } from "./project.js";

const read = (file) => readFileSync(join(REPOSITORY, file), "utf8");
const pagesIn = (folder) =>
  readdirSync(join(REPOSITORY, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `${folder}/${name}`);
const guide = pagesIn("docs");
const manual = [...guide, ...pagesIn("docs/reference")];
const pages = ["README.md", "CHANGELOG.md", ...manual];
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);

const PUBLIC_OPTIONS = [
  'import("agentprism-evals").SubstitutionOptions',
  'import("agentprism-evals").SubstitutionInput',
  'import("agentprism-evals").ComparableOptions',
  'import("agentprism-evals").WorkflowHarnessOptions',
  'import("agentprism-evals").AgentSuiteOptions',
  'import("agentprism-evals").OpenAIOptions',
  'import("agentprism-evals").AgentPrismOptions',
  'import("agentprism-evals/cascade").CascadeFetchOptions',
  'import("agentprism-evals/plugin").PluginOptions',
];

/** Code that does not compile if an option has no row in any table of the manual. The error names the option. */
function optionsHaveRows() {
  const firstCells = manual.flatMap((page) => read(page).match(/^\| `\w+`(, `\w+`)* +\|/gm) ?? []);
  const rows = firstCells.flatMap((cell) => cell.match(/\w+/g)).map((name) => `"${name}"`);
  const checks = PUBLIC_OPTIONS.map((type, at) => `export const _${at}: Record<Exclude<keyof ${type}, Row>, 1> = {};`);
  return [`type Row = ${rows.join(" | ")};`, ...checks].join("\n");
}

/** A page's headings, as GitHub writes them in links. */
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every TypeScript sample type-checks, and every option has a row in a table", ({ onTestFinished }) => {
  const sandbox = openSandbox();
  onTestFinished(sandbox.remove);
  sandbox.compile("dist", "--emitDeclarationOnly");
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
    "options.ts": optionsHaveRows(),
    "sdk.d.ts": 'declare module "@automatalabs/workflows";',
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  const { status, stdout } = spawnSync(join(REPOSITORY, "node_modules/.bin/tsc"), { cwd: root, encoding: "utf8" });
  expect([samples.length > 10, stdout, status]).toEqual([true, "", 0]);
});

test("every link leads to a file, and to a heading if it names one", () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const file = path ? join(dirname(page), path) : page;
      const leads = existsSync(join(REPOSITORY, file)) && (!anchor || anchorsOf(file).includes(anchor));
      return leads ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the guide has at most 9,000 words", () => {
  expect(guide.flatMap((page) => read(page).match(/\S+/g)).length).toBeLessThanOrEqual(9000);
});

test("the README lists every page", () => {
  expect(manual.filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

test("every page that the source names exists", () => {
  const files = readdirSync(join(REPOSITORY, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const named = files.flatMap((file) => read(`src/${file}`).match(/\bdocs\/[\w/-]+\.md/g) ?? []);
  expect(named).not.toEqual([]);
  expect(named.filter((page) => !manual.includes(page))).toEqual([]);
});

test("the workflow that users copy is the one that this repository runs", () => {
  expect(blocks("docs/ci.md", "yaml")).toEqual([read(".github/workflows/evals.yml")]);
});

test.for(["index", "core", "plugin"])("the API page names every value and type that %s exports", (entry) => {
  const lists = [...read(`src/${entry}.ts`).matchAll(/\{(.*?)\} from/gs)];
  const names = lists.flatMap(([, list]) => list.match(/\b(?!type\b)\w+/g));
  expect(names.length).toBeGreaterThan(1);
  expect(names.filter((name) => !new RegExp(`\`${name}\\b`).test(read("docs/reference/api.md")))).toEqual([]);
});
