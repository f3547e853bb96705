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
