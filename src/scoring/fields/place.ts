import { isRecord, type Json, type JsonSchema, own } from "../../data/json.js";
import { type SchemaOption, toJsonSchema } from "../../data/json-schema.js";
import { resolveRef } from "../../data/schema-ref.js";
import type { ToolDefinition } from "../../model/conversation.js";
import type { FieldRule, Fields } from "./field.js";
import { callsSchema, TOOL_CALL, TOOL_CALLS } from "./tool-calls.js";

/** What a request says about the form of its answer. */
export interface Shape {
  /** It tells enums, formats, tuples and optional properties from free text and lists. */
  schema?: SchemaOption;
  /** With tools, an answer may be `{ toolCalls }`, whose arguments follow their own tool's schema. */
  tools?: ToolDefinition[];
}

/** What is known about an answer before it is read. */
export interface FieldOptions extends Shape {
  fields?: Fields;
}

/** A position in an answer, with the schemas and the rule that apply there. */
export interface Place {
  /** `findings[2].line` */
  path: string;
  /** `findings[].line` */
  field: string;
  rule: FieldRule | undefined;
  /** Every schema that may describe the value, with references and unions unfolded. */
  schemas: JsonSchema[];
  /** The schema in which a `$ref` is looked up. */
  document: JsonSchema | undefined;
  options: FieldOptions;
}

/** The place of the whole answer. */
export function rootPlace(options: FieldOptions): Place {
  const document = options.schema && toJsonSchema(options.schema);
  const calls = options.tools?.length ? { properties: { [TOOL_CALLS]: callsSchema(options.tools) } } : undefined;
  const schemas = unfold([document, calls], document);
  return { path: "", field: "", rule: ruleAt("", options), schemas, document, options };
}

/** The place of `key` in the object at `parent`. `holder`, that object, picks the branch of a tagged union. */
export function memberPlace(parent: Place, key: string, holder?: Record<string, unknown>): Place {
  const join = (path: string): string => {
    if (/^$|[.[\]]/.test(key)) return `${path}[${JSON.stringify(key)}]`;
    return path ? `${path}.${key}` : key;
  };
  const { tools } = parent.options;
  if (tools?.length && parent.field === TOOL_CALL && key === "arguments") {
    const schemas = tools.filter(({ name }) => !holder || name === holder.name).map(({ parameters }) => parameters);
    return childPlace({ ...parent, document: schemas[0] }, join(parent.path), join(parent.field), schemas);
  }
  const schemas = parent.schemas
    .filter((schema) => !holder || fitsTags(schema, holder))
    .flatMap((schema) => memberSchemas(schema, key));
  return childPlace(parent, join(parent.path), join(parent.field), schemas);
}

/** The place of item `index` in the list at `parent`. */
export function itemPlace(parent: Place, index: number): Place {
  const schemas = parent.schemas.map((schema) => tupleOf(schema)?.[index] ?? schema.items);
  return childPlace(parent, `${parent.path}[${index}]`, `${parent.field}[]`, schemas);
}

/** The schemas of a tuple's positions, in either draft's spelling. */
export function tupleOf(schema: JsonSchema): unknown[] | undefined {
  return [schema.prefixItems, schema.items].find(Array.isArray);
}

/** The properties that the schema lets the object `holder` leave out, each with its `default` if it has one. */
export function optionalMembers(
  parent: Place,
  holder: Record<string, unknown>,
): { key: string; place: Place; default?: Json }[] {
  const schemas = parent.schemas.filter((schema) => fitsTags(schema, holder));
  const keys = new Set(schemas.flatMap(({ properties }) => (isRecord(properties) ? Object.keys(properties) : [])));
  for (const key of schemas.flatMap(({ required }) => required)) keys.delete(key as string);
  if (parent.field === "" && parent.options.tools?.length) keys.delete(TOOL_CALLS);
  return [...keys].map((key) => {
    const place = memberPlace(parent, key, holder);
    return { key, place, default: place.schemas.find((schema) => schema.default != null)?.default as Json | undefined };
  });
}

