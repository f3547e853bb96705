import { isRecord, type JsonSchema } from "../../data/json.js";
import { schemaViolation } from "../../data/schema-check.js";
import { Inexpressible, readShape } from "./schema-shape.js";

/** The part of JSON Schema that a provider's structured output accepts. */
export interface SchemaDialect {
  /** Whether every field must be required, so that an optional one becomes nullable. */
  requiresAllFields: boolean;
  /** Whether the model may change the letter case of an enum value. */
  recasesEnums: boolean;
  /** Whether a constraint can stay a keyword. The others move into the description. */
  keeps(keyword: string, value: unknown): boolean;
  /** `characters` counts field names and enum values; `longEnum`, the characters of one enum of over 250 values. */
  limits: Partial<Record<Counted | "depth" | "longEnum", number>>;
}

type Counted = "fields" | "optional" | "unions" | "enumValues" | "characters";

/** A schema that a provider accepts, and the way back from its answers to the original's shape. */
export interface Adapted {
  schema: JsonSchema;
  /** Leaves alone whatever is not in the adapted shape, as a server may ignore the schema. */
  restore(value: unknown): unknown;
}

interface Walk {
  root: JsonSchema;
  dialect: SchemaDialect;
  counts: Partial<Record<Counted, number>>;
  depth: number;
  refs: string[];
}

/** Ends the walk of a schema whose references multiply as they are written out. */
const MOST_PARTS = 5000;
const LONG_ENUM = 250;
const SHAPE_KEYWORDS =
  /^(\$.*|definitions|type|nullable|enum|const|description|properties|required|additionalProperties|items)$/;

/**
 * Rewrites a copy of `schema` in a dialect. `undefined` if that would rule out answers that the original asks for
 * (recursion, a value of any type, a free-form object) or pass the dialect's limits.
 */
export function adaptSchema(schema: JsonSchema, dialect: SchemaDialect): Adapted | undefined {
  const from = (depth: number): Adapted => adapt(schema, { root: schema, dialect, counts: {}, depth, refs: [] });
  try {
    const adapted = from(0);
    return adapted.schema.type === "object" ? adapted : wrap(from(1));
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

function adapt(schema: unknown, outer: Walk): Adapted {
  const shape = readShape(schema, outer.root, outer.refs);
  const walk = { ...outer, refs: shape.refs };
  if ("branches" in shape) return union(shape.branches, shape.description, walk);
  const { node, type, values } = shape;
  if (values) return choice(node, type, values, walk);
  if (type === "object") return object(node, deeper(walk));
  if (type === "array") return array(node, deeper(walk));
  return { schema: { type, ...constraints(node, walk) }, restore: (value) => value };
}

function choice(node: JsonSchema, type: unknown, values: unknown[], walk: Walk): Adapted {
  const characters = values.join("").length;
  const tooLong = values.length > LONG_ENUM && characters > (walk.dialect.limits.longEnum ?? Number.POSITIVE_INFINITY);
  if (type === "object" || tooLong) throw new Inexpressible();
  count(walk, "enumValues", values.length);
  count(walk, "characters", characters);
  const restore = (value: unknown): unknown => {
    if (!walk.dialect.recasesEnums || typeof value !== "string") return value;
    const same = values.filter((one) => typeof one === "string" && one.toLowerCase() === value.toLowerCase());
    return same.length === 1 ? same[0] : value;
  };
  return { schema: { type, enum: values, ...constraints(node, walk) }, restore };
}

function union(branches: JsonSchema[], description: unknown, walk: Walk): Adapted {
  count(walk, "unions");
  const options = branches.map((branch) => adapt(branch, walk));
  const restore = (value: unknown): unknown => {
    const taken =
      options.find(({ schema }) => !schemaViolation(schema, value)) ??
      options.find((one) => !schemaViolation(one.schema, one.restore(value)));
    return taken ? taken.restore(value) : value;
  };
  const anyOf = options.flatMap(({ schema }) => schema.anyOf ?? schema);
  return { schema: { anyOf, ...(description ? { description } : {}) }, restore };
}

function object(node: JsonSchema, walk: Walk): Adapted {
  const properties = Object.entries(isRecord(node.properties) ? node.properties : {});
  const required: unknown[] = Array.isArray(node.required) ? node.required : [];
  const patterned = isRecord(node.patternProperties) ? Object.values(node.patternProperties) : [];
  const others = [...patterned, node.additionalProperties].filter((one) => isRecord(one) && Object.keys(one).length);
  if (properties.length === 0 && others.length === 1) return map(node, others[0], walk);
  const freeForm = properties.length === 0 && node.additionalProperties !== false;
  const undeclared = required.some((name) => !properties.some(([key]) => key === name));
  if (others.length > 0 || freeForm || undeclared) throw new Inexpressible();

  const { requiresAllFields } = walk.dialect;
  const fields = properties.map(([name, field]) => {
    count(walk, "fields");
    count(walk, "characters", name.length);
    if (!required.includes(name)) count(walk, "optional");
    const { schema, restore } = adapt(field, walk);
    const nullIsAbsent = requiresAllFields && !required.includes(name) && schemaViolation(schema, null) !== undefined;
    return { name, schema: nullIsAbsent ? orNull(schema) : schema, restore, nullIsAbsent };
  });
  const byName = new Map(fields.map((field) => [field.name, field]));
  const restore = (value: unknown): unknown => {
    if (!isRecord(value)) return value;
    const present = Object.entries(value).filter(([name, item]) => item !== null || !byName.get(name)?.nullIsAbsent);
    return Object.fromEntries(present.map(([name, item]) => [name, byName.get(name)?.restore(item) ?? item]));
  };
  const shape = closed(Object.fromEntries(fields.map(({ name, schema }) => [name, schema])));
  return { schema: { ...shape, ...(requiresAllFields ? {} : { required }), ...constraints(node, walk) }, restore };
}

/** A map travels as a list of `{ key, value }`. */
function map(node: JsonSchema, values: unknown, walk: Walk): Adapted {
  const item = adapt(values, deeper(walk));
  const restore = (value: unknown): unknown => {
    if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, item.restore(one)]));
    if (!Array.isArray(value) || !value.every((entry) => typeof entry?.key === "string" && "value" in entry))
      return value;
    const restored = Object.fromEntries(value.map((entry) => [entry.key, item.restore(entry.value)]));
    return Object.keys(restored).length === value.length ? restored : value;
  };
  const items = closed({ key: { type: "string" }, value: item.schema });
  const notes = { ...node, uniqueKeys: true, requiredKeys: node.required };
  return { schema: { type: "array", items, ...constraints(notes, walk) }, restore };
}

