import type { Observation } from "./study.js";

/** A figure for each kind of input token: uncached, read from the prompt cache, written to it. */
export type ByInputKind = [uncached: number, read: number, written: number];

/** How a trial's live calls used the prompt cache. Absent where they did not report their input tokens. */
export interface CacheUse {
  tokens: ByInputKind;
  /** What the calls would cost if all their input were of one kind; `null` without a price list. */
  costs: ByInputKind | null;
}

/**
 * A trial's cost at the cache share of its case's first trial: a repeat hits a prompt cache that real runs would not.
 * Where the shares differ and no prices tell the worth of that, the first trial's cost stands in.
 */
export function costAtFirstShare(trial: Observation, first: Observation): number | null {
  const cost = trial.price?.cost ?? null;
  if (cost === null || !trial.cache || !first.cache) return cost;
  const [own, wanted] = [shares(trial.cache.tokens), shares(first.cache.tokens)];
  const moved = own.map((share, kind) => (wanted[kind] ?? 0) - share);
  if (moved.every((share) => share === 0)) return cost;
  if (!trial.cache.costs) return first.price?.cost ?? null;
  return trial.cache.costs.reduce((sum, whole, kind) => sum + whole * (moved[kind] ?? 0), cost);
}

function shares(tokens: ByInputKind): number[] {
  return tokens.map((count) => count / (tokens[0] + tokens[1] + tokens[2]));
}