/** Whether a value is one of a fixed few: a boolean, or a member of the schema's enum. */
export function isLabel(value: Json, place: Place): boolean {
  return typeof value === "boolean" || place.schemas.some((schema) => names(schema, value));
}

/** Whether the field `inner` lies inside the field `outer`. */
export function isBelow(inner: string, outer: string): boolean {
  return outer === "" ? inner !== "" : inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
}

/** How a string is compared: to the character, trimmed, or by the judge. */
export function stringKind(text: string, place: Place): "exact" | "token" | "text" {
  if (place.rule?.kind === "text") return "text";
  if (place.rule?.kind === "exact" || place.schemas.some((schema) => pins(schema, text))) return "exact";
  return /^[!-~]*$/.test(text.trim()) ? "token" : "text";
}

/** How two lists are compared. The reference decides. Whatever is added to an empty one is extra. */
export function listKind(reference: Json[], answer: Json[], place: Place): "ordered" | "text" | "multiset" {
  const rule = place.rule?.kind;
  if (rule === "subset" || rule === "superset") return "multiset";
  if (rule === "ordered" || rule === "exact" || place.schemas.some(tupleOf)) return "ordered";
  if (reference.length === 0) return "multiset";
  const isNumber = (item: Json): boolean => typeof item === "number";
  if (reference.some(isNumber) && reference.every((item) => item === null || isNumber(item))) return "ordered";
  const inside = itemPlace(place, 0);
  if (inside.rule?.kind === "custom" || inside.rule?.kind === "ignore") return "multiset";
  const isText = (item: Json): boolean => typeof item === "string" && stringKind(item, inside) === "text";
  return reference.every(isText) && answer.every((item) => typeof item === "string") ? "text" : "multiset";
}

/** Free text in the form in which equal means equal. Not NFKC, which would take 2² for 22. */
export function normalText(text: string): string {
  return text.normalize("NFC").replaceAll("\r\n", "\n").trim();
}

function childPlace(parent: Place, path: string, field: string, schemas: unknown[]): Place {
  const { options, rule, document } = parent;
  const inherited = rule?.kind === "exact" || rule?.kind === "number" ? rule : undefined;
  return {
    path,
    field,
    rule: ruleAt(field, options) ?? inherited,
    schemas: unfold(schemas, document),
    document,
    options,
  };
}

function ruleAt(field: string, { fields }: FieldOptions): FieldRule | undefined {
  return fields && own(fields, field);
}

function pins(schema: JsonSchema, text: string): boolean {
  return schema.format !== undefined || schema.pattern !== undefined || names(schema, text);
}

function names(schema: JsonSchema, value: Json): boolean {
  return schema.const === value || (Array.isArray(schema.enum) && schema.enum.includes(value));
}

function fitsTags({ properties }: JsonSchema, holder: Record<string, unknown>): boolean {
  if (!isRecord(properties)) return true;
  return Object.entries(properties).every(([key, tag]) => {
    const value = own(holder, key);
    return !isRecord(tag) || typeof tag.const !== "string" || value === undefined || value === tag.const;
  });
}

function memberSchemas({ properties, patternProperties, additionalProperties }: JsonSchema, key: string): unknown[] {
  if (isRecord(properties) && Object.hasOwn(properties, key)) return [properties[key]];
  return [additionalProperties, ...Object.values(patternProperties ?? {})];
}

function unfold(schemas: unknown[], root: JsonSchema | undefined): JsonSchema[] {
  // A set visits what is added while it is walked, and each schema once, so a cycle of references ends.
  const found = new Set(schemas.filter(isRecord));
  for (const { $ref, allOf, anyOf, oneOf } of found) {
    for (const next of [resolveRef($ref, root), allOf, anyOf, oneOf].flat()) if (isRecord(next)) found.add(next);
  }
  return [...found];
}
