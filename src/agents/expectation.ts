import { demand } from "./expectation-input.js";
import { judgedBy } from "./judged-by.js";
import { type BuiltExpectation, finding } from "./observed.js";
import * as text from "./text-expectations.js";
import * as tools from "./tool-expectations.js";

/** Builders for what an agent's run should do. */
export const expectation = {
  calledTool: tools.calledTool,
  didNotCallTool: tools.didNotCallTool,
  noToolCalls: tools.noToolCalls,
  calledToolWith: tools.calledToolWith,
  toolCallCount: tools.toolCallCount,
  calledToolsInOrder: tools.calledToolsInOrder,
  ...text,
  judgedBy,
  /** The run reported no error. */
  noError: (): BuiltExpectation => ({
    name: "noError()",
    check: ({ error }) => (error === undefined ? finding(true, "no error") : finding(false, `error: ${error}`)),
  }),
  /** The run used fewer tokens than `limit`. It does not pass if it reported none. */
  tokensUnder: (limit: number): BuiltExpectation => under("tokensUnder", limit, "tokens", "tokens"),
  /** The run took less than `milliseconds`. */
  latencyUnder: (milliseconds: number): BuiltExpectation => under("latencyUnder", milliseconds, "latencyMs", "ms"),
};

function under(builder: string, limit: number, measure: "tokens" | "latencyMs", unit: string): BuiltExpectation {
  demand(Number.isFinite(limit) && limit > 0, builder, "a number above 0");
  return {
    name: `${builder}(${limit})`,
    check: ({ [measure]: value }) =>
      typeof value === "number"
        ? finding(value < limit, `took ${Math.round(value)} ${unit}`)
        : { outcome: "unscored", detail: `${measure} not reported` },
  };
}
