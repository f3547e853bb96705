import { isRecord, type JsonSchema, sha256 } from "../../data/json.js";
import { resolveRef } from "../../data/schema-ref.js";
import type { ToolDefinition } from "../conversation.js";
import { adaptSchema, type SchemaDialect } from "./adapt-schema.js";

/** A tool as a provider accepts it, and the way back to the original's name and arguments. */
export interface AdaptedTool {
  sent: ToolDefinition;
  name: string;
  restore(input: unknown): unknown;
}

/** A tool's name within the characters and the length that both providers allow. Distinct names stay distinct. */
export function sendableName(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, 57)}_${sha256(name).slice(0, 6)}`;
}

/** A strict tool stays strict if there is a `dialect`, and that can express its parameters. */
export function adaptTool(tool: ToolDefinition, dialect: SchemaDialect | undefined): AdaptedTool {
  const { name, description, strict } = tool;
  const parameters = withObjectRoot(tool.parameters);
  const isMap = !tool.parameters.properties && tool.parameters.additionalProperties !== false;
  const adapted = strict && dialect && !isMap ? adaptSchema(parameters, dialect) : undefined;
  const sent = { name: sendableName(name), description };
  if (adapted) return { name, sent: { ...sent, parameters: adapted.schema, strict }, restore: adapted.restore };
  return { name, sent: { ...sent, parameters: withItems(parameters) }, restore: (input) => input };
}

/** Both providers want an object with `properties` at the root, and refuse a union there. Its fields are pooled. */
function withObjectRoot(schema: JsonSchema): JsonSchema {
  const resolved = (node: unknown): JsonSchema => {
    const { $ref, ...own } = isRecord(node) ? node : {};
    const target = typeof $ref === "string" ? resolveRef($ref, schema) : undefined;
    return { ...(isRecord(target) && target), ...own };
  };
  const { anyOf, oneOf, allOf, not, ...root } = resolved(schema);
  const rules = JSON.stringify({ anyOf, oneOf, allOf, not });
  if (rules === "{}") return { ...root, type: "object", properties: root.properties ?? {} };
  const forms = new Map<string, unknown[]>();
  for (const { properties } of [root, ...[anyOf, oneOf, allOf].flat().map(resolved)]) {
    for (const [name, form] of Object.entries(properties ?? {})) forms.set(name, [...(forms.get(name) ?? []), form]);
  }
  const properties = Object.fromEntries([...forms].map(([name, all]) => [name, all[1] ? { anyOf: all } : all[0]]));
  return { ...root, type: "object", properties, description: [root.description, rules].filter(Boolean).join(" ") };
}

/** OpenAI refuses a list that does not state its `items`. */
function withItems(schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema), (_, node) =>
    isRecord(node) && [node.type].flat().includes("array") && !node.items ? { ...node, items: {} } : node,
  );
}
