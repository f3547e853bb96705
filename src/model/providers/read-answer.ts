import { WorkflowError } from "../../data/errors.js";
import type { JsonSchema } from "../../data/json.js";
import { schemaViolation } from "../../data/schema-check.js";
import type { Adapted } from "./adapt-schema.js";
import type { Reply } from "./provider.js";

const CODE_FENCE = /^```(?:json)?[ \t]*\r?\n(.*)```$/is;

/** The text of a reply, or the value that it holds under `schema`. Throws the model's own failures. */
export function readAnswer(
  { ending, text }: Exclude<Reply, { ending: "error" }>,
  schema: JsonSchema | undefined,
  adapted: Adapted | undefined,
): unknown {
  const failure = (message: string, code: string): WorkflowError =>
    new WorkflowError(message, code, { recoverable: code !== "SCHEMA_NONCOMPLIANCE", details: { raw: text } });
  if (ending === "refused") throw failure("The model refused to answer.", "AGENT_REFUSED");
  if (ending === "truncated") {
    throw failure("The answer was cut short by the output cap (maxTokens) or the context window.", "AGENT_TRUNCATED");
  }
  if (ending === "off-schema")
    throw failure("The provider could not hold the answer to its schema.", "SCHEMA_NONCOMPLIANCE");
  if (text.trim() === "") throw failure("The model gave an empty answer.", "AGENT_EMPTY_OUTPUT");
  if (!schema) return text;

  let written: unknown;
  try {
    written = JSON.parse(text.trim().replace(CODE_FENCE, "$1"));
  } catch {
    throw failure("The answer is not JSON.", "SCHEMA_NONCOMPLIANCE");
  }
  const value = adapted ? adapted.restore(written) : written;
  const violation = schemaViolation(schema, value);
  if (violation) throw failure(`The answer breaks its schema: ${violation}.`, "SCHEMA_NONCOMPLIANCE");
  return value;
}
