import { errorCode, isAnswerFault, WorkflowError } from "../data/errors.js";
import type { Json } from "../data/json.js";
import { type CallFacts, callModel, type Reply, reportTo } from "../model/calls/call-facts.js";
import { untilAborted, usable } from "../model/calls/observe-call.js";
import { stepNames } from "../model/label.js";
import { addUsage } from "../model/money/usage.js";
import type { AgentRunner, RunOptions } from "../model/runner.js";
import { type Candidate, requestFor } from "../replay/candidate.js";
import { violationIn } from "../scoring/score-answer.js";
import { type CascadePolicy, checkPolicy } from "./policy.js";
import { agree, isAsked, keeps, signalsOf, sizeOf } from "./rules.js";

/** What a cascade did with one call. */
export interface CascadeDecision {
  step: string;
  /** Whether the cheap model's answer was used. If not, the recorded model is asked. */
  kept: boolean;
  /** The policy's `rule` decided, or a cheap model `failed` or `timed-out`. */
  reason: "rule" | "failed" | "timed-out";
  /** Why it failed. */
  error?: unknown;
}

/** Options of `cascadeRunner` and `cascadeFetch`. */
export interface CascadeOptions {
  /** Is told of each decision. What it throws is ignored. */
  onDecision?(decision: CascadeDecision): unknown;
  /** In place of the policy's. */
  timeoutMs?: number;
}

/** A call to one of a cascade's models. */
type CascadeCall = Reply & { model: string | undefined; session?: { backendId: string } };

/** `runner`, with the policy applied to the calls that have its step's label. All else about it stays as it is. */
export function cascadeRunner<T extends Pick<AgentRunner, "run">>(
  policy: unknown,
  runner: T,
  options: CascadeOptions = {},
): T {
  const checked = checkPolicy("cascadeRunner", policy);
  if (typeof runner?.run !== "function") throw new Error("cascadeRunner: give it the runner that answers today, too.");
  const run = cascadeRun(checked, runner, options);
  return new Proxy(runner, {
    get(target, key) {
      const member = Reflect.get(target, key);
      if (key === "run") return run;
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}

/** The `run` of a cascade. In a trial it waits for every answer, and an error that is no model's fault is not made up for. */
export function cascadeRun(
  policy: CascadePolicy,
  runner: AgentRunner,
  settings: CascadeOptions & { isTrial?: boolean },
): AgentRunner["run"] {
  return async (prompt, options) => {
    const { model, label = "" } = options;
    const isOwn = [label, ...Object.values(stepNames(label))].includes(policy.step) && model === policy.recorded;
    // A call that was paused had gone on to the recorded model.
    if (!isOwn || Reflect.get(options, "continueFromSession")) return runner.run(prompt, options);
    const { kept, asked } = await askCheaply(policy, runner, { prompt, options }, settings);
    if (!kept && asked.length === 0) return runner.run(prompt, options);
    const last = kept ?? (await askModel(runner, prompt, options));
    if (last.session) options.onSessionOpen?.(last.session);
    reportTo(options, { ...last, backend: undefined, ...together(asked, kept ? undefined : last) });
    if ("thrown" in last) throw last.thrown;
    return last.answer;
  };
}

/** Asks a policy's cheap models, and decides. It gives their calls, and the one whose answer is `kept`, if any. */
export async function askCheaply(
  { step, first, keep, fields, timeoutMs: usualMs }: CascadePolicy,
  runner: AgentRunner,
  { prompt, options }: { prompt: string; options: RunOptions },
  { onDecision, timeoutMs = usualMs, isTrial }: CascadeOptions & { isTrial?: boolean },
): Promise<{ asked: CascadeCall[]; kept?: CascadeCall & { answer: Json } }> {
  const tell = (decision: Omit<CascadeDecision, "step">): void =>
    void (async () => onDecision?.({ step, ...decision }))().catch(() => {});
  if (!isAsked(keep, sizeOf({ prompt, options }))) {
    tell({ kept: false, reason: "rule" });
    return { asked: [] };
  }
  const limit = new AbortController();
  const timer = isTrial ? undefined : setTimeout(() => limit.abort(), timeoutMs);
  const signal = AbortSignal.any([limit.signal, ...(options.signal ? [options.signal] : [])]);
  const shape = { schema: options.schema, tools: options.tools, fields };
  const run: AgentRunner["run"] = async (text, request) => {
    const answer = usable(await untilAborted(signal, () => runner.run(text, request)), request);
    const violation = await violationIn(answer, shape);
    if (violation) throw new WorkflowError(`The answer breaks its schema: ${violation}.`, "SCHEMA_NONCOMPLIANCE");
    return answer;
  };
  const ask = async (candidate: Candidate): Promise<CascadeCall> => {
    const request = requestFor({ prompt, options }, candidate);
    const logprobs = keep.rule === "confident" || options.logprobs;
    const reply = await askModel({ run }, request.prompt, {
      ...request.options,
      signal,
      ...(logprobs && { logprobs }),
    });
    if (reply.modelFallback === undefined) return reply;
    const thrown = new WorkflowError(`Another model answered in place of ${candidate.model}.`, "MODEL_FALLBACK");
    return { ...reply, thrown };
  };
  const asked = await Promise.all([first, ...(keep.rule === "agreed" ? [keep.second] : [])].map(ask));
  clearTimeout(timer);
  options.signal?.throwIfAborted();

  const errors = asked.flatMap((reply) => ("thrown" in reply ? [reply.thrown] : []));
  for (const error of errors) if (isTrial && !isAnswerFault(errorCode(error))) throw error;
  if (errors.length > 0) {
    tell({ kept: false, reason: limit.signal.aborted ? "timed-out" : "failed", error: errors[0] });
    return { asked };
  }
  const [own, second] = asked as [CascadeCall & { answer: Json }, (CascadeCall & { answer: Json })?];
  const isAgreed = second !== undefined && agree(own.answer, second.answer, shape);
  const kept = keeps(keep, signalsOf(own.answer, own.logprobs, shape), isAgreed);
  tell({ kept, reason: "rule" });
  return { asked, kept: kept ? own : undefined };
}

/** AgentPrism needs all that a runner says of its session, of which a reply keeps only the backend. */
async function askModel(runner: AgentRunner, prompt: string, options: RunOptions): Promise<CascadeCall> {
  let session: CascadeCall["session"];
  const onSessionOpen = (opened: CascadeCall["session"]): void => {
    session = opened;
  };
  const reply = await callModel({ run: (text, all) => runner.run(text, { ...all, onSessionOpen }) }, prompt, options);
  return { ...reply, model: options.model, session };
}

/** What a call used in all. Its cheap models were asked at once, and the `recorded` one after them. */
function together(cheap: CascadeCall[], recorded?: CascadeCall): Pick<CallFacts, "usage" | "parts" | "durationMs"> {
  const all = [...cheap, ...(recorded ? [recorded] : [])];
  const [usage, ...more] = all.flatMap((one) => one.usage ?? []);
  return {
    usage: usage && more.reduce(addUsage, usage),
    parts: all
      .filter((one) => one.usage || !("thrown" in one))
      .flatMap(({ model, modelResolved, usage, parts }) => parts ?? { model, modelResolved, usage }),
    durationMs: Math.max(...cheap.map(({ durationMs }) => durationMs)) + (recorded?.durationMs ?? 0),
  };
}