function array(node: JsonSchema, walk: Walk): Adapted {
  const positions = Array.isArray(node.items) ? node.items : node.prefixItems;
  const tuple = Array.isArray(positions) ? positions : undefined;
  const rest = [node.items, node.additionalItems].filter(isRecord);
  const item = adapt(tuple ? { anyOf: [...tuple, ...rest] } : node.items, walk);
  return {
    schema: { type: "array", items: item.schema, ...constraints({ ...node, prefixItems: tuple }, walk) },
    restore: (value) => (Array.isArray(value) ? value.map(item.restore) : value),
  };
}

/** The root must be an object, so anything else travels as its one field. */
function wrap({ schema, restore }: Adapted): Adapted {
  const isWrapped = (value: unknown): value is { value: unknown } =>
    isRecord(value) && Object.keys(value).join() === "value";
  return { schema: closed({ value: schema }), restore: (value) => restore(isWrapped(value) ? value.value : value) };
}

/** The keywords that the dialect keeps, with the others written into the description for the model to read. */
function constraints(node: JsonSchema, { dialect }: Walk): JsonSchema {
  const all = Object.entries(node).filter(([keyword, value]) => !SHAPE_KEYWORDS.test(keyword) && value !== undefined);
  const moved = all.filter((entry) => !dialect.keeps(...entry));
  const note = moved.length > 0 && JSON.stringify(Object.fromEntries(moved));
  const description = [node.description, note].filter(Boolean).join(" ");
  return { ...Object.fromEntries(all.filter((entry) => dialect.keeps(...entry))), ...(description && { description }) };
}

function closed(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

function orNull(schema: JsonSchema): JsonSchema {
  const { anyOf, ...rest } = schema;
  return Array.isArray(anyOf)
    ? { ...rest, anyOf: [...anyOf, { type: "null" }] }
    : { anyOf: [schema, { type: "null" }] };
}

function deeper(walk: Walk): Walk {
  if (walk.depth >= (walk.dialect.limits.depth ?? Number.POSITIVE_INFINITY)) throw new Inexpressible();
  return { ...walk, depth: walk.depth + 1 };
}

function count({ counts, dialect }: Walk, what: Counted, more = 1): void {
  counts[what] = (counts[what] ?? 0) + more;
  const usual = what === "fields" || what === "unions" ? MOST_PARTS : Number.POSITIVE_INFINITY;
  if (counts[what] > (dialect.limits[what] ?? usual)) throw new Inexpressible();
}
