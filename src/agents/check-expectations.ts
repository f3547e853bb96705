import { errorMessage } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { shorten } from "../data/shorten.js";
import {
  type Expectation,
  type ExpectationContext,
  type ExpectationResult,
  finding,
  type Observed,
  type UnnamedResult,
} from "./observed.js";
import { describeCalls } from "./tool-expectations.js";
import { snapshot } from "./world.js";

const SIGNS = { pass: "✓", fail: "✗", unscored: "?" };
const LONGEST_QUOTE = 160;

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
    if (typeof expected === "function") {
      const name = expected.name || `check ${index + 1} (${quote(bodyOf(expected), context)})`;
      results.push({ name, ...(await callOwn(expected, observed, context)) });
    } else if (typeof expected?.check === "function") {
      results.push({ name: expected.name || `check ${index + 1}`, ...(await expected.check(observed, context)) });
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
async function callOwn(
  own: (run: never) => unknown,
  observed: Observed,
  context: ExpectationContext,
): Promise<UnnamedResult> {
  const read = new Set<string | symbol>();
  const get = (_: Observed, key: string | symbol): unknown => {
    read.add(key);
    return Reflect.get(observed, key);
  };
  try {
    const result = await own(new Proxy(observed, { get }) as never);
    const { pass, detail } = isRecord(result) ? result : { pass: result, detail: undefined };
    if (typeof pass === "boolean" && typeof detail === "string") return finding(pass, detail);
    if (typeof pass === "boolean") {
      const parts = [...read].map((key) => describePart(observed, key, context));
      const source = own.name ? `${quote(bodyOf(own), context)} ` : "";
      return finding(pass, [`${source}returned ${pass}`, ...parts].join("; "));
    }
    return { outcome: "unscored", detail: "the function must return true, false or { pass, detail }" };
  } catch (error) {
    return finding(false, `threw: ${errorMessage(error)}`);
  }
}

function describePart(observed: Observed, key: string | symbol, context: ExpectationContext): string {
  if (key === "toolCalls") return `it ${describeCalls(observed.toolCalls, context)}`;
  // A secret with a quote or a line end in it is not recognised once it is escaped.
  const json = JSON.stringify(snapshot(Reflect.get(observed, key)), (_, value) =>
    typeof value === "string" ? (context.redact?.(value) ?? value) : value,
  );
  return `${String(key)} was ${quote(json, context)}`;
}

/** A function's code, without an arrow's parameters or the names that Vite gives to imports. */
function bodyOf(own: (run: never) => unknown): string {
  return String(own)
    .replace(/^(async\s*)?(\w+|\([^)]*\))\s*=>/, "")
    .replace(/\(0,\s*__vi\w+__\.(\w+)\)|__vi\w+__\./g, "$1");
}

function quote(text: string, { redact = String }: ExpectationContext): string {
  return shorten(redact(text).replace(/\s+/g, " ").trim(), LONGEST_QUOTE);
}
