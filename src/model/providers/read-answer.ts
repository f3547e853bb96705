import { WorkflowError } from "../../data/errors.js";
import { isRecord, type JsonObject } from "../../data/json.js";
import { schemaViolation } from "../../data/schema-check.js";
import type { ToolCallsAnswer } from "../conversation.js";
import type { Prepared } from "./prepare.js";
import type { Answer } from "./provider.js";
import { withoutReasoning } from "./reasoning.js";

const CODE_FENCE = /^```(?:json)?[ \t]*\r?\n(.*)```$/is;

/** A reply's tool calls, or its text, or the value that it holds under a schema. Throws the model's own failures. */
export function readAnswer({ ending, text: raw, calls }: Answer, prepared: Prepared): unknown {
  const { schema, adapted, json, question } = prepared;
  if (ending === "refused") throw failure("The model refused to answer.", "AGENT_REFUSED", raw);
  if (ending === "truncated") {
    throw failure(
      "The answer was cut short by the output cap (maxTokens) or the context window.",
      "AGENT_TRUNCATED",
      raw,
    );
  }
  if (ending === "off-schema") {
    throw failure("The provider could not hold the answer to its schema.", "SCHEMA_NONCOMPLIANCE", raw);
  }
  if (question.tools && calls.length > 0) return toolCallsOf(calls, prepared);

  const isAskedFor = (mark: string): boolean =>
    !json && JSON.stringify([question.system, question.turns]).includes(mark);
  // A mark inside a JSON string is text.
  const text = json && jsonIn(unfenced(raw)) !== undefined ? raw : withoutReasoning(raw, isAskedFor);
  if (text.trim() === "") throw failure("The model gave an empty answer.", "AGENT_EMPTY_OUTPUT", raw);
  if (!json) return text;

  const written = jsonIn(unfenced(text));
  if (written === undefined) throw failure("The answer is not JSON.", "SCHEMA_NONCOMPLIANCE", raw);
  if (!schema) return unfenced(text).trim();
  const value = adapted ? adapted.restore(written) : written;
  const violation = schemaViolation(schema, value);
  if (violation) throw failure(`The answer breaks its schema: ${violation}.`, "SCHEMA_NONCOMPLIANCE", raw);
  return value;
}

function toolCallsOf(calls: Answer["calls"], { tools }: Prepared): ToolCallsAnswer {
  const toolCalls = calls.map(({ name, arguments: given }) => {
    const tool = tools.find(({ sent }) => sent.name === name);
    const written = typeof given === "string" ? jsonIn(given.trim() || "{}") : (given ?? {});
    if (!isRecord(written)) {
      const raw = typeof given === "string" ? given : JSON.stringify(given);
      throw failure(`The arguments of the call to ${name} are not a JSON object.`, "SCHEMA_NONCOMPLIANCE", raw);
    }
    return { name: tool?.name ?? name, arguments: (tool ? tool.restore(written) : written) as JsonObject };
  });
  return { toolCalls };
}

function unfenced(text: string): string {
  return text.trim().replace(CODE_FENCE, "$1");
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function failure(message: string, code: string, raw: string): WorkflowError {
  return new WorkflowError(message, code, { recoverable: code !== "SCHEMA_NONCOMPLIANCE", details: { raw } });
}
