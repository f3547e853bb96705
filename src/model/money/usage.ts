import { isRecord } from "../../data/json.js";
import type { Usage } from "../runner.js";

/** Nothing used. */
export const NO_USAGE: Readonly<Usage> = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0, cost: 0 };

const KEYS = ["input", "output", "cacheRead", "cacheWrite", "total", "cost"] as const;

/** Whether a report has all six figures. */
export function isUsage(report: unknown): report is Usage {
  return isRecord(report) && KEYS.every((key) => Number.isFinite(report[key]) && (report[key] as number) >= 0);
}

/** The sum of two reports. Tokens of different tiers add up to the tier `mixed`, which has no listed price. */
export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...NO_USAGE };
  for (const key of KEYS) sum[key] = a[key] + b[key];
  const cacheWriteHour = (a.cacheWriteHour ?? 0) + (b.cacheWriteHour ?? 0);
  const tiers = new Set([a, b].filter(({ total }) => total > 0).map(({ tier }) => tier));
  const [tier] = tiers.size > 1 ? ["mixed"] : tiers;
  return { ...sum, ...(cacheWriteHour > 0 && { cacheWriteHour }), ...(tier && { tier }) };
}

/** All the tokens of the prompt, cached or not. */
export function inputOf({ input, cacheRead, cacheWrite }: Usage): number {
  return input + cacheRead + cacheWrite;
}
