import type { TestContext } from "vitest";
import type { HarnessRun } from "vitest-evals/harness";
import { redactor } from "../secrets/secrets.js";
import { publishable } from "./harness-run.js";
import { testFinder } from "./hooks.js";

/** Reporters copy no key that is a symbol. */
const SECRETS = Symbol.for("agentprism-evals.secrets");

/**
 * Makes the function with which a harness hands over a run. Its test gets the real text, or an assertion that no secret
 * was told would always hold, and what the test leaves for reporters is redacted when it ends. A run whose test is not
 * known is redacted at once. `publish` is what is done to the test.
 */
export function secretKeeper(
  publish = redactTest,
): <Run extends HarnessRun>(run: Run, secrets: string[], signal?: AbortSignal) => Run {
  const testOf = testFinder();
  return (run, secrets, signal) => {
    const test = testOf(signal);
    test?.context.onTestFinished(() => publish(test, secrets));
    const handed = test ? JSON.parse(JSON.stringify(run)) : publishable(run, secrets);
    return { ...handed, artifacts: { ...handed.artifacts, [SECRETS]: secrets } };
  };
}

/** Redacts what a test that has ended leaves for reporters. */
export function redactTest(test: TestContext["task"], secrets: string[]): void {
  const redact = redactor(secrets);
  Object.assign(test.meta, redact(test.meta));
  if (test.result?.errors) test.result.errors = redact(test.result.errors);
}

/** The credentials that a run of one of our harnesses was given, or used. */
export function secretsOf({ artifacts = {} }: HarnessRun): string[] {
  return Reflect.get(artifacts, SECRETS) ?? [];
}
