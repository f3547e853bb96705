import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorMessage } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { renderHtml } from "./html/page.js";
import { renderMarkdown } from "./markdown.js";
import { plainLine } from "./plain-text.js";
import { type Report, reportSchema } from "./report.js";

/** Where a run's report goes, below the project's root. */
export const REPORT_FOLDER = ".agentprism-evals";

/**
 * Writes `report.json`, `report.md` and `report.html` into `folder`, each whole or not at all. It is synchronous so
 * that a signal handler can call it, and the JSON goes first because the others can be made again from it.
 */
export function writeReport(folder: string, report: Report): void {
  const write = (name: string, text: string): void => {
    const path = join(folder, name);
    try {
      mkdirSync(folder, { recursive: true });
      writeFileAtomic.sync(path, text, { fsync: false });
    } catch (error) {
      throw unwritable(path, error);
    }
  };
  write(".gitignore", "*\n");
  write("report.json", `${JSON.stringify(report)}\n`);
  write("report.md", renderMarkdown(report));
  write("report.html", renderHtml([{ name: "report", report }]));
}

/** The report saved at `path`. Anything else is an error that names the file and the field. */
export async function readReport(path: string): Promise<Report> {
  const value = await readJsonFile(path);
  if (isRecord(value) && typeof value.format === "number" && value.format > 2) {
    throw new Error(
      `${path}: the report is in format ${value.format}, and this version reads formats 1 and 2. Upgrade agentprism-evals.`,
    );
  }
  const issue = reportSchema.safeParse(value).error?.issues[0];
  if (issue) {
    const cause = plainLine(`${issue.path.join(".") || "the top level"}: ${issue.message}`);
    throw new Error(
      `${path}: not a report, or a damaged one (${cause}). Give a report.json that a run of the evals wrote.`,
    );
  }
  // The schema's own copy would lose a step named `__proto__`.
  return value as Report;
}

/** Adds the Markdown report to the summary of a GitHub Actions job. Anywhere else it does nothing. */
export function appendStepSummary(report: Report): void {
  const path = process.env.GITHUB_STEP_SUMMARY;
  if (!path) return;
  const markdown = renderMarkdown(report);
  try {
    appendFileSync(path, `\n${markdown}\n`);
  } catch (error) {
    throw unwritable(path, error);
  }
}

function unwritable(path: string, cause: unknown): Error {
  const remedy = "Check that the folder is writable and the disk has room.";
  return new Error(`${path}: the report cannot be written (${errorMessage(cause)}). ${remedy}`, { cause });
}
