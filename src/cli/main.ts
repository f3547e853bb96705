#!/usr/bin/env node
import { createRequire } from "node:module";
import { parseArgs } from "node:util";
import { errorCode, errorMessage } from "../data/errors.js";
import { plainText } from "../report/plain-text.js";
import { applyCommand } from "./apply.js";
import { type Command, type Output, UsageError } from "./command.js";
import { importCommand } from "./import.js";
import { initCommand } from "./init.js";
import { pruneCommand } from "./prune.js";
import { recordCommand } from "./record.js";
import { reportCommand } from "./report.js";
import { reviewCommand } from "./review/command.js";
import { stepsCommand } from "./steps.js";

const COMMANDS = new Map<string, Command>(
  Object.entries({
    record: recordCommand,
    import: importCommand,
    steps: stepsCommand,
    init: initCommand,
    report: reportCommand,
    review: reviewCommand,
    apply: applyCommand,
    prune: pruneCommand,
  }),
);

const HELP = `Usage: agentprism-evals <command> [--json] [--help]

${[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(8)}${summary}`).join("\n")}

Only record calls a model. Exit codes: 0 done, 1 failed, 2 wrong usage.`;

async function main([name = "", ...args]: string[]): Promise<Output> {
  if (["--help", "-h", "help"].includes(name)) return { text: HELP, json: { help: HELP } };
  if (name === "--version") {
    const { version } = createRequire(import.meta.url)("agentprism-evals/package.json");
    return { text: version, json: { version } };
  }
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`${name ? `There is no command "${name}".` : "Name a command."}\n\n${HELP}`);
  const options = { ...command.options, json: { type: "boolean" }, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const help = `${command.summary}\n\nUsage: agentprism-evals ${command.usage}\n  --json           Print JSON`;
  return values.help ? { text: help, json: { help } } : command.run(positionals, values);
}

// What follows `--` belongs to the command that `record` runs.
const asJson = process.argv.find((word) => word === "--json" || word === "--") === "--json";
try {
  const { text, json, exitCode = 0 } = await main(process.argv.slice(2));
  console.log(asJson ? JSON.stringify(json, null, 2) : text);
  process.exitCode = exitCode;
} catch (error) {
  console.error(plainText(errorMessage(error)));
  if (asJson) console.log(JSON.stringify({ error: errorMessage(error) }));
  process.exitCode = error instanceof UsageError || errorCode(error)?.startsWith("ERR_PARSE_ARGS") ? 2 : 1;
}
