import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { JsonReporter, type JsonTestResults, type TestModule } from "vitest/node";

const DEFAULT_FILE = ".vitest/json/output.json";

/**
 * Vitest's JSON report, which `vitest-evals serve` reads. Its pass rate counts tests, and with the gate off a test passes
 * whatever it found. So here the row of a candidate that did not hold, or of an agent's trial that did not pass, reads
 * `failed`. `success` and the totals stay those of the run.
 */
export class VerdictJsonReporter extends JsonReporter {
  override writeReport(text: string): Promise<void> {
    return super.writeReport(withMisses(text));
  }

  /** Vitest 5 has no `writeReport`, so its file is corrected once it is written. */
  override async onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    await super.onTestRunEnd(modules);
    if ("writeReport" in JsonReporter.prototype) return;
    const { root, outputFile } = this.ctx.config;
    const named = this.options.outputFile ?? (typeof outputFile === "string" ? outputFile : outputFile?.json);
    const file = resolve(root, named ?? DEFAULT_FILE);
    if (existsSync(file)) await writeFile(file, withMisses(await readFile(file, "utf8")));
  }
}

function withMisses(text: string): string {
  const report: JsonTestResults = JSON.parse(text);
  for (const test of report.testResults.flatMap(({ assertionResults }) => assertionResults)) {
    const { agentprismEvals: own, eval: scored } = test.meta as typeof test.meta & { eval?: { avgScore: number } };
    const missed = own?.verdict ? scored?.avgScore === 0 : own?.agentTrial?.outcome === "fail";
    if (missed && test.status === "passed") test.status = "failed";
  }
  return JSON.stringify(report);
}
