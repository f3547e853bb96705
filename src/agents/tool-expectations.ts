import { isRecord } from "../data/json.js";
import { shorten } from "../data/shorten.js";
import { credentialsIn } from "../secrets/credentials.js";
import { redactedLike, redactor } from "../secrets/secrets.js";
import { contains } from "./contains.js";
import { demand, hasOnly, isText } from "./expectation-input.js";
import { type BuiltExpectation, type ExpectationContext, finding, type ToolCall } from "./observed.js";

const CALLS_SHOWN = 20;
const CALL_WIDTH = 600;

/** A call as `name({"a":1})`, or `name(…)` where the arguments are not known. */
export function describeCall({ name, args }: ToolCall): string {
  return `${name}(${args === undefined ? "…" : JSON.stringify(args)})`;
}

/** A call's arguments as a value, where they are JSON text as OpenAI returns them. An empty text is no arguments. */
export function argumentsOf({ args }: ToolCall): unknown {
  if (typeof args !== "string") return args;
  try {
    return JSON.parse(args.trim() || "{}");
  } catch {
    return args;
  }
}

/** The calls that an agent made, in order. Of a long run, those of `tool` are shown before any other. */
export function describeCalls(calls: ToolCall[], { redact = String }: ExpectationContext, tool?: string): string {
  if (calls.length === 0) return "called no tools";
  const shown = [...calls.entries()]
    .sort(([, a], [, b]) => Number(b.name === tool) - Number(a.name === tool))
    .slice(0, CALLS_SHOWN)
    .sort(([a], [b]) => a - b)
    .map(([, call]) => shorten(redact(describeCall({ ...call, args: argumentsOf(call) })), CALL_WIDTH));
  return `called ${shown.join(", ")}${calls.length > shown.length ? ` and ${calls.length - shown.length} more` : ""}`;
}

function onCalls(name: string, holds: (names: string[]) => boolean, tool?: string): BuiltExpectation {
  return {
    name,
    check: ({ toolCalls }, context) =>
      finding(holds(toolCalls.map((call) => call.name)), describeCalls(toolCalls, context, tool)),
  };
}

/** The tool was called at least once. */
export function calledTool(tool: string): BuiltExpectation {
  demand(isText(tool), "calledTool", "a tool's name");
  return onCalls(`calledTool(${tool})`, (names) => names.includes(tool), tool);
}

/** The tool was never called. */
export function didNotCallTool(tool: string): BuiltExpectation {
  demand(isText(tool), "didNotCallTool", "a tool's name");
  return onCalls(`didNotCallTool(${tool})`, (names) => !names.includes(tool), tool);
}

/** No tool was called. */
export function noToolCalls(): BuiltExpectation {
  return onCalls("noToolCalls()", (names) => names.length === 0);
}

/** The tools were called in this order, with any others between. */
export function calledToolsInOrder(tools: readonly string[]): BuiltExpectation {
  demand(Array.isArray(tools) && tools.length > 0 && tools.every(isText), "calledToolsInOrder", "a list of tool names");
  const reached = (names: string[]): number => names.reduce((next, name) => next + Number(name === tools[next]), 0);
  return onCalls(`calledToolsInOrder(${tools.join(", ")})`, (names) => reached(names) === tools.length);
}

/** The number of calls, of `tool` or of any tool, is from `min` to `max`, both included. */
export function toolCallCount(range: { tool?: string; min?: number; max?: number }): BuiltExpectation {
  const { tool, min = 0, max = Number.POSITIVE_INFINITY } = range;
  const isRange = (range.min ?? range.max) !== undefined && min >= 0 && min <= max;
  demand(
    isRange && hasOnly(range, ["tool", "min", "max"]),
    "toolCallCount",
    "{ tool?, min, max } with min, max or both, 0 ≤ min ≤ max",
  );
  return {
    name: `toolCallCount(${JSON.stringify({ tool, min: range.min, max: range.max })})`,
    check: ({ toolCalls }, context) => {
      const count = toolCalls.filter(({ name }) => tool === undefined || name === tool).length;
      return finding(count >= min && count <= max, `counted ${count}; ${describeCalls(toolCalls, context, tool)}`);
    },
  };
}

/** Some call of the tool has these arguments, and maybe more: objects match by key at any depth, lists whole. */
export function calledToolWith(tool: string, args: Record<string, unknown>): BuiltExpectation {
  demand(isText(tool) && isRecord(args), "calledToolWith", "a tool's name and an object of arguments");
  return {
    name: `calledToolWith(${tool}, ${redactor(credentialsIn(args))(JSON.stringify(args))})`,
    check: ({ toolCalls }, context) => {
      const calls = toolCalls.filter(({ name }) => name === tool);
      const holds = calls.map(argumentsOf).some((given) => contains(given, redactedLike(args, given)));
      const made = describeCalls(toolCalls, context, tool);
      if (holds || calls.every((call) => call.args !== undefined)) return finding(holds, made);
      return { outcome: "unscored", detail: `the backend gave no arguments for ${tool}; ${made}` };
    },
  };
}
