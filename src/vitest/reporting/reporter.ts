import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import picocolors from "picocolors";
import type {
  BaseSequencer,
  Reporter,
  SerializedError,
  TestCase,
  TestModule,
  TestSpecification,
  Vitest,
} from "vitest/node";
import { errorMessage } from "../../data/errors.js";
import { type BudgetLimits, shareOf } from "../../model/money/budget.js";
import { openLedger } from "../../model/money/ledger.js";
import { appendStepSummary, isEstimate, REPORT_FOLDER, type ReportName, writeReport } from "../../report/files.js";
import type { Report } from "../../report/report.js";
import { renderTerminal } from "../../report/terminal.js";
import { isDryRun } from "../../study/dry-run.js";
import { EVAL_FILE } from "../eval-files.js";
import { startLastRun } from "./answers-used.js";
import { collectReport, holdsEvals } from "./collect.js";
import { VerdictJsonReporter } from "./json-reporter.js";
import { ProgressLine } from "./progress.js";

const DEFAULT_COLUMNS = 80;
const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const MACHINE_READABLE = ["json", "junit", "tap", "tap-flat"];

/** Folds a run's trials into verdicts, prints them and writes the report. It may fail a run, and never clears one. */
export class EvalsReporter implements Reporter {
  /** What the run's suites may spend together, where it is not the default. */
  readonly budget: Partial<BudgetLimits> | undefined;
  readonly #forEvals: boolean;
  #vitest!: Vitest;
  #progress: ProgressLine | undefined;
  #files: string[] = [];
  #unsharded: readonly TestSpecification[] | undefined;
  #scratch: string | undefined;
  #endLastRun: ReturnType<typeof startLastRun> | undefined;

