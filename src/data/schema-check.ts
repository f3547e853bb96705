import { createRequire } from "node:module";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import { errorMessage } from "./errors.js";
import type { JsonSchema } from "./json.js";

const require = createRequire(import.meta.url);
/** Compiling takes a millisecond or two, so a schema keeps its validator, under a key that no copy of it has. */
const COMPILED = Symbol("validator");

/** Patterns such as `\_` are common in schemas, and are syntax errors in Unicode mode. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  multipleOfPrecision: 9,
  logger: false,
  code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "lenientRegExp" }) },
};

/**
 * The first way in which `value` breaks `schema`, as one line that starts with its path; `undefined` if it fits.
 * `format` is not checked. Throws if the schema itself is invalid.
 */
export function schemaViolation(schema: JsonSchema, value: unknown): string | undefined {
  const text = JSON.stringify(schema);
  const kept: { text: string; validate: ValidateFunction } | undefined = Reflect.get(Object(schema), COMPILED);
  const validate = kept?.text === text ? kept.validate : compile(text);
  Reflect.defineProperty(Object(schema), COMPILED, { value: { text, validate }, configurable: true });
  return validate(value) ? undefined : describe(validate.errors ?? []);
}

function compile(text: string): ValidateFunction {
  // Draft-07 and TypeBox write a tuple as a list under `items`, which 2020-12 does not allow.
  const hasOldTuple = text.includes('"items":[') && !text.includes('"prefixItems":[');
  const Validator: typeof Ajv = require(hasOldTuple ? "ajv/dist/2019.js" : "ajv/dist/2020.js");
  try {
    // One instance each, since two schemas may use the same `$id`.
    return new Validator(OPTIONS).compile(JSON.parse(text));
  } catch (cause) {
    throw new Error(`The schema is not valid JSON Schema: ${errorMessage(cause)}. Correct it in the script.`, {
      cause,
    });
  }
}

/** A failed union leaves an error per branch. The deepest is from the branch that the value came closest to. */
function describe(errors: ErrorObject[]): string {
  const depth = (error: ErrorObject): number => error.instancePath.split("/").length;
  const { instancePath } = errors.reduce((deepest, error) => (depth(error) > depth(deepest) ? error : deepest));
  const here = errors.filter((error) => error.instancePath === instancePath);
  const specific = here.filter(({ keyword }) => !["anyOf", "oneOf", "if"].includes(keyword));
  const demands = new Set((specific.length > 0 ? specific : here).map(demand));
  return `${pathOf(instancePath)} ${[...demands].join(", or ")}`.replace(/\s+/g, " ");
}

function demand({ keyword, params, message }: ErrorObject): string {
  if (keyword === "enum") return `must be one of ${JSON.stringify(params.allowedValues)}`;
  if (keyword === "const") return `must be ${JSON.stringify(params.allowedValue)}`;
  if (keyword === "required") return `must have the field ${JSON.stringify(params.missingProperty)}`;
  if (keyword === "additionalProperties") return `must not have the field ${JSON.stringify(params.additionalProperty)}`;
  return message ?? `must satisfy ${keyword}`;
}

function pathOf(pointer: string): string {
  const keys = pointer.split("/").slice(1);
  const parts = keys.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key.replace(/~1/g, "/").replace(/~0/g, "~")}`));
  return parts.join("").replace(/^\./, "") || "the answer";
}
