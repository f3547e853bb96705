import { JsonReporter, type JsonTestResults } from "vitest/node";

/**
 * Vitest's JSON report, which `vitest-evals serve` reads. Its pass rate counts tests, and with the gate off a test passes
 * whatever it found. So here the row of a candidate that did not hold, or of an agent's trial that did not pass, reads
 * `failed`. `success` and the totals stay those of the run.
 */
export class VerdictJsonReporter extends JsonReporter {
  override writeReport(text: string): Promise<void> {
    const report: JsonTestResults = JSON.parse(text);
    for (const test of report.testResults.flatMap(({ assertionResults }) => assertionResults)) {
      const { agentprismEvals: own, eval: scored } = test.meta as typeof test.meta & { eval?: { avgScore: number } };
      const missed = own?.verdict ? scored?.avgScore === 0 : own?.agentTrial?.outcome === "fail";
      if (missed && test.status === "passed") test.status = "failed";
    }
    return super.writeReport(JSON.stringify(report));
  }
}
