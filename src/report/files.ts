import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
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

/** The name of a report's files. The last whole `report` gives way only to another run that came to its end. */
export type ReportName = "report" | "dry-run" | "unfinished";

/** What is said of the last whole report while a later run is under way, and after one was killed. */
export const SUPERSEDED = "A later run did not finish. This is the report of an earlier one.";

const EXTENSIONS = ["json", "md", "html"];

/**
 * Writes the report's JSON, Markdown and HTML into `folder`, each whole or not at all, and gives their name. It is
 * synchronous so that a signal handler can call it, and the JSON goes first because the others can be made again from it.
 */
export function writeReport(folder: string, report: Report, kind: ReportName = "report"): ReportName {
  const write = (name: string, text: string): void => {
    const path = join(folder, name);
    try {
      mkdirSync(folder, { recursive: true });
      writeFileAtomic.sync(path, text, { fsync: false });
    } catch (error) {
      throw unwritable(path, error);
    }
  };
  const kept = kind === "report" ? undefined : wholeReportIn(folder);
  const name = kept ? kind : "report";
  write(".gitignore", "*\n");
  write(`${name}.json`, `${JSON.stringify(report)}\n`);
  write(`${name}.md`, renderMarkdown(report));
  write(`${name}.html`, renderHtml([{ name, report }]));
  // CI posts this file whatever became of the run.
  if (kept) write("report.md", renderMarkdown(kept, { warning: name === "unfinished" ? SUPERSEDED : undefined }));
  for (const other of ["dry-run", "unfinished"].filter((one) => one !== name))
    for (const extension of EXTENSIONS) rmSync(join(folder, `${other}.${extension}`), { force: true });
  return name;
}

/** Whether a report has estimates and nothing else. */
export function isEstimate({ suites, agentSuites }: Report): boolean {
  return suites.length > 0 && suites.every(({ dryRun }) => dryRun) && agentSuites.length === 0;
}

function wholeReportIn(folder: string): Report | undefined {
  try {
    const report: Report = JSON.parse(readFileSync(join(folder, "report.json"), "utf8"));
    const hasResults = report.suites.some(({ dryRun }) => !dryRun) || report.agentSuites.length > 0;
    return report.complete && hasResults && reportSchema.safeParse(report).success ? report : undefined;
  } catch {
    return undefined;
  }
}

/** The report saved at `path`. Anything else is an error that names the file and the field. */
export async function readReport(path: string): Promise<Report> {
  const value = await readJsonFile(path);
  if (isRecord(value) && typeof value.format === "number" && value.format > 3) {
    throw new Error(
      `${path}: the report is in format ${value.format}, and this version reads formats 1 to 3. Upgrade agentprism-evals.`,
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
