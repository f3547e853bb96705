import * as z from "zod";
import { type FieldRule, type Fields, field } from "../fields/field.js";

const bound = z.number().nonnegative().optional();

/** One override, as plain JSON. */
export const looseningSchema = z.object({
  field: z.string(),
  rule: z.enum(["number", "ignore", "findings"]),
  /** Of `number`, in the units that its `noise` gives. Older reports have no `noise`, and may have `relative`. */
  tolerance: bound,
  relative: bound,
  noise: z.object({ power: z.number(), usual: z.number(), isAlone: z.boolean().optional() }).optional(),
  /** Of `ignore`: the regular expression that an id must still match. */
  pattern: z.string().optional(),
  /** Of `findings`, where the user's `field.superset()` or `field.subset()` chose it. */
  score: z.enum(["recall", "precision"]).optional(),
});
export type Loosening = z.infer<typeof looseningSchema>;

/** The user's `fields` with `loosened` added. Only a `superset` or `subset` is replaced, by findings scored its way. */
export function toFields(loosened: Loosening[], fields: Fields = {}): Fields {
  const own = new Map(Object.entries(fields).filter(([, rule]) => rule));
  const added = loosened.filter((one) => !own.has(one.field) || one.score);
  return Object.fromEntries([...own, ...added.map((one) => [one.field, ruleOf(one)])]);
}

/** The last loosening of each field. */
export function latest(loosened: Loosening[]): Loosening[] {
  return [...new Map(loosened.map((one) => [one.field, one])).values()];
}

/** The entry of `fields` that pins a loosening: `"findings[].line": field.number({ tolerance: 2 })`. */
export function looseningSource({ field: path, rule, ...options }: Loosening): string {
  const given = Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}: ${JSON.stringify(value)}`],
  );
  const key = /^[a-z]\w*$/i.test(path) ? path : JSON.stringify(path);
  return `${key}: field.${rule}(${given.length > 0 ? `{ ${given.join(", ")} }` : ""})`;
}

function ruleOf({ rule, tolerance = 0, noise, pattern, score }: Loosening): FieldRule {
  if (rule === "number") return { kind: rule, tolerance, relative: 0, noise };
  return rule === "findings" ? field.findings({ score }) : { kind: rule, pattern };
}
