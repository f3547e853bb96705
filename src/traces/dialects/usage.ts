import type { Usage } from "../../model/runner.js";

/** Of two records of one call's tokens, the one that tells more, or else the first. */
export function fuller(first: Usage | undefined, second: Usage | undefined): Usage | undefined {
  if (!first || !second) return first ?? second;
  const hasCache = ({ cacheRead, cacheWrite }: Usage): boolean => cacheRead + cacheWrite > 0;
  const best = hasCache(second) && (!hasCache(first) || second.cacheWriteHour) ? second : first;
  // One of them may have left out the reasoning. If their prompts differ too, the other is an estimate.
  const isAlike = first.total - first.output === second.total - second.output;
  const output = isAlike ? Math.max(first.output, second.output) : best.output;
  return { ...best, output, total: best.total - best.output + output };
}

/** A cost, unless it was worked out from other tokens than those `billed`. */
export function costFor(billed: Usage | undefined, record: { cost?: number; usage?: Usage }): number | undefined {
  return !billed || !record.usage || record.usage.total === billed.total ? record.cost : undefined;
}
