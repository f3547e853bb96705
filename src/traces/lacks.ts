import type { BaselineCall } from "../baseline/baseline.js";
import { type Json, jsonIn } from "../data/json.js";
import type { ToolCallsAnswer } from "../model/conversation.js";
import type { Suppliable } from "./traced-call.js";
import { asFields, asList } from "./values.js";

const NAMES = { tools: "its tool definitions", schema: "the schema of its JSON answer" };
// Far beyond what text takes: about four bytes a token, and some hundred tokens that a provider adds.
const FEWEST_BYTES_A_TOKEN = 2;
const MOST_ADDED_TOKENS = 600;
const UNSEEN =
  "the model was sent far more tokens than the trace accounts for. " +
  "Images, a developer message, tools or earlier turns are missing from it: record with an instrumentation that keeps them.";

/** `call` as one that lacks these parts of its request and is untestable for that, or as one that lacks nothing. */
export function lacking(call: BaselineCall, lacks: Suppliable[]): BaselineCall {
  const { lacks: _lacks, untestable: _untestable, ...whole } = call;
  if (lacks.length === 0) return whole;
  const untestable =
    `its trace does not hold ${lacks.map((part) => NAMES[part]).join(" or ")}. ` +
    `Add requests: { ${JSON.stringify(call.step)}: { ${lacks.join(", ")} } } to the suite, in JSON Schema or zod.` +
    (lacks.includes("schema") ? " If the call had no schema, give schema: null." : "");
  return { ...whole, lacks, untestable };
}

/** The tools that an answer calls. Only for a call without a schema, whose other answers are text. */
export function toolCallsIn(result: Json | undefined): ToolCallsAnswer["toolCalls"] {
  return asList(asFields(result).toolCalls) as ToolCallsAnswer["toolCalls"];
}

/** Whether an answer is text that is a JSON object or list and nothing else, as under a schema. */
export function isJsonText(result: Json | undefined): result is string {
  return typeof result === "string" && /^\s*[[{]/.test(result) && jsonIn(result) !== undefined;
}

/**
 * One trace's calls, of which the `suspects` are untestable if their token counts show that something is missing.
 * An earlier turn's reasoning counts too, so only first turns are measured, and they speak for the rest of their step.
 */
export function withUnseenContent(calls: BaselineCall[], suspects: Set<number>): BaselineCall[] {
  const isSuspect = (call: BaselineCall): boolean => suspects.has(call.index) && !call.untestable;
  const steps = new Set(calls.filter((call) => isSuspect(call) && hasUnseenContent(call)).map(({ step }) => step));
  return calls.map((call) => (isSuspect(call) && steps.has(call.step) ? { ...call, untestable: UNSEEN } : call));
}

function hasUnseenContent({ prompt, options, usage }: BaselineCall): boolean {
  const { instructions, messages, images, tools, schema } = options;
  if (!usage || images || messages?.some(({ content }) => content.some(({ type }) => type !== "text"))) return false;
  const bytes = Buffer.byteLength(JSON.stringify([instructions, messages ?? prompt, tools, schema]));
  return usage.input + usage.cacheRead + usage.cacheWrite > bytes / FEWEST_BYTES_A_TOKEN + MOST_ADDED_TOKENS;
}
