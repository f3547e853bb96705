import { sum } from "../../data/sum.js";
import type { Usage } from "../runner.js";
import { NO_USAGE } from "./usage.js";

/** The backends whose token counts cover only the last request of a call. */
const LAST_REQUEST_ONLY = ["codex", "opencode"];

/** What is known of the requests that one call made. */
interface Requests {
  backend?: string;
  /** After each tool call, a model is asked again. */
  history?: { kind: string }[];
  /** The tokens of each request, from the backend's events. */
  totals?: number[];
}

/**
 * A call's usage without the buckets that cover only its last request, so that it is not priced as if that were all.
 * Events give each request's total but not how much of it was cached or written, so they cannot give a price. A cost
 * that the backend reports, as OpenCode does, covers the whole call and stays.
 */
export function wholeUsage(usage: Usage, { backend = "", history = [], totals = [] }: Requests): Usage {
  const isSeveral = totals.length > 1 || history.some(({ kind }) => kind === "toolCall");
  if (!isSeveral || !LAST_REQUEST_ONLY.includes(backend)) return usage;
  const total = sum(totals);
  return { ...NO_USAGE, total: Math.max(total, usage.total), cost: usage.cost };
}
