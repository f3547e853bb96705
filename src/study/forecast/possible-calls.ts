import type { BaselineCall } from "../../baseline/baseline.js";
import { hasFreeText } from "../../scoring/fields/has-free-text.js";
import { sideOf } from "../../verdict/comparison.js";
import type { Case, Side } from "../../verdict/study.js";
import { type ExpectedCall, expectedCalls } from "../money/expected-cost.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";

/** A call that a trial may make. Without a recorded call that it is `like`, it is the judge's. */
export interface PossibleCall extends ExpectedCall {
  /** The candidate whose trial it is, if it is not the control's. */
  candidate?: string;
  like?: BaselineCall;
  model?: string;
  /** It is made whatever the calls before it answer. */
  isChanged?: boolean;
  isText?: boolean;
  /** Whether its prompt quotes an earlier call's answer, and so changes with it. */
  follows(earlier: PossibleCall): boolean;
}

/** Makes the function that lists a trial's calls, and works each list out once. */
export function callLister(setup: Setup): (planned: PlannedStudy, side: Side, one: Case) => PossibleCall[] {
  const lists = new Map<Case, Map<string, PossibleCall[]>>();
  return (planned, side, one) => {
    const own = lists.get(one) ?? new Map<string, PossibleCall[]>();
    const key = JSON.stringify(side);
    lists.set(one, own.set(key, own.get(key) ?? possibleCalls(setup, planned, side, one)));
    return own.get(key) ?? [];
  };
}

function possibleCalls(setup: Setup, planned: PlannedStudy, side: Side, one: Case): PossibleCall[] {
  const { subject, candidates } = planned.study;
  const [role, name] = "candidate" in side ? (["candidate", side.candidate] as const) : (["control"] as const);
  const candidate = candidates.find((own) => ("candidate" in side ? own.name === name : own.judge === side.controlFor));
  if (!candidate) return [];
  const changed = subject.kind === "step" ? ["*"] : [...subject.steps, ...(subject.script?.changedSteps ?? [])];
  const calls = planned.callsOf(sideOf(candidate, role), one);
  return expectedCalls(setup, planned, { candidate, role }, one).map((expected, at) => {
    const { like, model } = calls[at] ?? {};
    const quotes = ({ like: earlier }: PossibleCall): boolean =>
      !!like && earlier?.step !== like.step && valuesIn(earlier?.result).some((text) => like.prompt.includes(text));
    return {
      ...expected,
      candidate: name,
      like,
      model,
      isChanged: like && (changed.includes("*") || changed.includes(like.step)),
      isText: like && hasFreeText(like.result, like.options),
      follows: quotes,
    };
  });
}

function valuesIn(answer: unknown): string[] {
  return typeof answer === "object" ? Object.values(answer ?? {}).flatMap(valuesIn) : [`${answer}`.slice(0, 40)];
}
