import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { REPORT_FOLDER, readReport, SUPERSEDED } from "../report/files.js";
import { renderHtml } from "../report/html/page.js";
import { renderMarkdown } from "../report/markdown.js";
import type { Report } from "../report/report.js";
import { renderTerminal } from "../report/terminal.js";
import { type Command, columns, UsageError } from "./command.js";

type Runs = { name: string; report: Report; warning?: string }[];

const FORMATS = new Map<unknown, (runs: Runs, verbose: boolean) => string>([
  [
    "text",
    (runs, verbose) =>
      runs.map(({ report }) => renderTerminal(report, { columns: columns(), color: false, verbose })).join("\n"),
  ],
  [
    "markdown",
    (runs, verbose) => runs.map(({ report, warning }) => renderMarkdown(report, { verbose, warning })).join("\n"),
  ],
  ["html", renderHtml],
]);

/** Renders saved reports again. */
export const reportCommand: Command = {
  summary: "Render a saved report again, and exit as its run did",
  usage: `report [report.json]...   Default: ${REPORT_FOLDER}/report.json

  --format <name>  text (default), markdown, or html, which puts several runs side by side
  --verbose        Give all the evidence behind each verdict. The HTML always has it
  --out <file>     Write it there`,
  options: { format: { type: "string" }, out: { type: "string" }, verbose: { type: "boolean" } },
  async run(operands, { format = "text", out, verbose }) {
    const render = FORMATS.get(format);
    if (!render) throw new UsageError(`There is no format "${format}". Use text, markdown or html.`);
    const files = operands.length > 0 ? operands : [`${REPORT_FOLDER}/report.json`];
    const isSuperseded = operands.length === 0 && existsSync(`${REPORT_FOLDER}/unfinished.json`);
    const warning = isSuperseded ? SUPERSEDED : undefined;
    const runs = await Promise.all(
      files.map(async (file) => ({ name: file.replace(/\.json$/, ""), report: await readReport(file), warning })),
    );
    const reports = runs.map(({ report }) => report);
    if (warning) reports[0]?.problems.unshift(warning);
    const exitCode = reports.some(({ problems }) => problems.length > 0) ? 1 : 0;
    const json = reports.length === 1 ? reports[0] : reports;
    const text = render(runs, verbose === true);
    if (typeof out !== "string") return { text, json, exitCode };
    await mkdir(dirname(out), { recursive: true });
    await writeFileAtomic(out, text);
    return { text: `wrote ${out}`, json, exitCode };
  },
};
