import { afterAll, afterEach, onTestFinished, TestRunner } from "vitest";

/** Runs `cleanUp` after the suite that is being declared or, inside a test, after that test. */
export function afterUse(cleanUp: () => unknown): void {
  (TestRunner.getCurrentTest() ? onTestFinished : afterAll)(async () => void (await cleanUp()));
}

/** Runs `cleanUp` after each test of the suite that is being declared, with that test's signal. */
export function afterEachUse(cleanUp: (signal: AbortSignal) => unknown): void {
  (TestRunner.getCurrentTest() ? onTestFinished : afterEach)(async ({ signal }) => void (await cleanUp(signal)));
}
