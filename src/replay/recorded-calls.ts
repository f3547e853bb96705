import { checkpointHash } from "../agentprism/call-hash.js";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { CheckpointOptions } from "../baseline/run-settings.js";
import { groupBy } from "../data/group-by.js";
import { type Request, requestKey } from "../model/request.js";

/** Hands out a baseline's calls to the requests that equal theirs, each call once. */
export interface RecordedCalls {
  agent(request: Request): BaselineCall | undefined;
  checkpoint(text: string, options: CheckpointOptions): BaselineCall | undefined;
  /** The indexes of the calls that nothing has asked for. */
  unvisited(): number[];
}

/** The calls of `baseline`, for one run of its script. */
export function recordedCalls(baseline: Baseline): RecordedCalls {
  const keyed = baseline.calls
    .filter(({ answerLost }) => !answerLost)
    .flatMap((call) => keysOf(call).map((key) => ({ key, call })));
  const byKey = groupBy(keyed, ({ key }) => key);
  const taken = new Set<BaselineCall>();
  const take = (key: string, { label, volatile }: Request["options"] = {}): BaselineCall | undefined => {
    const open = (byKey.get(key) ?? []).filter(({ call }) => !taken.has(call));
    const named = open.filter(({ call }) => call.label === label);
    const call = (named.find((one) => `${one.call.options.volatile}` === `${volatile}`) ?? named[0] ?? open[0])?.call;
    if (call) taken.add(call);
    return call;
  };
  return {
    agent: (request) => take(requestKey(request), request.options),
    checkpoint: (text, options) => take(checkpointHash(text, options)),
    unvisited: () => baseline.calls.flatMap((call) => (taken.has(call) ? [] : [call.index])),
  };
}

function keysOf(call: BaselineCall): string[] {
  const { kind, prompt, options, question, asked } = call;
  if (kind === "checkpoint") return [checkpointHash(prompt, question)];
  return [call, ...(asked ? [{ prompt: asked.prompt, options: { ...options, model: asked.model } }] : [])].map(
    requestKey,
  );
}
