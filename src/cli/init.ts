import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { TOOLS_RUN } from "../apps/app.js";
import { plainText } from "../report/plain-text.js";
import type { Command } from "./command.js";
import { evalFile } from "./eval-file.js";
import { fileName } from "./file-name.js";
import { givenBaselines } from "./given-baselines.js";

const IMPORT_LINE = 'import { evalsPlugin } from "agentprism-evals/plugin";';
const CONFIG = `${IMPORT_LINE}\nimport { defineConfig } from "vitest/config";\n\nexport default defineConfig({ plugins: [evalsPlugin()] });\n`;

/** Writes a first eval file for each workflow. */
export const initCommand: Command = {
  summary: "Write a first eval file for some baselines, and set up Vitest",
  usage: "init [file | folder | glob]...   Default: fixtures\n",
  options: {},
  async run(operands) {
    const written: string[] = [];
    const kept: string[] = [];
    const notes = new Map<string, string[]>();
    const budgets: Record<string, number> = {};
    const write = async (file: string, text: string): Promise<void> => {
      await mkdir(dirname(file), { recursive: true });
      if (existsSync(file)) return void kept.push(file);
      await writeFile(file, text, { flag: "wx" });
      written.push(file);
    };
    const given = await givenBaselines(operands);
    for (const [workflow, own] of given) {
      const file = `evals/${fileName(workflow)}.eval.ts`;
      const made = await evalFile(workflow, own, process.cwd());
      await write(file, made.text);
      notes.set(file, made.notes);
      if (written.includes(file)) budgets[file] = made.budget;
    }
    const config = (await readdir(".")).sort().findLast((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
    if (!config) await write("vitest.config.mts", CONFIG);
    const lines = [
      ...([...given.values()].flat().some(({ baseline }) => baseline.app) ? [TOOLS_RUN, ""] : []),
      ...written.flatMap((file) => [`wrote ${file}`, ...(notes.get(file) ?? []).map((note) => `      ${note}`)]),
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
      json: { written, kept, budgets, config: config ?? null, configLine: "plugins: [evalsPlugin()]" },
    };
  },
};
