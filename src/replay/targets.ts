import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { WorkflowError } from "../data/errors.js";
import type { Candidate } from "./candidate.js";

/** Names one recorded call, or all calls of a step. The step `*` is every call. `from` narrows a step to one model's calls. */
export type Selector = { callIndex: number } | { label: string } | { step: string; from?: string };

/** Calls to run live, and what answers them. */
export type Target = Selector & Candidate;

/** The agent calls that `selector` names. Naming none, or one label that several have, is an error. */
export function selectCalls({ calls }: Baseline, selector: Selector): BaselineCall[] {
  if (["callIndex", "label", "step"].filter((key) => key in selector).length !== 1) {
    throw invalidTarget("invalid-selector", "Give a target exactly one of callIndex, label and step.");
  }
  if ("callIndex" in selector) {
    const call = calls[selector.callIndex];
    if (!call)
      throw invalidTarget("call-not-found", `There is no call ${selector.callIndex}: the run made ${calls.length}.`);
    if (call.kind !== "agent")
      throw invalidTarget("not-agent-call", `Call ${call.index} is a checkpoint, which no model answers.`);
    return [call];
  }
  const [key, name] = "label" in selector ? (["label", selector.label] as const) : (["step", selector.step] as const);
  const agents = calls.filter(({ kind }) => kind === "agent");
  const found =
    key === "step" && name === "*" ? agents : agents.filter((call) => call[key] === name && isFrom(selector, call));
  const candidates = found.map(({ index }) => index);
  if (found.length === 0) {
    const known = [...new Set(agents.map((call) => call[key]))].slice(0, 20).join(", ");
    throw invalidTarget(`${key}-not-found`, `No call has the ${key} "${name}". Use one of: ${known}.`, { candidates });
  }
  if (key === "label" && found.length > 1) {
    const message = `Calls ${candidates.join(", ")} all have the label "${name}". Name one by callIndex.`;
    throw invalidTarget("label-ambiguous", message, { candidates });
  }
  return found;
}

/** Each call that `live` names, with its candidate. */
export function resolveTargets(baseline: Baseline, live: Target[]): Map<BaselineCall, Candidate> {
  const targets = new Map<BaselineCall, Candidate>();
  for (const target of live) {
    for (const call of selectCalls(baseline, target)) {
      if (targets.has(call))
        throw invalidTarget("duplicate-target", `"${call.label}" is a target twice. Name it once.`);
      targets.set(call, target);
    }
  }
  return targets;
}

/** The target that names a call. One that names it or its step comes before `*`. */
export function targetFor(
  live: Target[],
  call: WithOptions & { step: string; label: string; index?: number },
): Target | undefined {
  const names = (target: Target): boolean =>
    "step" in target
      ? target.step === call.step && isFrom(target, call)
      : "label" in target
        ? target.label === call.label
        : target.callIndex === call.index;
  return live.find(names) ?? live.find((target) => "step" in target && target.step === "*");
}

type WithOptions = Pick<BaselineCall, "options">;

function isFrom(selector: Selector, { options: { model = "default" } }: WithOptions): boolean {
  return !("from" in selector) || (selector.from ?? model) === model;
}

/** An error in AgentPrism's shape for a target that cannot be run. */
export function invalidTarget(reason: string, message: string, details: object = {}): WorkflowError {
  return new WorkflowError(message, "REPLAY_TARGET_INVALID", { details: { reason, ...details } });
}
