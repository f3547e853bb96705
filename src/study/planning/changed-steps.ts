import type { BaselineCall } from "../../baseline/baseline.js";
import { callsByStep, callsIn, casesAmong, type SourceCall } from "../../baseline/cases.js";
import type { RunCall } from "../../baseline/run-call.js";
import type { Source } from "../../baseline/source.js";
import { groupBy } from "../../data/group-by.js";
import { type Target, targetFor } from "../../replay/targets.js";
import { inputLimit } from "../../verdict/study.js";
import type { Setup } from "../setup.js";
import { inputOf, partsOf } from "../trials/work.js";
import type { PlannedStudy } from "./planned-study.js";
import { stepStudies } from "./step-study.js";

/** Moving a step, or the part of it that `target.from` names, to the model in `target`. */
export interface Move {
  /** The names of the step and of the candidate. */
  step: string;
  candidate: string;
  target: Extract<Target, { step: string }>;
}

/** The steps that a change touches, each as a study of its own. */
export interface ChangedSteps {
  steps: PlannedStudy[];
  /** The inputs of a run's changed calls, if the steps can try them all. */
  changedIn(source: Source): string[] | undefined;
}

/** A guard tries one call of a step for each run, and at least this many: fewer where each needs a judge. */
const GUARDED_CALLS = { typed: 100, judged: 30 };

/** The studies of a plan's swaps are those that `candidates` would make, so that both come to one verdict. */
export async function swappedSteps(setup: Setup, moves: Move[]): Promise<ChangedSteps> {
  const targets = moves.map(({ target }) => target);
  const steps: PlannedStudy[] = [];
  for (const [step, calls] of callsByStep(setup.sources))
    for (const part of partsOf(step, calls)) {
      const move = moves.find(({ target }) => part.calls.some(({ call }) => target === targetFor(targets, call)));
      if (!move) continue;
      const { step: _step, from: _from, ...candidate } = move.target;
      const substitutes = new Map([[move.candidate, candidate]]);
      steps.push(...(await usable(stepStudies(setup, step, calls, { substitutes, part }))));
    }
  return covering(steps, (source) =>
    source.baseline.calls.filter((call) => call.outcome === "result" && targetFor(targets, call)),
  );
}

/** `replaced` has, for each run whose steps can speak for it, today's request in the place of each recorded one. */
export async function rewrittenSteps(
  setup: Setup,
  replaced: Map<Source, Map<BaselineCall, RunCall>>,
  isGuard: boolean,
): Promise<ChangedSteps> {
  const requests = new Map([...replaced.values()].flatMap((own) => [...own]));
  const calls = [...replaced].flatMap(([source, own]) => [...own.keys()].map((call): SourceCall => ({ source, call })));
  const steps: PlannedStudy[] = [];
  for (const [step, own] of groupBy(calls, ({ call }) => call.step))
    for (const part of isGuard ? [{ step, name: step, models: [], calls: own }] : partsOf(step, own)) {
      const models = part.calls.map(({ call }) => [call.options.model, requests.get(call)?.options.model]);
      const substitutes = new Map([["today", { model: models.find(([was, is]) => was !== is)?.[1] }]]);
      steps.push(...(await usable(stepStudies(setup, step, own, { substitutes, requests, part }))));
    }
  for (const { study, hasText } of isGuard && setup.rules.earlyStop ? steps : []) {
    const calls = Math.max(replaced.size, GUARDED_CALLS[hasText ? "judged" : "typed"]);
    study.rules = { ...study.rules, mostInputs: Math.min(inputLimit(study.rules), calls) };
  }
  return covering(steps, (source) => [...(replaced.get(source)?.keys() ?? [])]);
}

/** A step that lacks a judge, or cannot be sent alone, is left to the reruns, which may need neither. */
async function usable(planning: Promise<PlannedStudy[]>): Promise<PlannedStudy[]> {
  return (await planning.catch(() => [])).filter(({ study: { candidates, needsJudge } }) =>
    candidates.every(({ blocked, judge }) => !blocked && !(needsJudge && judge === null)),
  );
}

function covering(steps: PlannedStudy[], callsOf: (source: Source) => BaselineCall[]): ChangedSteps {
  const tried = new Set(steps.flatMap(({ study }) => study.cases.map(({ input }) => input)));
  return {
    steps,
    changedIn(source) {
      const calls = callsOf(source);
      const cases = casesAmong(calls.map((call) => ({ source, call })));
      const inCases = new Set(cases.flatMap(callsIn));
      const inputs = [...new Set(cases.map(inputOf))];
      return inputs.length > 0 && calls.every((call) => inCases.has(call)) && inputs.every((input) => tried.has(input))
        ? inputs
        : undefined;
    },
  };
}
