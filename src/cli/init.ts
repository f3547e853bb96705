import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, relative } from "node:path";
import type { NamedBaseline } from "../agentprism/find-baselines.js";
import { backendName, isCodingAgent } from "../model/spec.js";
import { plainText } from "../report/plain-text.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import { modelFamily } from "../scoring/judge/model-family.js";
import { modelOf } from "../study/pricing.js";
import type { Command } from "./command.js";
import { fileName } from "./file-name.js";
import { givenBaselines } from "./given-baselines.js";

const IMPORT_LINE = 'import { evalsPlugin } from "agentprism-evals/plugin";';
const CONFIG = `${IMPORT_LINE}\nimport { defineConfig } from "vitest/config";\n\nexport default defineConfig({ plugins: [evalsPlugin()] });\n`;

/** A cheaper model and a judge from another maker, as a place to start. */
const SUGGESTIONS = {
  agents: { anthropic: ["claude/haiku", "codex/gpt-5.6-sol"], openai: ["codex/gpt-5.6-luna", "claude/opus"] },
  apis: {
    anthropic: ["anthropic/claude-haiku-4-5", "openai/gpt-5.6-sol"],
    openai: ["openai/gpt-5.4-mini", "anthropic/claude-opus-4-8"],
  },
};

/** Writes a first eval file for each workflow. */
export const initCommand: Command = {
  summary: "Write a first eval file for some baselines, and set up Vitest",
  usage: "init [file | folder | glob]...   Default: fixtures\n",
  options: {},
  async run(operands) {
    const written: string[] = [];
    const kept: string[] = [];
    const write = async (file: string, text: string): Promise<void> => {
      await mkdir(dirname(file), { recursive: true });
      if (existsSync(file)) return void kept.push(file);
      await writeFile(file, text, { flag: "wx" });
      written.push(file);
    };
    for (const [workflow, own] of await givenBaselines(operands))
      await write(`evals/${fileName(workflow)}.eval.ts`, await evalFile(workflow, own));
    const config = (await readdir(".")).sort().findLast((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
    if (!config) await write("vitest.config.mts", CONFIG);
    const lines = [
      ...written.map((file) => `wrote ${file}`),
      ...kept.map((file) => `kept  ${file}: it exists. Remove it to have it written again.`),
      ...(config
        ? ["", `Make sure that ${config} has the plugin:`, `  ${IMPORT_LINE}`, "  plugins: [evalsPlugin()]"]
        : []),
      "",
      "Choose the candidates, then get an estimate without calling a model:",
      "  AGENTPRISM_EVALS_DRY_RUN=1 npx vitest run evals/",
    ];
    return {
      text: plainText(lines.join("\n")),
      json: { written, kept, config: config ?? null, configLine: "plugins: [evalsPlugin()]" },
    };
  },
};

async function evalFile(workflow: string, named: NamedBaseline[]): Promise<string> {
  const calls = named.flatMap(({ baseline }) => baseline.calls).filter(({ kind }) => kind === "agent");
  const agents = calls.some((call) => call.backend !== undefined || isCodingAgent(modelOf(call)));
  const model = calls.map(modelOf).find(Boolean) ?? "";
  const maker = modelFamily(model) === "openai" || backendName(model) === "openai" ? "openai" : "anthropic";
  const [candidate, judge] = SUGGESTIONS[agents ? "agents" : "apis"][maker];
  const judged = calls.some(({ result, options }) => hasFreeText(result, { schema: options.schema }));
  const globs = await globsFor(named.map(({ file }) => relative(".", file)));
  return [
    ...(agents ? ['import * as sdk from "@automatalabs/workflows";'] : []),
    `import { ${agents ? "agentprism, " : ""}describeSubstitution } from "agentprism-evals";`,
    "",
    `await describeSubstitution(${JSON.stringify(workflow)}, {`,
    `  baselines: ${JSON.stringify(globs.length === 1 ? globs[0] : globs)},`,
    ...(agents ? ["  engine: agentprism(sdk),"] : []),
    `  candidates: ["${candidate}"],`,
    ...(judged ? [`  judge: "${judge}",`] : []),
    "  budget: { usd: 5 },",
    "});\n",
  ].join("\n");
}

/** One glob where the files are all that their folder holds, so that later imports join the suite. */
async function globsFor(files: string[]): Promise<string[]> {
  const folder = dirname(files[0] ?? "");
  const inFolder = (await readdir(folder)).filter((name) => name.endsWith(".json")).length;
  const isWhole =
    inFolder === files.length && files.every((file) => dirname(file) === folder) && !/[()[\]{}*?!]/.test(folder);
  return (isWhole ? [`${folder}/*.json`] : files).map((path) => path.replaceAll("\\", "/"));
}
