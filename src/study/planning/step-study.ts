import type { BaselineCall } from "../../baseline/baseline.js";
import { callsIn, casesAmong, inStableOrder, type SourceCall } from "../../baseline/cases.js";
import type { RunCall } from "../../baseline/run-call.js";
import { groupBy } from "../../data/group-by.js";
import { NOT_BOUGHT } from "../../model/answers/stored-answers.js";
import { profileOf } from "../../model/runner.js";
import { type Candidate, reachable } from "../../replay/candidate.js";
import { whyUnsendable, whyUntestable } from "../../replay/obstacles.js";
import { hasFreeText, mayNeedJudge } from "../../scoring/fields/has-free-text.js";
import type { Case, Side, StudyCandidate } from "../../verdict/study.js";
import { crossesHarness, perRunToday } from "../money/pricing.js";
import { candidateName, candidateOf } from "../options.js";
import type { Setup } from "../setup.js";
import { answerTrial } from "../trials/answer-trial.js";
import { judgeIfAny } from "../trials/judges.js";
import { modelsOf, partsOf, type StepPart } from "../trials/work.js";
import { withCascades } from "./cascading.js";
import { withChallenges } from "./challenges.js";
import { casesOf, type PlannedStudy, plannedStudy, unseenIn } from "./planned-study.js";

/** A suite's candidates by name. A name shows a candidate's settings only where its model alone would not do. */
export function candidatesByName({ options }: Setup): Map<string, Candidate> {
  const all = (options.candidates ?? []).map(candidateOf);
  const isShared = (model: string): boolean => all.filter((one) => one.model === model).length > 1;
  const named = new Map(all.map((one) => [!one.model || isShared(one.model) ? candidateName(one) : one.model, one]));
  if (named.size < all.length) throw new Error("A candidate is listed twice. List each once.");
  return named;
}

/** What is tried on a step. */
interface StepOptions {
  substitutes: Map<string, Candidate>;
  /** What is asked in the place of each recorded call, where that is not the recorded request. */
  requests?: Map<BaselineCall, RunCall>;
  /** The one part of the step to study. */
  part?: StepPart<SourceCall>;
}

/** Tries every candidate on one step's calls, each in isolation. There is a study for each recorded model. */
export async function stepStudies(
  setup: Setup,
  step: string,
  recorded: SourceCall[],
  tried: StepOptions = { substitutes: candidatesByName(setup) },
): Promise<PlannedStudy[]> {
  const reasons = new Map<SourceCall, string | undefined>();
  const withTools = [...(tried.requests ? [] : tried.substitutes.values())].find(
    ({ model }) => profileOf(setup.context.runner, model).tools,
  );
  for (const one of recorded) reasons.set(one, await whyNotTried(setup, one, withTools));
  const testable = inStableOrder(casesAmong(recorded.filter((one) => !reasons.get(one))));
  const parts = tried.part ? [tried.part] : partsOf(step, recorded);
  return parts.map((part) => studyOf(setup, part, testable, reasons, tried));
}

/** Files that this machine lacks, such as a commit, stand in the way only of answers that are not stored. */
async function whyNotTried(
  { context }: Setup,
  { source, call }: SourceCall,
  candidate: Candidate | undefined,
): Promise<string | undefined> {
  const always = whyUntestable(source.baseline, call, context.workspaces);
  const here = !always && candidate && (await context.workspaces.problem({ baseline: source.baseline, call }));
  if (!here || !candidate) return always;
  const { failure } = await answerTrial({ ...context, limit: "quote" }, { source, call, candidate, trial: 1 });
  return failure?.code === NOT_BOUGHT ? here : undefined;
}

