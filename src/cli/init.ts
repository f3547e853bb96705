import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { TOOLS_RUN } from "../apps/app.js";
import { plainText } from "../report/plain-text.js";
import type { Command } from "./command.js";
import { evalFile } from "./eval-file.js";
import { fileName } from "./file-name.js";
import { givenBaselines, inFixtures, NO_BASELINES } from "./given-baselines.js";
import { installPeers } from "./install-peers.js";

const CONFIG = `import { evalsPlugin } from "agentprism-evals/plugin";
import { defineConfig } from "vitest/config";

export default defineConfig({ plugins: [evalsPlugin()] });
`;
/** Is used where the project has a config already, whose mocks and environment are for its unit tests. */
const OWN_CONFIG = "evals/vitest.config.mts";

/** Writes a first eval file for each workflow, and installs what it needs. */
export const initCommand: Command = {
  summary: "Write a first eval file for some baselines, and set up Vitest and vitest-evals",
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
    const files = operands.length > 0 ? operands : await inFixtures();
    const given = files.length > 0 ? [...(await givenBaselines(files))] : [];
    for (const [workflow, own] of given) {
      const file = `evals/${fileName(workflow)}.eval.ts`;
      const made = await evalFile(workflow, own, process.cwd());
      await write(file, made.text);
      notes.set(file, made.notes);
      if (written.includes(file)) budgets[file] = made.budget;
    }
    const config = (await readdir(".")).sort().findLast((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
    const isApart = config !== undefined && !(await readFile(config, "utf8")).includes("evalsPlugin");
    if (!config || isApart) await write(isApart ? OWN_CONFIG : "vitest.config.mts", CONFIG);
    const command = `npx vitest run evals/${isApart ? ` --config ${OWN_CONFIG}` : ""}`;
    const lines = [
      ...(given.flatMap(([, own]) => own).some(({ baseline }) => baseline.app) ? [TOOLS_RUN, ""] : []),
      ...written.flatMap((file) => [`wrote ${file}`, ...(notes.get(file) ?? []).map((note) => `      ${note}`)]),
      ...kept.map((file) => `kept  ${file}: it exists. Remove it to have it written again.`),
      ...installPeers(process.cwd()),
      "",
      ...(given.length > 0
        ? ["Get an estimate without calling a model, then run the evals:", `  AGENTPRISM_EVALS_DRY_RUN=1 ${command}`]
        : [NO_BASELINES, "Then run init again, or write an eval file of your own in evals/. To run it:"]),
      `  ${command}`,
    ];
    return {
      text: plainText(lines.join("\n")),
      json: { written, kept, budgets, command, config: config ?? null, configLine: "plugins: [evalsPlugin()]" },
    };
  },
};
