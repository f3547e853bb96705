import * as z from "zod";
import { isRecord, type JsonObject } from "../data/json.js";
import { checkShape, jsonShape } from "../data/shape.js";
import type { Fields } from "../scoring/fields/field.js";

const name = z.string().min(1);
const candidateSchema = z.strictObject({
  model: name,
  mode: name.optional(),
  configOptions: z.custom<JsonObject>(isRecord, "expected an object").optional(),
  instructions: name.optional(),
});

/** When the first model's answer is kept. */
const keepSchema = z.discriminatedUnion("rule", [
  /** The log-probability of its least likely deciding token is `atLeast` this. */
  z.strictObject({ rule: z.literal("confident"), atLeast: z.number() }),
  /** A `second` model gives the same answer. */
  z.strictObject({ rule: z.literal("agreed"), second: candidateSchema }),
  /** The request has `atMost` so many characters. */
  z.strictObject({ rule: z.literal("small"), atMost: z.number().nonnegative() }),
  /** Its `field` has one of these `values`. An empty list stands for itself. */
  z.strictObject({ rule: z.literal("outcome"), field: z.string(), values: z.array(jsonShape).min(1) }),
]);
export type Keep = z.infer<typeof keepSchema>;

const FORMAT = 1;

/** A cascade, as a report and a policy file hold it. */
export const policySchema = z.strictObject({
  format: z.literal(FORMAT),
  step: name,
  /** The model spec that the step's calls ask for, if they name one. Calls that ask for another are left alone. */
  recorded: name.optional(),
  first: candidateSchema,
  keep: keepSchema,
  /** The suite's `fields` for the step, apart from those that are functions. */
  fields: z.custom<Fields>((rules) => isRecord(rules) && Object.values(rules).every(isRecord)).optional(),
  /** How long the cheap models are waited for. */
  timeoutMs: z.int32().positive(),
});
export type CascadePolicy = z.infer<typeof policySchema>;

/** `value`, if it is a policy that this version can run. `where` starts the message of the error. */
export function checkPolicy(where: string, value: unknown): CascadePolicy {
  if (!isRecord(value)) throw new Error(`${where}: give it the policy as an object, parsed from its JSON file.`);
  if (Number(value.format) > FORMAT)
    throw new Error(`${where}: the policy is in format ${value.format}. Upgrade agentprism-evals to run it.`);
  const damaged = (cause: string): Error =>
    new Error(`${where}: the policy is damaged (${cause}). Write it again with agentprism-evals apply.`);
  return checkShape(policySchema, value, damaged);
}
