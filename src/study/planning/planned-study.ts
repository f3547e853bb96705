import type { BaselineCall } from "../../baseline/baseline.js";
import type { Source } from "../../baseline/source.js";
import { own } from "../../data/json.js";
import type { ReplayCall } from "../../replay/replay-report.js";
import type { Fields } from "../../scoring/fields/field.js";
import type { Case, Rules, Side, Slot, Study } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { SuiteContext } from "../context.js";
import type { SuiteOptions } from "../options.js";
import type { JudgeModel } from "../trials/judges.js";
import { caseIdOf, caseOf, type Recorded, type Reference, referenceOf, type Work } from "../trials/work.js";
import { stepOutcomes } from "./outcomes.js";

/** A suite's options, resolved. */
export interface Setup {
  context: SuiteContext;
  sources: Source[];
  judges: JudgeModel[];
  rules: Rules;
  options: Omit<SuiteOptions<never>, "judge">;
}

/** A study's cases, with what their answers are held against. */
interface Cases {
  fields: Fields | undefined;
  referenceOf(one: Case): Reference;
  outcomesOf(one: Case, trial: Trial): string[] | undefined;
}

/** A study, and the work behind each of its trials. */
export interface PlannedStudy extends Cases {
  study: Study;
  /** Whether any reference holds free text. */
  hasText: boolean;
  /** It confirms a plan that the suite chose itself, so it is left out if it cannot be bought. */
  optional?: boolean;
  /** `paired` holds the calls of the candidate's rerun that a trial of the control is held against. */
  workOf(side: Side, slot: Slot, paired?: ReplayCall[]): Work;
  /** The calls that a trial may have to buy, each with the recorded call that it is like. */
  callsOf(side: Side, one: Case): { model: string | undefined; like: BaselineCall }[];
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
  const shapeOf = ({ source, call }: T) => ({
    ...call?.options,
    reference: call ? call.result : source.baseline.result,
  });
  const outcomes = stepOutcomes(items.map(shapeOf), fields);
  const outcomesOf: Cases["outcomesOf"] = (one, trial) => outcomes.earned(shapeOf(itemOf(one)), trial);
  const inputs = new Map<string, Case>();
  for (const item of items) {
    const one = caseOf(setup.context, item);
    if (!inputs.has(one.input)) inputs.set(one.input, { ...one, outcomes: outcomes.recorded(shapeOf(item)) });
  }
  return { cases: [...inputs.values()], fields, itemOf, outcomesOf, referenceOf: (one) => referenceOf(itemOf(one)) };
}

/** The error for an option that names a step which no baseline has. */
export function unknownStep(option: string, step: string, steps: Map<string, unknown>): Error {
  return new Error(`${option}: no baseline has a step "${step}". The steps are: ${[...steps.keys()].join(", ")}.`);
}
