import type { HistoryEntry, RunOptions, Usage } from "./runner.js";

/** What a runner reports beside its answer. */
export interface CallFacts {
  usage?: Usage;
  durationMs: number;
  modelResolved?: string;
  modelFallback?: string;
  backend?: string;
  history?: HistoryEntry[];
  diff?: string;
  /** The settings that the model could not take. */
  leftOut?: string[];
}

/** Callbacks that write what a runner reports into `facts`. */
export function collectInto(facts: CallFacts): RunOptions {
  return {
    onUsage: (usage) => Object.assign(facts, { usage: counted(usage) }),
    onModelResolved: (modelResolved) => Object.assign(facts, { modelResolved }),
    onModelFallback: (modelFallback) => Object.assign(facts, { modelFallback }),
    onSessionOpen: ({ backendId }) => Object.assign(facts, { backend: backendId }),
    onHistory: (history) => Object.assign(facts, { history }),
    onLeftOut: (leftOut) => Object.assign(facts, { leftOut }),
    onDiff: (diff) => Object.assign(facts, { diff }),
  };
}

/** Reports `facts` through a call's callbacks, as the runner did. */
export function reportTo(options: RunOptions, facts: CallFacts): void {
  if (facts.backend !== undefined) options.onSessionOpen?.({ backendId: facts.backend });
  if (facts.modelResolved !== undefined) options.onModelResolved?.(facts.modelResolved);
  if (facts.modelFallback !== undefined) options.onModelFallback?.(facts.modelFallback);
  if (facts.usage) options.onUsage?.(facts.usage);
  if (facts.history) options.onHistory?.(facts.history);
  if (facts.leftOut) options.onLeftOut?.(facts.leftOut);
  if (facts.diff) options.onDiff?.(facts.diff);
  options.onDuration?.(facts.durationMs);
}

/** A user's runner may leave out a bucket or report NaN, which JSON cannot hold. Both are 0: unknown. */
function counted(usage: Usage): Usage {
  const of = (bucket: keyof Usage): number => (Number.isFinite(usage[bucket]) ? Math.max(0, usage[bucket]) : 0);
  return {
    input: of("input"),
    output: of("output"),
    cacheRead: of("cacheRead"),
    cacheWrite: of("cacheWrite"),
    total: of("total"),
    cost: of("cost"),
  };
}
