import * as z from "zod";
import { errorMessage } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { expectation } from "./expectation.js";
import type { BuiltExpectation } from "./observed.js";

/** Reads `schema` and builds an expectation from it. What the builder refuses becomes an issue at this key. */
function built<T>(
  schema: z.ZodType<T>,
  build: (value: T) => BuiltExpectation,
): z.ZodType<BuiltExpectation | undefined> {
  return schema
    .transform((value, context) => {
      try {
        return build(value);
      } catch (error) {
        context.addIssue({ code: "custom", message: errorMessage(error) });
        return z.NEVER;
      }
    })
    .optional();
}

/** An object, or the value of its main key alone. */
function withShorthand<T>(key: string, schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((value) => (isRecord(value) ? value : { [key]: value }), schema);
}

const count = z.int().optional();
// Not z.record, which drops a `__proto__` key.
const args = z.custom<Record<string, unknown>>(isRecord, "expected an object of arguments");

const KINDS = {
  calledTool: built(z.string(), expectation.calledTool),
  didNotCallTool: built(z.string(), expectation.didNotCallTool),
  noToolCalls: built(z.literal(true), expectation.noToolCalls),
  calledToolWith: built(z.strictObject({ tool: z.string(), args }), (call) =>
    expectation.calledToolWith(call.tool, call.args),
  ),
  toolCallCount: built(
    z.strictObject({ tool: z.string().optional(), min: count, max: count }),
    expectation.toolCallCount,
  ),
  calledToolsInOrder: built(z.array(z.string()), expectation.calledToolsInOrder),
  finalTextContains: built(
    withShorthand("text", z.strictObject({ text: z.string(), ignoreCase: z.boolean().optional() })),
    ({ text, ...options }) => expectation.finalTextContains(text, options),
  ),
  finalTextEquals: built(z.string(), expectation.finalTextEquals),
  finalTextMatches: built(
    withShorthand("regex", z.strictObject({ regex: z.string().min(1), flags: z.string().optional() })),
    ({ regex, flags }) => expectation.finalTextMatches(new RegExp(regex, flags)),
  ),
  finalNumberEquals: built(
    withShorthand("value", z.strictObject({ value: z.number(), tolerance: z.number().optional() })),
    ({ value, ...options }) => expectation.finalNumberEquals(value, options),
  ),
  finalJsonMatches: built(z.unknown(), expectation.finalJsonMatches),
  noError: built(z.literal(true), expectation.noError),
  tokensUnder: built(z.number(), expectation.tokensUnder),
  latencyUnder: built(z.number(), expectation.latencyUnder),
  judgedBy: built(z.string(), expectation.judgedBy),
} satisfies Record<keyof typeof expectation, unknown>;

/**
 * One expectation as a case file writes it: `{ calledTool: "search" }`, or the bare name of one that takes nothing,
 * `"noError"`. Parses to the built expectation.
 */
export const expectationSchema: z.ZodType<BuiltExpectation> = z
  .preprocess(
    (value) => (typeof value === "string" && value !== "finalJsonMatches" ? { [value]: true } : value),
    z.strictObject(KINDS, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `unknown expectation ${issue.keys.map((key) => JSON.stringify(key)).join(", ")}. Use one of ${Object.keys(KINDS).join(", ")}`
          : undefined,
    }),
  )
  .transform((kinds, context) => {
    const [only, ...others] = Object.values(kinds).filter((kind) => kind !== undefined);
    if (only && others.length === 0) return only;
    context.addIssue({ code: "custom", message: "write one expectation to each item of the list" });
    return z.NEVER;
  });
