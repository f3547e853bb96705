import type { BaselineCall } from "../../baseline/baseline.js";
import { callsByStep } from "../../baseline/cases.js";
import { groupBy } from "../../data/group-by.js";
import { own } from "../../data/json.js";
import type { Fields } from "../../scoring/fields/field.js";
import { unseenValues } from "../../scoring/fields/unseen-values.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import { firstRound } from "../../verdict/next-round.js";
import type { Case, Side, Slot, Study } from "../../verdict/study.js";
import { isSelf } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { Setup } from "../setup.js";
import { answerTrial } from "../trials/answer-trial.js";
import { asFarAsPlayed, recordedConversation } from "../trials/conversation-answer.js";
import { type ScoringRules, type TrialScorer, trialScorer } from "../trials/trial-scorer.js";
import type { Answered, TrialTerms } from "../trials/work.js";
import { caseIdOf, caseOf, type Recorded, type Reference, referenceOf, type Work } from "../trials/work.js";
import { stepOutcomes } from "./outcomes.js";
import { traitsOf } from "./traits.js";

/** A study's cases, with what their answers are held against. */
interface Cases {
  fields: Fields | undefined;
  referenceOf(one: Case): Reference;
  /** The reference of each of its turns. Only a conversation has several. */
  turnsOf(one: Case): Reference[];
  /** What an answer shows of how the step's answers vary. */
  sampleOf(one: Case, answer: unknown): Sample;
  outcomesOf(trial: Trial): string[] | undefined;
}

/** A study, and the work behind each of its trials. */
export interface PlannedStudy extends Cases {
  study: Study;
  /** Whether any reference holds free text. */
  hasText: boolean;
  /** It confirms a plan that the suite chose itself, so it is left out if it cannot be bought. */
  optional?: boolean;
  /** The work behind the study's `steps`. */
  steps?: PlannedStudy[];
  workOf(side: Side, slot: Slot): Work;
  /** Does the work of one trial. It never rejects. */
  answer(side: Side, slot: Slot, terms: TrialTerms): Promise<Answered>;
  scorer(rules: ScoringRules): TrialScorer;
  /** The calls that a trial may have to buy, each with the recorded call that it is like. */
  callsOf(side: Side, one: Case): { model: string | undefined; like: BaselineCall }[];
}

/** Completes a study with the two things that its rounds call: the answering of a trial, and its scoring. */
export function plannedStudy(setup: Setup, laidOut: Omit<PlannedStudy, "answer" | "scorer">): PlannedStudy {
  const { study, hasText, workOf, turnsOf, outcomesOf } = laidOut;
  return {
    ...laidOut,
    async answer(side, slot, { signal, ...terms }) {
      const [context, work] = [{ ...setup.context, fields: laidOut.fields, ...terms }, workOf(side, slot)];
      if (!isSelf(side)) return answerTrial(context, work, signal);
      // Both answers have been bought as the control's, and their files have been checked.
      const stored = (trial: number) => answerTrial({ ...context, limit: "quote" }, { ...work, trial }, signal);
      const [first, later] = [await stored(1), await stored(slot.trial)];
      return { ...later, receipts: [], played: undefined, against: first.answer ?? null };
    },
    scorer(rules) {
      const score = trialScorer(setup, { ...rules, hasText, cases: firstRound(study).flatMap(turnsOf) });
      return async (answered, terms) => {
        const { trial, receipts } = await score(answered, terms);
        return { trial: { ...trial, outcomes: outcomesOf(trial) }, receipts };
      };
    },
  };
}

/** Makes the cases of a study, in the order given. Of several with one input, the first stands for its `variants`. */
export function casesOf<T extends Recorded>(
  setup: Setup,
  owner: string,
  items: T[],
): Cases & { cases: Case[]; variants: Case[]; itemOf(one: Case): T } {
  const fields = own(setup.options.fields ?? {}, owner);
  const byId = new Map(items.map((item) => [caseIdOf(item), item]));
  const itemOf = ({ id }: Pick<Case, "id">): T => byId.get(id) as T;
  const shapeOf = ({ source, call, turns }: T) => ({
    ...(turns?.at(-1)?.call ?? call)?.options,
    reference: turns ? recordedConversation(turns) : call ? call.result : source.baseline.result,
  });
  const outcomes = stepOutcomes(items.map(shapeOf), fields);
  const outcomesOf: Cases["outcomesOf"] = (trial) => outcomes.earned(shapeOf(itemOf({ id: trial.case })), trial);
  const traits = traitsOf(items.map(({ source }) => source.baseline));
  const all = items.map((item) => ({
    ...caseOf(setup.context, item),
    size: referenceOf({ source: item.source, call: item.call }).task.length,
    traits: traits.get(item.source.baseline),
    outcomes: outcomes.recorded(shapeOf(item)),
  }));
  const inputs = [...groupBy(all, ({ input }) => input).values()];
  return {
    cases: inputs.map((own) => ({ ...own[0], ...(own.length > 1 && { weight: own.length }) })),
    variants: inputs.flatMap((own) => own.slice(1)),
    fields,
    itemOf,
    outcomesOf,
    referenceOf: (one) => referenceOf(itemOf(one)),
    turnsOf(one) {
      const { source, call, turns = [{ call }] } = itemOf(one);
      return turns.map((turn) => referenceOf({ source, call: turn.call }));
    },
    sampleOf(one, answer) {
      const item = itemOf(one);
      return { ...referenceOf(item), answer, ...(item.turns && asFarAsPlayed(item.turns, answer)) };
    },
  };
}

/** What the recorded answers of some steps never show. A step that writes is also scored on its files, which vary. */
export function unseenIn({ sources, options }: Setup, steps: string[]): Study["unseen"] {
  return [...callsByStep(sources)].flatMap(([step, recorded]) => {
    if (!steps.includes(step) && !steps.includes("*")) return [];
    const calls = recorded.map(({ call }) => call).filter(({ outcome }) => outcome === "result");
    const references = calls.map((call) => ({ ...call.options, reference: call.result }));
    const { values, isConstant } = unseenValues(references, own(options.fields ?? {}, step));
    const writes = calls.some(({ wrote, wroteInWorktree }) => wrote || wroteInWorktree);
    return values.length > 0 && !writes ? [{ step, values, isConstant }] : [];
  });
}

/** The error for an option that names a step which no baseline has. */
export function unknownStep(option: string, step: string, steps: Map<string, unknown>): Error {
  return new Error(`${option}: no baseline has a step "${step}". The steps are: ${[...steps.keys()].join(", ")}.`);
}
