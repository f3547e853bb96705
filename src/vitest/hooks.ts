import { afterAll, afterEach, beforeAll, beforeEach, onTestFinished, type TestContext, TestRunner } from "vitest";
import { isDryRun } from "../study/dry-run.js";

/** Runs `cleanUp` after the suite that is being declared or, inside a test, after that test. */
export function afterUse(cleanUp: () => unknown): void {
  (TestRunner.getCurrentTest() ? onTestFinished : afterAll)(async () => void (await cleanUp()));
}

/** Runs `cleanUp` after each test of the suite that is being declared, with that test's signal. */
export function afterEachUse(cleanUp: (signal: AbortSignal) => unknown): void {
  (TestRunner.getCurrentTest() ? onTestFinished : afterEach)(async ({ signal }) => void (await cleanUp(signal)));
}

/** Makes the function with which a harness finds the test that runs it, by that test's signal. */
export function testFinder(): (signal: AbortSignal | undefined) => TestContext["task"] | undefined {
  const tests = new WeakMap<AbortSignal, TestContext["task"]>();
  const current = TestRunner.getCurrentTest();
  if (current) tests.set(current.context.signal, current);
  else beforeEach(({ signal, task }) => void tests.set(signal, task));
  return (signal) => signal && tests.get(signal);
}

/** Makes the function with which a harness skips its test, known by its signal, in a dry run. */
export function dryRunGuard(): (signal: AbortSignal | undefined) => void {
  if (!isDryRun()) return () => {};
  const [testOf, current] = [testFinder(), TestRunner.getCurrentTest()];
  return (signal) => {
    (testOf(signal) ?? current)?.context.skip("a dry run");
    throw new Error("This is a dry run, in which nothing is called. Unset AGENTPRISM_EVALS_DRY_RUN.");
  };
}

/** Does `prepare`, and fails the file if that is not awaited: Vitest would drop the suite without a word. */
export async function awaited(what: string, prepare: (declared: () => void) => Promise<void>): Promise<void> {
  let inTime = false;
  const declared = (): void => {
    inTime = true;
  };
  if (!TestRunner.getCurrentTest()) {
    beforeAll(() => {
      if (!inTime) throw new Error(`${what} was not awaited, so its tests are lost. Put await before it.`);
    });
  }
  await prepare(declared).catch((error) => {
    declared();
    throw error;
  });
}
