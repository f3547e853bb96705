import { isRecord, type JsonSchema } from "../../data/json.js";
import { resolveRef } from "../../data/schema-ref.js";

/** Thrown for a schema that structured output cannot express. */
export class Inexpressible extends Error {}

/** One level of a schema: a union, or a single type. `refs` are the references that led to it. */
type SchemaLevel = { refs: string[] } & (
  | { branches: JsonSchema[]; description: unknown }
  | { node: JsonSchema; type: unknown; values: unknown[] | undefined }
);

/** Reduces JSON Schema's many ways to say one thing: references, `allOf`, `oneOf`, type lists, `nullable`, `const`. */
export function readShape(node: unknown, root: JsonSchema, refs: string[]): SchemaLevel {
  if (!isRecord(node)) throw new Inexpressible();
  const { $ref, allOf, ...own } = node;
  if (typeof $ref === "string") {
    if (!$ref.startsWith("#/") || refs.includes($ref) || allOf) throw new Inexpressible();
    return readShape(merge(resolveRef($ref, root), own), root, [...refs, $ref]);
  }
  if (Array.isArray(allOf)) {
    if (allOf.length !== 1) throw new Inexpressible();
    return readShape(merge(allOf[0], own), root, refs);
  }
  const { anyOf, oneOf, description, nullable, ...shared } = own;
  const branches = anyOf ?? oneOf;
  if (Array.isArray(branches)) return { refs, description, branches: branches.map((branch) => merge(branch, shared)) };

  const values = "const" in node ? [node.const] : Array.isArray(node.enum) ? node.enum : undefined;
  const implied = node.properties ? "object" : node.items ? "array" : [];
  const declared = [node.type ?? implied, nullable === true ? "null" : []].flat();
  const types = values ? [...new Set(values.map(typeOf))] : declared;
  if (types.length === 0) throw new Inexpressible();
  if (types.length === 1) return { refs, node, type: types[0], values };
  const only = (type: unknown): JsonSchema =>
    type === "null" ? { type } : { ...shared, type, enum: values?.filter((value) => typeOf(value) === type) };
  return { refs, description, branches: types.map(only) };
}

/** A schema with the keywords that stood beside the reference or union that holds it. */
function merge(inner: unknown, outer: JsonSchema): JsonSchema {
  if (!isRecord(inner)) throw new Inexpressible();
  if (["properties", "required", "items", "anyOf", "oneOf"].some((keyword) => keyword in inner && keyword in outer)) {
    throw new Inexpressible();
  }
  return { ...outer, ...inner, description: outer.description ?? inner.description };
}

function typeOf(value: unknown): string {
  return value === null ? "null" : typeof value;
}
