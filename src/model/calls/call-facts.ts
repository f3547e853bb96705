import type { Thought, TokenLogprob } from "../conversation.js";
import type { AgentRunner, CallPart, HistoryEntry, RunOptions, Usage, WholeReply } from "../runner.js";
import { partsIn, type Reported } from "./parts.js";

/** What a runner reports beside its answer. */
export interface CallFacts {
  usage?: Usage;
  durationMs: number;
  modelResolved?: string;
  parts?: CallPart[];
  modelFallback?: string;
  backend?: string;
  history?: HistoryEntry[];
  diff?: string;
  /** The settings that the model could not take. */
  leftOut?: string[];
  thoughts?: Thought[];
  /** Empty if they were asked for and not given. */
  logprobs?: TokenLogprob[];
  reply?: WholeReply;
}

/** How a model call ended, with its usage, tool calls and patch. */
export type Reply = CallFacts & ({ answer: unknown } | { thrown: unknown });

/** Calls a runner, and returns as one value what it reports through its callbacks. It never rejects. */
export async function callModel(runner: AgentRunner, prompt: string, options: RunOptions): Promise<Reply> {
  const facts: Partial<CallFacts> = {};
  const started = performance.now();
  const ended = await (async () => runner.run(prompt, { ...options, ...collectInto(facts) }))().then(
    (answer) => ({ answer }),
    (thrown) => ({ thrown }),
  );
  return { durationMs: Math.round(performance.now() - started), ...facts, ...ended };
}

/** Callbacks that write what a runner reports into `facts`. */
export function collectInto(facts: Partial<CallFacts>): RunOptions {
  const reports: Reported[] = [];
  const partsWith = (report: Reported): Pick<CallFacts, "parts"> | undefined => {
    reports.push(report);
    const parts = partsIn(reports);
    return (parts || facts.parts) && { parts };
  };
  return {
    onUsage: (usage) => Object.assign(facts, { usage: counted(usage) }, partsWith({ usage: counted(usage) })),
    onModelResolved: (id) => Object.assign(facts, { modelResolved: id }, partsWith({ id })),
    onParts: (parts) => Object.assign(facts, { parts }),
    onModelFallback: (modelFallback) => Object.assign(facts, { modelFallback }),
    onSessionOpen: ({ backendId }) => Object.assign(facts, { backend: backendId }),
    onHistory: (history) => Object.assign(facts, { history }),
    onLeftOut: (leftOut) => Object.assign(facts, { leftOut }),
    onThoughts: (thoughts) => Object.assign(facts, { thoughts }),
    onLogprobs: (logprobs) => Object.assign(facts, { logprobs }),
    onReply: (reply) => Object.assign(facts, { reply }),
    onDuration: (durationMs) => Object.assign(facts, { durationMs }),
    onDiff: (diff) => Object.assign(facts, { diff }),
  };
}

/** Reports `facts` through a call's callbacks, as the runner did. */
export function reportTo(options: RunOptions, facts: CallFacts): void {
  if (facts.backend !== undefined) options.onSessionOpen?.({ backendId: facts.backend });
  if (facts.modelResolved !== undefined) options.onModelResolved?.(facts.modelResolved);
  if (facts.modelFallback !== undefined) options.onModelFallback?.(facts.modelFallback);
  if (facts.usage) options.onUsage?.(facts.usage);
  if (facts.parts) options.onParts?.(facts.parts);
  if (facts.history) options.onHistory?.(facts.history);
  if (facts.leftOut) options.onLeftOut?.(facts.leftOut);
  if (facts.thoughts) options.onThoughts?.(facts.thoughts);
  if (facts.logprobs) options.onLogprobs?.(facts.logprobs);
  if (facts.reply) options.onReply?.(facts.reply);
  if (facts.diff) options.onDiff?.(facts.diff);
  options.onDuration?.(facts.durationMs);
}

/** A user's runner may leave out a bucket or report NaN, which JSON cannot hold. Both are 0: unknown. */
function counted(usage: Usage): Usage {
  const of = (bucket: Exclude<keyof Usage, "tier">): number =>
    Number.isFinite(usage[bucket]) ? Math.max(0, usage[bucket] ?? 0) : 0;
  return {
    input: of("input"),
    output: of("output"),
    cacheRead: of("cacheRead"),
    cacheWrite: of("cacheWrite"),
    total: of("total"),
    cost: of("cost"),
    ...(of("cacheWriteHour") > 0 && { cacheWriteHour: of("cacheWriteHour") }),
    ...(typeof usage.tier === "string" && { tier: usage.tier }),
  };
}