function studyOf(
  setup: Setup,
  part: StepPart<SourceCall>,
  testable: SourceCall[],
  reasons: Map<SourceCall, string | undefined>,
  { substitutes, requests }: StepOptions,
): PlannedStudy {
  const { context, options, rules, sources } = setup;
  const { step, name, models } = part;
  const unsent = [...new Set(part.calls.flatMap(({ call }) => call.unsent ?? []))];
  const untestable = part.calls.flatMap((one) => {
    const reason = one.call.outcome === "result" && reasons.get(one);
    return reason ? [{ baseline: one.source.name, label: one.call.label, reason }] : [];
  });
  const own = new Set(part.calls.map(({ call }) => call));
  const ownFirst = testable.toSorted((a, b) => Number(own.has(b.call)) - Number(own.has(a.call)));
  const { cases: all, variants, itemOf, ...scoring } = casesOf(setup, step, ownFirst);
  const cases = all.filter((one) => own.has(itemOf(one).call));
  const calls = cases.flatMap((one) => callsIn(itemOf(one)));
  const withText = cases.filter((one) =>
    callsIn(itemOf(one)).some((call) => hasFreeText(call.result, { ...call.options, fields: scoring.fields })),
  );
  const mayBeJudged = calls.some((call) => mayNeedJudge(call.result, { ...call.options, fields: scoring.fields }));

  const candidates = [...substitutes].map(([name, substitute]): StudyCandidate => {
    const named = modelsOf(substitute);
    const model = named[0] ?? reachable(calls[0]?.options.model, context.models);
    const reason =
      cases.length > 0
        ? whyUnsendable(calls, context.runner, model)
        : `no testable case: ${untestable[0]?.reason ?? "every recorded call failed. Record a run in which one succeeds."}`;
    const judges = mayBeJudged && !reason ? setup.judges : [];
    return {
      name,
      judge: judgeIfAny(judges, named, options.families, withText.length > 0)?.model ?? null,
      crossHarness: calls.some((call) => crossesHarness(call, model)),
      blocked: reason ? { kind: "untestable", reason } : undefined,
    };
  });
  const substituteOf = (side: Side): Candidate => ("candidate" in side && substitutes.get(side.candidate)) || {};
  const fit = new Set(testable.flatMap(callsIn));
  const firsts = new Set(casesAmong(part.calls).map(({ call }) => call));
  const perRun = {
    ...perRunToday(context, sources, (call) => own.has(call)),
    calls: perRunToday(context, sources, (call) => firsts.has(call)).calls,
    untestable: perRunToday(context, sources, (call) => own.has(call) && !fit.has(call)).cost ?? 0,
  };
  const codes = part.calls.flatMap(({ call }) => call.error?.code ?? []);
  const broken = [...groupBy(codes, String)];
  const planned = plannedStudy(setup, {
    ...scoring,
    study: {
      id: `step ${name}`,
      subject: { kind: "step", step, name, models, untestable, ...(unsent.length > 0 && { unsent }) },
      cases,
      borrowed: borrowedFor(cases, [...all, ...variants]),
      candidates,
      rules,
      perRun,
      options: options.plan || options.script ? 1 : candidates.filter(({ blocked }) => !blocked).length || 1,
      unseen: unseenIn(setup, [step]),
      recordedBreaks: Object.fromEntries(broken.map(([code, { length }]) => [code, length / part.calls.length])),
      needsJudge: withText.length > cases.length * rules.margin,
    },
    hasText: withText.length > 0,
    workOf(side, { case: one, trial }) {
      const request = "candidate" in side ? requests?.get(itemOf(one).call) : undefined;
      return {
        ...itemOf(one),
        candidate: request ? {} : substituteOf(side),
        request,
        requests: request && requests,
        trial,
      };
    },
    callsOf(side, one) {
      const { model } = substituteOf(side);
      return callsIn(itemOf(one)).map((like) => ({
        model: model ?? reachable(like.options.model, context.models),
        like,
      }));
    },
  });
  // A challenge is made from a recorded request, and says nothing of a rewritten one.
  if (requests) return planned;
  const challenged = withChallenges(setup, planned, part.calls, substituteOf);
  return options.cascades ? withCascades(challenged, step, substitutes) : challenged;
}

/** A jury member that happened to approve all that it saw must not be replaced by a model that approves everything. */
function borrowedFor(own: Case[], all: Case[]): Case[] | undefined {
  const shown = new Set(own.flatMap(({ outcomes }) => outcomes));
  const borrowed = all
    .map((one) => ({ ...one, outcomes: one.outcomes.filter((outcome) => !shown.has(outcome)) }))
    .filter(({ outcomes }) => outcomes.length > 0);
  return borrowed.length > 0 ? borrowed : undefined;
}
