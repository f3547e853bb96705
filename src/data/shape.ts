import * as z from "zod";
import type { Json } from "./json.js";

const amount = z.number().nonnegative();

/** A `Usage` in a file. */
export const usageShape = z.object({
  input: amount,
  output: amount,
  cacheRead: amount,
  cacheWrite: amount,
  total: amount,
  cost: amount,
  cacheWriteHour: amount.optional(),
  tier: z.string().optional(),
});

/** A `RecordedError` in a file. */
export const errorShape = z.object({ code: z.string(), message: z.string(), recoverable: z.boolean() });

/** A run's limits in a file. */
export const limitsShape = z.object({ concurrency: amount, agentRetries: amount, maxAgents: amount }).partial();

/** `value` itself if it has the shape. Zod's copy is not used: it would reorder keys and drop `__proto__`. */
export function checkShape<T>(shape: z.ZodType<T>, value: unknown, damaged: (cause: string) => Error): T {
  const issue = shape.safeParse(value).error?.issues[0];
  if (issue) throw damaged(`${z.core.toDotPath(issue.path)}: ${issue.message}`);
  return value as T;
}

/** Whether an object's keys are in alphabetical order, as neither AgentPrism nor this library writes them. */
export function hasSortedKeys(file: object): boolean {
  const keys = Object.keys(file);
  return String(keys) === String(keys.toSorted());
}

/** Any JSON value. It is not walked, since it was parsed as JSON. */
export const jsonShape = z.custom<Json>((value) => value !== undefined, "missing");

/** Throws unless `options` has the shape, and names the first place where it has not. */
export function checkOptions(where: string, shape: z.ZodType, options: unknown): void {
  const issue = shape.safeParse(options).error?.issues[0];
  if (issue) throw new Error(`${[where, z.core.toDotPath(issue.path), issue.message].filter(Boolean).join(": ")}.`);
}
