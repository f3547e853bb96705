import type { Estimate } from "../../model/money/budget.js";
import type { Buyer } from "../../model/money/receipt.js";
import { missingId, profileOf } from "../../model/runner.js";
import { whyBoundToError, whyUnsendable } from "../../replay/obstacles.js";
import { hasFreeText } from "../../scoring/fields/has-free-text.js";
import { judgePrompt } from "../../scoring/judge/judge-prompt.js";
import { type Round, sideOf } from "../../verdict/comparison.js";
import type { Case } from "../../verdict/study.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";
import { estimateOf } from "./pricing.js";

/** A call that a trial may have to buy. */
export interface ExpectedCall extends Estimate {
  role: Buyer;
}

/** What some calls take from a budget: money, calls of unknown price, and the room that the dearest must have. */
export interface ExpectedCost {
  usd: number;
  unpriced: number;
  ceiling: number;
}

/** The calls of one trial: its own, at their recorded calls' tokens, and one round of its judge in both orders. */
export function expectedCalls(
  { context, judges, options }: Setup,
  planned: PlannedStudy,
  { candidate, role }: Omit<Round, "slots">,
  one: Case,
): ExpectedCall[] {
  const calls = planned.callsOf(sideOf(candidate, role), one);
  const answers = calls.map(({ model, like }) => ({ role, ...estimateOf(context, model, like.prompt, like) }));
  const judge = judges.find(({ model }) => model === candidate.judge);
  if (!judge || calls.length === 0) return answers;
  const { task, reference, ...shape } = planned.referenceOf(one);
  if (!hasFreeText(reference, { ...shape, fields: planned.fields })) return answers;
  const text = JSON.stringify(reference);
  const prompt = judgePrompt({ task, first: text, second: text, rubric: options.rubric });
  const order = {
    role: "judge" as const,
    ...estimateOf({ ...context, runner: judge.runner ?? context.runner }, judge.model, prompt),
  };
  return [...answers, order, order];
}

/** What some calls take together. */
export function expectedCostOf(calls: ExpectedCall[]): ExpectedCost {
  return {
    usd: calls.reduce((sum, { usd }) => sum + (usd ?? 0), 0),
    unpriced: calls.filter(({ priced }) => !priced).length,
    ceiling: calls.reduce((most, { ceiling = 0 }) => Math.max(most, ceiling), 0),
  };
}

/**
 * Whether an expected cost fits beside all the answers that the run has used. Stored answers count too, so that a second run
 * stops where the first did, and buys nothing.
 */
export function fits({ context: { budget } }: Setup, { usd, unpriced, ceiling }: ExpectedCost): boolean {
  const { used } = budget.account.totals();
  const isFree = usd + ceiling === 0;
  return (
    (isFree || used.usd + usd + ceiling <= budget.usd + 1e-9) &&
    (unpriced === 0 || used.calls + unpriced <= budget.calls)
  );
}

/** Why the answers of a round cannot be bought at any price: a model out of reach, or files that cannot be had. */
export async function whyOutOfReach(
  { context }: Setup,
  planned: PlannedStudy,
  round: Round,
): Promise<string | undefined> {
  const side = sideOf(round.candidate, round.role);
  for (const slot of round.slots) {
    const work = planned.workOf(side, slot);
    for (const { model, like } of planned.callsOf(side, slot.case)) {
      const subject = { baseline: work.source.baseline, call: "call" in work ? work.call : undefined, model };
      const why =
        profileOf(context.runner, model).problem?.message ??
        whyUnsendable([like], context.runner, model) ??
        (await whyBoundToError(subject, context))?.reason;
      if (why) return why;
    }
  }
  return undefined;
}

/** Why a round's judge cannot be asked, where it is bound to be. */
export function whyJudgeIsOutOfReach(
  { context, judges }: Setup,
  { hasText }: PlannedStudy,
  { candidate }: Round,
): string | undefined {
  const judge = judges.find(({ model }) => model === candidate.judge);
  return hasText ? judge && profileOf(judge.runner ?? context.runner, judge.model).problem?.message : undefined;
}

/** What is wrong with how some models are served, whether or not their answers are stored. */
export function runnerProblems({ context }: Setup, models: (string | undefined)[], mustBeKnown: boolean): string[] {
  return models.flatMap((model) => {
    const profile = profileOf(context.runner, model);
    const unknown = mustBeKnown && profile.problem?.kind === "unknown-model" ? profile.problem.message : undefined;
    return unknown ?? (context.store.mode === "off" ? undefined : missingId(profile)) ?? [];
  });
}
