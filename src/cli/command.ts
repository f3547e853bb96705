import type { ParseArgsConfig } from "node:util";

/** What a command has to say: to a person, and under `--json` to a program. */
export interface Output {
  text: string;
  json: unknown;
  /** Default 0. */
  exitCode?: number;
}

/** One command of `agentprism-evals`. */
export interface Command {
  summary: string;
  usage: string;
  options: ParseArgsConfig["options"];
  run(operands: string[], flags: Record<string, string | string[] | boolean | undefined>): Promise<Output>;
}

/** A command line that cannot be meant. It exits with 2. */
export class UsageError extends Error {}

/** The width to which output is wrapped. */
export function columns(): number {
  return process.stdout.columns || Number(process.env.COLUMNS) || 80;
}
