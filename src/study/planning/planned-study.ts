import type { BaselineCall } from "../../baseline/baseline.js";
import { own } from "../../data/json.js";
import type { Fields } from "../../scoring/fields/field.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import { firstRound } from "../../verdict/next-round.js";
import type { Case, Side, Slot, Study } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { Setup } from "../setup.js";
import { answerTrial } from "../trials/answer-trial.js";
import { asFarAsPlayed, recordedConversation } from "../trials/conversation-answer.js";
import { type ScoringRules, type TrialScorer, trialScorer } from "../trials/trial-scorer.js";
import type { Answered, TrialTerms } from "../trials/work.js";
import { caseIdOf, caseOf, type Recorded, type Reference, referenceOf, type Work } from "../trials/work.js";
import { stepOutcomes } from "./outcomes.js";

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
    answer: (side, slot, { signal, ...terms }) =>
      answerTrial({ ...setup.context, fields: laidOut.fields, ...terms }, workOf(side, slot), signal),
    scorer(rules) {
      const score = trialScorer(setup, { ...rules, hasText, cases: firstRound(study).flatMap(turnsOf) });
      return async (answered, terms) => {
        const { trial, receipts } = await score(answered, terms);
        return { trial: { ...trial, outcomes: outcomesOf(trial) }, receipts };
      };
    },
  };
}

/** Makes the cases of a study, in the order given. Of several with the same input, the first stands for all. */
export function casesOf<T extends Recorded>(
  setup: Setup,
  owner: string,
  items: T[],
): Cases & { cases: Case[]; itemOf(one: Case): T } {
  const fields = own(setup.options.fields ?? {}, owner);
  const byId = new Map(items.map((item) => [caseIdOf(item), item]));
  const itemOf = ({ id }: Pick<Case, "id">): T => byId.get(id) as T;
  const shapeOf = ({ source, call, turns }: T) => ({
    ...(turns?.at(-1)?.call ?? call)?.options,
    reference: turns ? recordedConversation(turns) : call ? call.result : source.baseline.result,
  });
  const outcomes = stepOutcomes(items.map(shapeOf), fields);
  const outcomesOf: Cases["outcomesOf"] = (trial) => outcomes.earned(shapeOf(itemOf({ id: trial.case })), trial);
  const inputs = new Map<string, Case>();
  for (const item of items) {
    const one = caseOf(setup.context, item);
    if (!inputs.has(one.input)) inputs.set(one.input, { ...one, outcomes: outcomes.recorded(shapeOf(item)) });
  }
  return {
    cases: [...inputs.values()],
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

/** The error for an option that names a step which no baseline has. */
export function unknownStep(option: string, step: string, steps: Map<string, unknown>): Error {
  return new Error(`${option}: no baseline has a step "${step}". The steps are: ${[...steps.keys()].join(", ")}.`);
}
