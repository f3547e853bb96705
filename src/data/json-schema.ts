import * as z from "zod";
import type { JsonSchema } from "./json.js";
import { schemaViolation } from "./schema-check.js";

/** A schema as a user may give it. */
export type SchemaOption = JsonSchema | z.core.$ZodType;

/** The JSON Schema of what a model must write to satisfy `schema`. A part that JSON Schema lacks allows any value. */
export function toJsonSchema(schema: SchemaOption): JsonSchema {
  if (isZod(schema)) return z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  if (typeof schema.safeParse === "function")
    throw new Error('A schema must be JSON Schema or made with zod 4. With zod 3.25, import z from "zod/v4".');
  return schema;
}

/** The first way in which `value` breaks `schema`, zod's refinements included; `undefined` if it fits. */
export async function violationOf(schema: SchemaOption, value: unknown): Promise<string | undefined> {
  if (!isZod(schema)) return schemaViolation(toJsonSchema(schema), value);
  const issue = (await z.safeParseAsync(schema, value)).error?.issues[0];
  return issue && `${z.core.toDotPath(issue.path) || "the answer"}: ${issue.message}`.replace(/\s+/g, " ");
}

function isZod(schema: SchemaOption): schema is z.core.$ZodType {
  return "_zod" in schema;
}
