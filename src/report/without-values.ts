import * as z from "zod";
import { isRecord } from "../data/json.js";

/** Stands where a text or a value was. */
export const LEFT_OUT = "…";

const PLAN = ["swaps", "script", "changedSteps", "liveSteps", "broken"];

/**
 * The texts that are kept, by the key that their object is under. Each is a name from the user's code, a file, a date,
 * or a sentence made of those and of figures. Nothing that a prompt, an answer or an error can reach belongs here.
 */
const NAMES: Record<string, string[]> = {
  suites: ["name", "file", "pricedOn", "advice"],
  gate: ["reason"],
  judges: ["model", "rubric"],
  steps: ["step", "name", "models", "unsent"],
  untestable: ["baseline"],
  cases: ["id", "baseline", "file", "name", "case"],
  candidates: ["model"],
  workflow: PLAN,
  attempts: PLAN,
  swaps: ["step", "model", "how"],
  results: ["case", "leftOut"],
  cause: ["cases"],
  answered: ["by", "from", "to"],
  agentSuites: ["name", "file"],
  agents: ["agent"],
};
/** The keys of a map are data, such as an address or an order's number, and seldom look like a name in code. */
const FIELD_NAME = /^(?!.*\d{3})([\p{L}_$][\p{L}\d_$-]{0,39})?(\[\])*$/u;

/**
 * A copy of `value` with the numbers, booleans and enums that `schema` declares, and the texts in `NAMES`. Any other text
 * or JSON is left out, as is a key that the schema lacks. So is whatever a report gains later, until it is named here.
 */
export function withoutValues<T>(schema: z.ZodType<T>, value: T): T {
  return copy(schema, value, "") as T;
}

function copy(schema: z.core.$ZodType, value: unknown, under: string): unknown {
  if (value === undefined || value === null || typeof value === "boolean") return value;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return copy(schema.unwrap(), value, under);
  if (schema instanceof z.ZodNumber || schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral) return value;
  if (schema instanceof z.ZodArray && Array.isArray(value))
    return value.map((item) => copy(schema.element, item, under));
  if (schema instanceof z.ZodUnion) {
    const fitting = schema.options.find((option) => z.safeParse(option, value).success);
    return fitting && copy(fitting, value, under);
  }
  if (!(schema instanceof z.ZodObject && isRecord(value))) return LEFT_OUT;
  const members = Object.entries<z.ZodType>(schema.shape).map(([key, member]) => [
    key,
    nameAt(under, key, value) ?? copy(member, value[key], key),
  ]);
  return Object.fromEntries(members);
}

function nameAt(under: string, key: string, holder: Record<string, unknown>): unknown {
  const value = holder[key];
  if (NAMES[under]?.includes(key)) return value;
  if (under === "differences" && holder.isEnum && (key === "reference" || key === "answer")) return value;
  if (typeof value !== "string") return undefined;
  if (under === "failureGroups" && key === "value") {
    const [, field, held] = /^(.*?): (.*)$/s.exec(value) ?? [];
    return field ? `${fieldName(field)}: ${held === "true" || held === "false" ? held : LEFT_OUT}` : value;
  }
  // An expectation is named with its arguments.
  if (under === "failed" && key === "name") return value.replace(/\((?!\)$).*/s, `(${LEFT_OUT})`);
  return key === "field" ? fieldName(value) : undefined;
}

/** A field as it may be posted, with `*` for each key that may be data. */
export function fieldName(field: string): string {
  const parts = field
    .replace(/\["(\\.|[^"\\])*"\]/g, ".*")
    .replace(/^\./, "")
    .split(".");
  return parts.map((part) => (FIELD_NAME.test(part) ? part : "*")).join(".");
}