  /** With `evals`, the run is known to be for the evals. Otherwise the reporter is silent unless it finds some. */
  constructor(options: { evals?: boolean; budget?: Partial<BudgetLimits> } = {}) {
    this.budget = options.budget;
    this.#forEvals = options.evals ?? false;
  }

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
    const { shard, sequence } = vitest.config;
    if (!shard) return;
    // From 5.1 on, a reporter is told only of its shard's files, and the sequencer alone sees those of the whole run.
    const note = (files: TestSpecification[]): void => {
      this.#unsharded = [...files];
    };
    sequence.sequencer = class extends (sequence.sequencer as typeof BaseSequencer) {
      override shard(files: TestSpecification[]): Promise<TestSpecification[]> {
        note(files);
        return super.shard(files);
      }
    };
  }

  onTestRunStart(specifications: readonly TestSpecification[]): void {
    const { root, mergeReports } = this.#vitest.config;
    this.#files = (this.#unsharded ?? specifications).map(({ moduleId }) =>
      relative(root, moduleId).replaceAll("\\", "/"),
    );
    if (mergeReports) return;
    const ledger = this.#shareSettings(specifications);
    if (!this.#isForEvals()) return;
    this.#endLastRun = startLastRun(root, dirname(ledger));
    // If the run is killed, an earlier run's verdicts must not pass for its own.
    const problems = ["The run did not finish."];
    this.#save(
      { format: 3, complete: false, problems, suites: [], agentSuites: [] },
      isDryRun() ? "dry-run" : "unfinished",
    );
    this.#progress = new ProgressLine(openLedger(ledger), shareOf(this.budget, this.#shards()).usd);
    for (const signal of SIGNALS) process.prependOnceListener(signal, this.#interrupt);
  }

  onTestModuleCollected(module: TestModule): void {
    this.#progress?.expect(module);
  }

  onUserConsoleLog(): void {
    this.#progress?.clear();
  }

  onTestCaseResult(test: TestCase): void {
    this.#progress?.finish(test);
  }

  onTestModuleEnd(module: TestModule): void {
    if (this.#vitest.config.shard && this.#isForEvals()) module.meta().agentprismEvals = { allFiles: this.#files };
  }

  onTestRunEnd(modules: readonly TestModule[], errors: readonly SerializedError[], reason: string): void {
    if (this.#isForEvals() || modules.some(holdsEvals)) this.#finish(modules, errors, reason === "interrupted");
    this.#removeScratch();
  }

  /** Vitest exits a millisecond after a signal, so this does all its work at once. */
  readonly #interrupt = (): void => {
    void this.#vitest.cancelCurrentRun("keyboard-input");
    this.#finish(this.#vitest.state.getTestModules(), [], true);
    this.#removeScratch();
  };

  /** Tells every worker the run's limits, and the file in which they all keep account of one budget. */
  #shareSettings(specifications: readonly TestSpecification[]): string {
    this.#scratch = mkdtempSync(join(tmpdir(), "agentprism-evals-run-"));
    const shared = {
      budget: this.budget,
      shards: this.#shards(),
      scratch: this.#scratch,
      ledger: join(this.#scratch, "ledger.jsonl"),
      startedAt: new Date().toISOString(),
    };
    for (const project of new Set(specifications.map((one) => one.project))) {
      const { root, maxConcurrency, testTimeout } = project.config;
      project.provide("agentprismEvals", { root, concurrency: maxConcurrency, timeout: testTimeout, ...shared });
    }
    return shared.ledger;
  }

  /** How many shards have work to do. A file is never split. */
  #shards(): number {
    return Math.min(this.#vitest.config.shard?.count ?? 1, Math.max(1, this.#files.length));
  }

  #removeScratch(): void {
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true });
  }

  #isForEvals(): boolean {
    return this.#forEvals || this.#files.some((file) => EVAL_FILE.test(file));
  }

  #finish(modules: readonly TestModule[], errors: readonly SerializedError[], interrupted: boolean): void {
    this.#progress?.stop();
    for (const signal of SIGNALS) process.off(signal, this.#interrupt);
    const { config, logger } = this.#vitest;
    const report = collectReport(modules, {
      errors,
      interrupted,
      dryRun: isDryRun(),
      shard: Boolean(config.shard),
      root: config.root,
    });
    this.#endLastRun?.(modules, { errors, interrupted, dryRun: isDryRun(), shard: Boolean(config.shard) });
    if (report.problems.length > 0) process.exitCode ||= 1;

    const text = renderTerminal(report, {
      columns: process.stdout.columns || Number(process.env.COLUMNS) || DEFAULT_COLUMNS,
      color: picocolors.isColorSupported && (process.stdout.isTTY || Boolean(process.env.FORCE_COLOR)),
    });
    const kind = isDryRun() || isEstimate(report) ? "dry-run" : interrupted ? "unfinished" : "report";
    const saved = this.#save(report, kind, { summary: !config.shard });
    const operand = saved === "report" ? "" : ` ${REPORT_FOLDER}/${saved}.json`;
    const footer = saved
      ? `Details: ${REPORT_FOLDER}/${saved}.html, or npx agentprism-evals report${operand} --verbose`
      : "";
    logger[this.#stdoutIsTaken() ? "error" : "log"](`${text}${footer}`);
  }

  #save(report: Report, kind: ReportName, { summary = false } = {}): ReportName | undefined {
    try {
      const name = writeReport(join(this.#vitest.config.root, REPORT_FOLDER), report, kind);
      if (summary) appendStepSummary(report);
      return name;
    } catch (error) {
      this.#vitest.logger.error(errorMessage(error));
      process.exitCode ||= 1;
      return undefined;
    }
  }

  #stdoutIsTaken(): boolean {
    const { reporters, outputFile } = this.#vitest.config;
    return reporters.some((given) => {
      const reporter = given instanceof VerdictJsonReporter ? (["json", given.options] as const) : given;
      if (!Array.isArray(reporter) || !MACHINE_READABLE.includes(reporter[0])) return false;
      const named = typeof outputFile === "string" ? outputFile : outputFile?.[reporter[0]];
      return !named && !("outputFile" in (reporter[1] ?? {}));
    });
  }
}
