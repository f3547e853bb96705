import type { HarnessRun } from "vitest-evals/harness";
import { testFinder } from "../hooks.js";
import { publishTest } from "../reporting/publish-test.js";
import { publishable } from "./harness-run.js";
import { RunHandle } from "./run-handle.js";

/**
 * Makes the function with which a harness hands over a run. Its test gets the real text, or an assertion that no secret
 * was told would always hold, and what the test leaves for reporters is redacted when it ends. A run whose test is not
 * known is redacted at once.
 */
export function secretKeeper(): <Run extends HarnessRun>(run: Run, secrets: string[], signal?: AbortSignal) => Run {
  const testOf = testFinder();
  return (run, secrets, signal) => {
    const test = testOf(signal);
    test?.context.onTestFinished(() => publishTest(test, secrets));
    const handed = test ? JSON.parse(JSON.stringify(run)) : publishable(run, secrets);
    const agentprismEvals = new RunHandle({ ...RunHandle.of(run), secrets });
    return { ...handed, artifacts: { ...run.artifacts, ...handed.artifacts, agentprismEvals } };
  };
}

/** The credentials that a run of one of our harnesses was given, or used. */
export function secretsOf(run: HarnessRun): string[] {
  return RunHandle.of(run).secrets ?? [];
}
