import { isRecord } from "../data/json.js";
import type { Usage } from "./runner.js";

/** Nothing used. */
export const NO_USAGE: Readonly<Usage> = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0, cost: 0 };

const KEYS = Object.keys(NO_USAGE) as (keyof Usage)[];

/** Whether a report has all six figures. */
export function isUsage(report: unknown): report is Usage {
  return isRecord(report) && KEYS.every((key) => Number.isFinite(report[key]) && (report[key] as number) >= 0);
}

/** The sum of two reports. */
export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...NO_USAGE };
  for (const key of KEYS) sum[key] = a[key] + b[key];
  return sum;
}
