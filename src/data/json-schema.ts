import { z } from "zod";
import type { JsonSchema } from "./json.js";

/** A schema as a user may give it. */
export type SchemaOption = JsonSchema | z.core.$ZodType;

/** The JSON Schema of what a model must write to satisfy `schema`. */
export function toJsonSchema(schema: SchemaOption): JsonSchema {
  return "_zod" in schema ? z.toJSONSchema(schema as z.core.$ZodType, { io: "input" }) : schema;
}
