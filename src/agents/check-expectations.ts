import { errorMessage } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import {
  type Expectation,
  type ExpectationContext,
  type ExpectationResult,
  type Finding,
  finding,
  type Observed,
} from "./observed.js";
import { describeCalls } from "./tool-expectations.js";

const SIGNS = { pass: "✓", fail: "✗", unscored: "?" };

/**
 * Checks every expectation, in order, whether or not the earlier ones held or the run has an `error`.
 * Rejects with the judge's own error when it could not be reached or paid.
 */
export async function checkExpectations<World>(
  list: readonly Expectation<World>[],
  observed: Observed<World>,
  context: ExpectationContext = {},
): Promise<ExpectationResult[]> {
  const results: ExpectationResult[] = [];
  for (const [index, expected] of list.entries()) {
    const name = expected?.name || `expectation ${index + 1}`;
    if (typeof expected === "function") {
      results.push({ name, ...(await callOwn(() => expected(observed as never), observed, context)) });
    } else if (typeof expected?.check === "function") {
      results.push({ name, ...(await expected.check(observed, context)) });
    } else {
      throw new Error(`Item ${index + 1} is not an expectation. Make one with expectation.*, or give a function.`);
    }
  }
  return results;
}

/** How a run ended, with a line for each result. A run with an error cannot pass. */
export function sumUp(
  results: ExpectationResult[],
  error: string | undefined,
): { outcome: ExpectationResult["outcome"] | "error"; reason: string } {
  const lines = results.map(
    ({ name, outcome, detail }) => `${SIGNS[outcome]} ${name}${outcome === "pass" ? "" : `: ${detail}`}`,
  );
  if (error !== undefined)
    return { outcome: "error", reason: [`✗ the run ended in an error: ${error}`, ...lines].join("\n") };
  const worst = (["fail", "unscored"] as const).find((outcome) => results.some((result) => result.outcome === outcome));
  return { outcome: worst ?? "pass", reason: lines.join("\n") };
}

/** Only a plain yes passes: a function that forgets to return, or returns a list, must not turn a run green. */
async function callOwn(call: () => unknown, { toolCalls }: Observed, context: ExpectationContext): Promise<Finding> {
  try {
    const result = await call();
    const { pass, detail } = isRecord(result) ? result : { pass: result, detail: undefined };
    if (typeof pass === "boolean")
      return finding(pass, typeof detail === "string" ? detail : describeCalls(toolCalls, context));
    return { outcome: "unscored", detail: "the function must return true, false or { pass, detail }" };
  } catch (error) {
    return finding(false, `threw: ${errorMessage(error)}`);
  }
}
